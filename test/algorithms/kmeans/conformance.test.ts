import {expect, it} from 'vitest'
import {applyChanges} from '../../../src/algorithms/kmeans/changes.ts'
import {
  choosePass,
  drawPass,
  farthestPass,
  locatePass,
  potentialsPass,
  stepPass,
  totalsPerCluster,
} from '../../../src/algorithms/kmeans/kernels.ts'
import {joinPoints} from '../../../src/algorithms/kmeans/potential.ts'
import {sumClusters} from '../../../src/algorithms/kmeans/reference.ts'
import {broadcast} from '../../../src/core/broadcast.ts'
import {createTotals, exactTotal, roundToEven} from '../../../src/primitives/fixed-point.ts'
import {momentsPass} from '../../../src/primitives/moments/moments.ts'
import {sumMoments} from '../../../src/primitives/moments/reference.ts'
import {nearestMap} from '../../../src/primitives/nearest/passes.ts'
import {costOf, nearestAnchor, valuesOf} from '../../../src/primitives/nearest/reference.ts'
import {toPoints} from '../../../src/primitives/nearest/space.ts'
import {describeBackends, rowsFrom, seeded} from '../../support/backends.ts'
import {joined, spaceOf, storedRows, upTo, withKernel} from './support.ts'

// Cells on a coarse grid make every distance exact, fused or not, and give many ties.
function gridRows(rowCount: number, width: number, seed: number) {
  const random = seeded(seed)
  const rows = rowsFrom(
    rowCount,
    upTo(width).map(() => null),
    () => Math.floor(random() * 16) / 16,
  )
  const pointsOf = (count: number, featureCount: number) =>
    Float32Array.from({length: count * featureCount}, () => Math.floor(random() * 16) / 16)
  return {rows, stored: storedRows(rows), pointsOf}
}

const SHAPES = [
  {name: 'one column', width: 1, slots: [0], k: 5},
  {name: 'a weight beside the features', width: 7, slots: upTo(6), weightSlot: 6, k: 9},
  {name: 'features in any slots', width: 9, slots: [7, 0, 3, 4, 8], weightSlot: 1, k: 23},
  {name: 'sums in several slices', width: 72, slots: upTo(70), weightSlot: 71, k: 9},
  {name: 'sums too many for workgroup memory', width: 37, slots: upTo(37), k: 131},
]
const SORTED_AND_PACKED = {name: '', width: 131, slots: upTo(130), weightSlot: 130, k: 340}
const CUTS = {at: [1, 700, 701], shardCount: 3}

describeBackends('k-means kernels', (withRows, backend) => {
  async function checkSteps(shape: (typeof SHAPES)[number], rowCount = 1031) {
    const {rows, stored, pointsOf} = gridRows(rowCount, shape.width, 1)
    const space = spaceOf(shape.slots, shape)
    const featureCount = shape.slots.length
    await withRows(rows, CUTS, async ({pass, map}) => {
      let centroids = broadcast(pointsOf(shape.k, featureCount))
      const totals = createTotals(shape.k * totalsPerCluster(space))
      let since: string | undefined
      for (let iteration = 0; iteration < 4; iteration++) {
        const nearest = stored.map((row) => nearestAnchor(space, row, centroids.value))
        const clusters = nearest.map(({index}) => index)
        // The third step asks for all the sums again, as after a lost host.
        const {kept, continuedRowCount} = await pass(stepPass, {
          space,
          centroids,
          since: iteration === 2 ? 'lost' : since,
        })
        expect(continuedRowCount).toBe(iteration % 2 ? rows.rowCount : 0)
        if (continuedRowCount === 0) totals.fill(0)
        applyChanges(totals, kept, (cluster) => cluster)
        expect(totals.join()).toBe(sumClusters(space, stored, clusters, shape.k).join())
        const blocks = await map(nearestMap, {space, anchors: centroids, withDistances: true})
        expect(joined(blocks.map((block) => block.indices))).toEqual(clusters)
        expect(joined(blocks.map((block) => block.distances ?? []))).toEqual(nearest.map(({distance}) => distance))
        since = centroids.handle
        centroids = broadcast(
          centroids.value.map((value, at) => (at % 5 === iteration ? value + 1 / 32 : value)),
          centroids,
        )
      }
      const unmoved = broadcast(centroids.value, centroids)
      await pass(stepPass, {space, centroids})
      expect((await pass(stepPass, {space, centroids: unmoved, since: centroids.handle})).kept.clusters).toHaveLength(0)
    })
  }

  it.each(SHAPES)('assigns and sums as the reference does, again after rows move: $name', (shape) => checkSteps(shape))

  it.runIf(backend === 'webgpu')('does so with sums that are packed before they are read', () =>
    checkSteps(SORTED_AND_PACKED, 720),
  )

  it.each(backend === 'webgpu' ? ['narrow', 'tensor'] : [])('does so with weights through the %s filter', (kernel) =>
    withKernel(kernel, async () => {
      for (const shape of SHAPES.slice(1, 3)) await checkSteps(shape)
    }),
  )

  it.runIf(backend === 'webgpu')('packs changes in two words each, unless any needs three', async () => {
    const [space, k] = [spaceOf([0], {reach: 2 ** -10, factor: 1}), 22_000]
    const centroids = broadcast(new Float32Array(k).fill(9, 1))
    for (const [rowCount, wordCount] of [
      [100, 2],
      [300, 3],
    ]) {
      const rows = rowsFrom(rowCount, [null], () => -1)
      const {kept} = await withRows(rows, {}, ({pass}) => pass(stepPass, {space, centroids}))
      const totals = createTotals(2)
      applyChanges(totals, kept, (cluster) => cluster)
      expect([kept.wordCount, exactTotal(totals, 0)]).toEqual([wordCount, BigInt(-rowCount) << 56n])
    }
  })

  it('keeps 48 bits of values with either sign', async () => {
    const random = seeded(2)
    const rows = rowsFrom(40_000, [null, null, null], (_, slot) =>
      slot === 2 ? random() : (random() - 0.1) * (slot - 0.5) * 2 ** -Math.floor(40 * random() ** 8),
    )
    const space = spaceOf([0, 1], {weightSlot: 2, reach: 0.5})
    const {kept} = await withRows(rows, {}, ({pass}) =>
      pass(stepPass, {space, centroids: broadcast(new Float32Array(2))}),
    )
    expect(kept.totals).toEqual(sumClusters(space, storedRows(rows), new Uint32Array(rows.rowCount), 1))
  })

  it.each(SHAPES)('sums moments, leaving out missing cells: $name', async (shape) => {
    const {rows, stored, pointsOf} = gridRows(1031, shape.width, 3)
    for (let row = 0; row < rows.rowCount; row += 7) stored[row][shape.slots[row % shape.slots.length]] = Number.NaN
    const space = spaceOf(shape.slots, shape)
    const centres = pointsOf(1, shape.slots.length)
    const totals = await withRows(rows, CUTS, ({pass}) => pass(momentsPass, {space, centres}))
    expect(totals).toEqual(sumMoments(space, stored, centres))
  })

  it.each(SHAPES)('totals costs, and finds the row at an offset, as centroids are added: $name', async (shape) => {
    const {rows, stored, pointsOf} = gridRows(1031, shape.width, 4)
    const space = spaceOf(shape.slots, shape)
    const featureCount = shape.slots.length
    const scale = 2 ** 30
    const wholeCosts = (centroids: Float32Array) =>
      stored.slice(1, 700).map((row) => roundToEven(costOf(space, row, centroids) * scale))
    const total = (values: number[]) => values.reduce((sum, value) => sum + value, 0)
    await withRows(rows, CUTS, async ({pass}) => {
      let centroids: Float32Array = new Float32Array()
      let trials: Float32Array[] = []
      // A centroid that was a trial spares the rows that it was no nearer to.
      for (const added of [0, 1, 1, {trial: 5}, {trial: 0}, 3, {trial: 3}]) {
        centroids = joinPoints(
          centroids,
          typeof added === 'number' ? pointsOf(added, featureCount) : trials[added.trial],
        )
        trials = upTo(added === 0 ? 0 : 6).map(() => pointsOf(1, featureCount))
        const blocks = await pass(potentialsPass, {
          space,
          centroids: broadcast(centroids),
          scale,
          trials: Float32Array.from(joined(trials)),
        })
        expect(blocks.find(({blockId}) => blockId === 1)?.potentials).toEqual(
          [centroids, ...trials.map((trial) => joinPoints(centroids, trial))].map((all) => total(wholeCosts(all))),
        )

        const costs = wholeCosts(centroids)
        const row = costs.findIndex((cost, index) => index >= 300 && cost > 0)
        const start = total(costs.slice(0, row))
        const targets = [start + costs[row] - 1, start].map((offset) => ({blockId: 1, offset}))
        const [{values}] = await pass(locatePass, {space, centroids: broadcast(centroids), scale, targets})
        const expected = valuesOf(space, stored[1 + row])
        expect(values).toEqual(joinPoints(expected, expected))
      }
    })
  })

  it('finds the farthest rows that have any weight, the earlier first', async () => {
    const {rows, stored, pointsOf} = gridRows(1031, 3, 5)
    const space = spaceOf([0, 1], {weightSlot: 2})
    const centroids = pointsOf(3, 2)
    const expected = stored
      .map((row) => ({row, ...nearestAnchor(space, row, centroids)}))
      .map(({row, index, distance}) => ({cluster: index, key: distance, weight: row[2], values: valuesOf(space, row)}))
      .filter(({weight}) => weight > 0)
      .sort((left, right) => right.key - left.key)
    const found = await withRows(rows, CUTS, ({pass}) =>
      pass(farthestPass, {space, centroids: broadcast(centroids), count: 40}),
    )
    expect(found.rows).toMatchObject(expected.slice(0, 40))
  })

  it('draws rows by their cost, the same ones however they are cut', async () => {
    const rows = rowsFrom(3000, [null, null], (row, slot) => (slot === 0 ? row / 4096 : [0, 0.1, 0.9][row % 3]))
    const space = spaceOf([0], {weightSlot: 1})
    const drawn = async (at: number[]) => {
      const firstRows = Float64Array.from([0, ...at].flatMap((first, id) => [id, first]))
      const parameters = {space, centroids: broadcast(new Float32Array()), count: 200, salt: 7, firstRows}
      const found = await withRows(rows, {at, shardCount: 2}, ({pass}) => pass(drawPass, parameters))
      return found.rows.map(({values}) => values[0] * 4096)
    }
    const all = await drawn([1000])
    expect(await drawn(CUTS.at)).toEqual(all)
    const counts = upTo(3).map((kind) => all.filter((row) => row % 3 === kind).length)
    // 20 light rows are expected, with a deviation of 4.2.
    expect([counts[0], Math.abs(counts[1] - 20) < 13, new Set(all).size]).toEqual([0, true, 200])
  })

  it('chooses one candidate from each far group, and none without weight', async () => {
    const random = seeded(6)
    const [groupCount, count, trialCount] = [70, 333, 6]
    const space = spaceOf(upTo(5))
    const centres = upTo(groupCount).map(() => upTo(5).map(random))
    const values = upTo(count).flatMap((index) => centres[index % groupCount].map((value) => value + 1e-4 * random()))
    const chosen = await withRows(gridRows(3, 5, 0).rows, {at: [1], shardCount: 2}, ({pass}) =>
      pass(choosePass, {
        space,
        blockId: 1,
        points: toPoints(space, Float32Array.from(values)),
        weights: Float32Array.from(upTo(count), (index) => (index < groupCount ? 0 : random())),
        first: 100,
        trialCount,
        draws: Float32Array.from(upTo((groupCount - 1) * trialCount), random),
      }),
    )
    expect(chosen[0]).toBe(100)
    expect(chosen.map((index) => index % groupCount).sort((left, right) => left - right)).toEqual(upTo(groupCount))
    expect(Math.min(...chosen)).toBeGreaterThanOrEqual(groupCount)
  })
})
