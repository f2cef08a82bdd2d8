import fc from 'fast-check'
import {afterAll, describe, expect, it} from 'vitest'
import {withKernel} from '../../../bench/kmeans/loaded.ts'
import type {Gpu} from '../../../src/backends/webgpu/gpu.ts'
import type {Backend} from '../../../src/core/backend.ts'
import {broadcast} from '../../../src/core/broadcast.ts'
import {type Anchors, type Nearest, nearestMap, searchPass} from '../../../src/primitives/nearest/passes.ts'
import {nearestAnchor} from '../../../src/primitives/nearest/reference.ts'
import {type Space, toPoints} from '../../../src/primitives/nearest/space.ts'
import {spaceOf, upTo} from '../../algorithms/kmeans/support.ts'
import {seeded} from '../../support/backends.ts'
import {needs, needsBackend} from '../../support/needs.ts'
import {vulkanEnvironment} from '../../support/vulkan.ts'
import {openBackend} from '../../support/workers.ts'

type Random = () => number
type Maker = (random: Random) => (row: number, feature: number) => number

const KINDS: Record<string, Maker> = {
  uniform: (random) => random,
  'ties and duplicates': (random) => () => Math.floor(random() ** 4 * 3) / 4,
  'near ties': (random) => (row, feature) => ((((row % 3) + 1) * (feature + 1)) % 7) / 8 + random() * 2 ** -21,
  'a large mean': (random) => () => 0.9 + random() * 1e-4,
  'columns of every size': (random) => (_, feature) => random() ** 9 * 10 ** -((feature * 5) % 13),
  'rows far beyond f16': (random) => (row) => (random() - 0.5) * (row % 97 === 96 ? 1 : 1e-8),
  'values that vanish when squared': (random) => (row) => random() * (row % 2 ? 1e-19 : 1e-24),
}

let opening: Promise<Backend & {gpu: Gpu}> | undefined
const backend = () => (opening ??= openBackend({backend: 'webgpu'}) as Promise<Backend & {gpu: Gpu}>)
afterAll(async () => (await opening)?.close())

const features = vulkanEnvironment() && (await backend()).gpu.device.features
const FEATURE_OF = {narrow: 'subgroups', tensor: 'chromium-experimental-subgroup-matrix'}

/** The assignments for each set of anchors in turn, with the shaders that ran for each. */
function assign(kernel: string, cells: Float32Array, space: Space, steps: Float32Array[]) {
  return withKernel(kernel, async () => {
    const opened = await backend()
    const width = space.slots.length
    const rowCount = cells.length / width
    const shard = opened.openShard({width, expectedRowCount: rowCount})
    await shard.load({id: 0, rowCount, cells: cells.slice(), dictionaries: upTo(width).map(() => null)})
    const results = []
    let anchors: Anchors | undefined
    for (const values of steps) {
      anchors = broadcast(values, anchors)
      const profile = (opened.gpu.profileMs = new Map())
      const runOffCount = (await shard.pass(searchPass.name, {space, anchors})) as number
      const {indices} = (await shard.map(nearestMap.name, {space, anchors, withDistances: false}, 0)) as Nearest
      results.push({indices: indices.join(), runOffShare: runOffCount / rowCount, shaders: [...profile.keys()]})
    }
    await shard.close()
    expect(results[0].shaders).toContain(kernel === 'tensor' ? 'multiply' : `assign-${kernel}`)
    return results
  })
}

function problem(kind: string, seed: number, featureCount: number, k: number, rowCount = 601) {
  const random = seeded(seed)
  const cell = KINDS[kind](random)
  const cells = Float32Array.from(upTo(rowCount * featureCount), (at) =>
    cell(Math.floor(at / featureCount), at % featureCount),
  )
  const space = spaceOf(upTo(featureCount), {factor: seed % 2 ? 1 : 0.7})
  const rowAt = (row: number) => [...cells.subarray(row * featureCount, (row + 1) * featureCount)]
  const anyRow = () => rowAt(Math.floor(random() * rowCount))
  const midpoint = (other = anyRow()) => anyRow().map((value, feature) => (value + other[feature]) / 2)
  // The first centroids set the f16 scale, so they leave out the far rows. The last include one far outside the data.
  const steps = [
    upTo(k).map((cluster) => rowAt(cluster % 90)),
    upTo(k).map(() => anyRow()),
    upTo(k).map((cluster) => (cluster === 1 ? anyRow().map(() => 1e9) : midpoint())),
  ]
  // Then the bounds get their turn: all anchors creep, a few jump while the rest stay or creep, and some are added.
  const towards = (anchors: number[][], shareOf: (anchor: number) => number) =>
    anchors.map((anchor, index) => {
      const [goal, share] = [anyRow(), shareOf(index)]
      return anchor.map((value, feature) => value + share * (goal[feature] - value))
    })
  steps.push(upTo(k).map(() => midpoint()))
  // After searches in which the bounds did little, the tensor filter ignores them for a turn or two.
  const creep = () => 0.003
  const shares = [
    creep,
    creep,
    creep,
    (at: number) => Number(at % 9 === 2),
    (at: number) => (at % 9 ? 0.01 : 1),
    () => 0.05,
  ]
  for (const shareOf of shares) steps.push(towards(steps[steps.length - 1], shareOf))
  if (k > 32) steps.push([...steps[steps.length - 1], ...upTo(40).map(anyRow)])
  steps.push(towards(steps[steps.length - 1], () => 0.01))
  return {cells, space, steps: steps.map((anchors) => toPoints(space, Float64Array.from(anchors.flat())))}
}

describe.each([
  {kernel: 'narrow', featureCount: 3, k: 32},
  {kernel: 'narrow', featureCount: 34, k: 23},
  {kernel: 'tensor', featureCount: 5, k: 7},
  {kernel: 'tensor', featureCount: 21, k: 530},
  {kernel: 'tensor', featureCount: 261, k: 70},
])('the $kernel filter with $featureCount features and k = $k', ({kernel, featureCount, k}) => {
  needsBackend('webgpu')
  needs(features?.has(FEATURE_OF[kernel]), `an adapter with ${FEATURE_OF[kernel]} (a GPU, or micromamba to fetch one)`)

  it.each(Object.keys(KINDS))("gives the direct kernel's assignments: %s", async (kind) => {
    const property = fc.asyncProperty(fc.nat(), async (seed) => {
      const {cells, space, steps} = problem(kind, seed, featureCount, k)
      const clustersBy = async (name: string) => (await assign(name, cells, space, steps)).map(({indices}) => indices)
      expect(await clustersBy(kernel)).toEqual(await clustersBy('direct'))
    })
    await fc.assert(property, {seed: 7, numRuns: Number(process.env.GPUMINE_TEST_RUNS ?? 1), endOnFailure: true})
  })

  it('decides most uniform rows by itself', async () => {
    const {cells, space} = problem('uniform', 1, featureCount, k)
    const random = seeded(3)
    const centroids = Float32Array.from(upTo(k * featureCount), random)
    const [{runOffShare}] = await assign(kernel, cells, space, [centroids])
    expect(runOffShare).toBeLessThan(0.15)
  })

  it.runIf(kernel === 'tensor')('compares no row whose bounds hold', async () => {
    const {space} = problem('uniform', 1, featureCount, k)
    const anchors = Float32Array.from(upTo(k * featureCount), seeded(4))
    const steps = [anchors, ...[0.9999, 0.5].map((share) => anchors.map((value) => share * value))]
    const results = await assign(kernel, anchors, space, steps)
    // With many anchors, those that moved most are always compared.
    if (k < 512) expect(results[1].shaders).toEqual(['triage'])
    expect(results[2].shaders).toContain('multiply')
  })
})

describe('many anchors', () => {
  needsBackend('webgpu')

  it('reach the device by their changes', async () => {
    const [featureCount, k] = [5, 14_000]
    const space = spaceOf(upTo(featureCount))
    const moved = [0, 3000, 3001, 3500, k - 1]
    const cells = Float32Array.from(upTo(moved.length * featureCount), seeded(1))
    const before = Float32Array.from(upTo(k * featureCount), seeded(2))
    const after = before.slice()
    for (const [row, anchor] of moved.entries())
      after.set(cells.subarray(row * featureCount, (row + 1) * featureCount), anchor * featureCount)
    const [first, second, third] = await assign('direct', cells, space, [before, after, before])
    expect(second.indices).toBe(moved.join())
    expect(third.indices).toBe(first.indices)
  })
})

describe.each([
  {featureCount: 5, k: 37},
  {featureCount: 70, k: 33},
  {featureCount: 65, k: 101},
])("the CPU's bounds with $featureCount features and k = $k", ({featureCount, k}) => {
  it.each(Object.keys(KINDS))("give the reference's assignments: %s", async (kind) => {
    const {cells, space, steps} = problem(kind, k, featureCount, k, 150)
    const rows = upTo(150).map((row) => cells.subarray(row * featureCount, (row + 1) * featureCount))
    const shard = (await openBackend({backend: 'cpu'})).openShard({width: featureCount, expectedRowCount: 150})
    await shard.load({id: 0, rowCount: 150, cells: cells.slice(), dictionaries: upTo(featureCount).map(() => null)})
    for (const values of steps) {
      const parameters = {space, anchors: broadcast(values), withDistances: false}
      const {indices} = (await shard.map(nearestMap.name, parameters, 0)) as Nearest
      expect([...indices]).toEqual(rows.map((row) => nearestAnchor(space, row, values).index))
    }
    await shard.close()
  })
})
