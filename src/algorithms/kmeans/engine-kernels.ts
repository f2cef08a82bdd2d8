// The k-means kernels of every backend, on top of the few sweeps that each does in its own way.

import {type BlockSpan, type Chunk, type Kernel, mapKernel, passKernel} from '../../core/backend.ts'
import {roundToEven, type Totals} from '../../primitives/fixed-point.ts'
import {
  byFarthest,
  type CentroidParameters,
  type ChoiceParameters,
  type CostParameters,
  choosePass,
  type FarRows,
  farthestPass,
  type KMeansPartial,
  type LocatedRows,
  locatePass,
  momentsPass,
  nearestMap,
  potentialsPass,
  stepPass,
  type Target,
} from './kernels.ts'
import type {Space} from './space.ts'

type Awaitable<Value> = Value | Promise<Value>
export type RowSpan = Pick<BlockSpan, 'start' | 'rowCount'>

/** One chunk's rows in one space. It keeps each row's assignment and cost between calls. */
export interface KMeansEngine {
  moments(centres: Float32Array): Awaitable<Totals>
  /** Sets each row's assignment. */
  assign(centroids: Float32Array): Awaitable<void>
  /** Assigns, and sums the clusters. */
  step(centroids: Float32Array): Awaitable<KMeansPartial>
  /**
   * Sets each row's cost: its squared distance to the nearest of `centroids` (1 if there is none), times its weight if
   * `isWeighted`. With `keepsLower`, a cost that is already lower stays.
   */
  measure(centroids: Float32Array, options: {isWeighted: boolean; keepsLower: boolean}): Awaitable<void>
  /** [block][1 + trial], as in `BlockPotentials`. */
  potentials(trials: Float32Array, scale: number): Awaitable<number[][]>
  assignments(span: RowSpan): Awaitable<Uint32Array>
  costs(spans: readonly RowSpan[]): Awaitable<Float32Array[]>
  /** f32[row][feature], in stored units. */
  gather(rows: Uint32Array): Awaitable<Float32Array>
  choose(parameters: ChoiceParameters): Awaitable<number[]>
}

function startsWith(values: Float32Array, start: Float32Array): boolean {
  const bytesOf = ({buffer, byteOffset}: Float32Array): Uint8Array =>
    new Uint8Array(buffer, byteOffset, start.byteLength)
  return start.length <= values.length && Buffer.compare(bytesOf(values), bytesOf(start)) === 0
}

const areEqual = (left: Float32Array, right?: Float32Array): boolean =>
  left.length === right?.length && startsWith(left, right)

/** The centroids that an engine's assignments belong to. It keeps a copy, because the combiner reuses its own. */
export class AssignedCentroids {
  private values = new Float32Array()

  are(centroids: Float32Array): boolean {
    return areEqual(centroids, this.values)
  }

  set(centroids: Float32Array): void {
    if (centroids.length === this.values.length) this.values.set(centroids)
    else this.values = centroids.slice()
  }
}

/** An engine, and what its costs are the costs of, so that seeding measures only the centroids that it adds. */
class Sweeper {
  readonly engine: KMeansEngine
  private measured?: {centroids: Float32Array; isWeighted: boolean}

  constructor(engine: KMeansEngine) {
    this.engine = engine
  }

  async measure(centroids: Float32Array, isWeighted: boolean): Promise<void> {
    const known = this.measured?.isWeighted === isWeighted ? this.measured.centroids : undefined
    if (areEqual(centroids, known)) return
    const knownLength = known && startsWith(centroids, known) ? known.length : 0
    this.measured = undefined
    await this.engine.measure(centroids.subarray(knownLength), {isWeighted, keepsLower: knownLength > 0})
    this.measured = {centroids: centroids.slice(), isWeighted}
  }

  async costs(centroids: Float32Array, isWeighted: boolean, spans: readonly RowSpan[]): Promise<Float32Array[]> {
    await this.measure(centroids, isWeighted)
    return this.engine.costs(spans)
  }
}

/** The rows at which the running total of whole costs passes each of the ascending offsets. */
function rowsAtOffsets(costs: Float32Array, scale: number, offsets: number[]): number[] {
  const rows: number[] = []
  for (let row = 0, total = 0; row < costs.length && rows.length < offsets.length; row++) {
    total += roundToEven(costs[row] * scale)
    while (rows.length < offsets.length && total > offsets[rows.length]) rows.push(row)
  }
  // After a lost host, an unlike device may hold the block, and round its total a little lower.
  while (rows.length < offsets.length) rows.push(costs.length - 1)
  return rows
}

async function locate(
  chunk: Chunk,
  sweeper: Sweeper,
  {centroids, scale, targets}: CostParameters & {targets: Target[]},
): Promise<LocatedRows[]> {
  const byBlock = new Map<number, number[]>(chunk.blocks.map(({id}) => [id, []]))
  for (const [index, {blockId}] of targets.entries()) byBlock.get(blockId)?.push(index)
  const blocks = chunk.blocks.filter(({id}) => byBlock.get(id)?.length)
  if (blocks.length === 0) return []
  const costs = await sweeper.costs(centroids, true, blocks)
  const found = blocks.map(({id, start}, index) => {
    const own = (byBlock.get(id) ?? []).sort((left, right) => targets[left].offset - targets[right].offset)
    const offsets = own.map((target) => targets[target].offset)
    return {own, rows: rowsAtOffsets(costs[index], scale, offsets).map((row) => start + row)}
  })
  const values = await sweeper.engine.gather(Uint32Array.from(found.flatMap(({rows}) => rows)))
  return [{targets: found.flatMap(({own}) => own), values}]
}

async function farthest(
  chunk: Chunk,
  sweeper: Sweeper,
  {space, centroids, count}: CentroidParameters & {count: number},
): Promise<FarRows> {
  const all = {start: 0, rowCount: chunk.rowCount}
  const [weights] = space.weightSlot < 0 ? [] : await sweeper.costs(new Float32Array(), true, [all])
  const [distances] = await sweeper.costs(centroids, false, [all])
  await sweeper.engine.assign(centroids)
  const clusters = await sweeper.engine.assignments(all)

  // In the input's order, so that a later row must be strictly farther to get in.
  let far: {distance: number; blockId: number; row: number; place: number}[] = []
  let floor = 0
  for (const {id: blockId, start, rowCount} of chunk.blocks.toSorted((left, right) => left.id - right.id)) {
    for (let place = start; place < start + rowCount; place++) {
      if (distances[place] <= floor || weights?.[place] === 0) continue
      if (far.push({distance: distances[place], blockId, row: place - start, place}) < 2 * count) continue
      far = far.sort(byFarthest).slice(0, count)
      floor = far[count - 1].distance
    }
  }
  far = far.sort(byFarthest).slice(0, count)
  const values = await sweeper.engine.gather(Uint32Array.from(far, ({place}) => place))
  const featureCount = space.slots.length
  const rows = far.map(({place, ...where}, index) => ({
    ...where,
    cluster: clusters[place],
    weight: weights?.[place] ?? 1,
    values: values.slice(index * featureCount, (index + 1) * featureCount),
  }))
  return {count, rows}
}

export function kmeansKernels<AnyChunk extends Chunk>(
  createEngine: (chunk: AnyChunk, space: Space) => KMeansEngine,
): Kernel<AnyChunk>[] {
  const sweeperOf = (chunk: AnyChunk, space: Space): Sweeper =>
    chunk.cached('kmeans', space.key, () => new Sweeper(createEngine(chunk, space)))

  return [
    passKernel(momentsPass, (chunk, {space, centres}) => sweeperOf(chunk, space).engine.moments(centres)),
    passKernel(stepPass, (chunk, {space, centroids}) => sweeperOf(chunk, space).engine.step(centroids)),
    passKernel(potentialsPass, async (chunk, {space, centroids, scale, trials}) => {
      const sweeper = sweeperOf(chunk, space)
      await sweeper.measure(centroids, true)
      const potentials = await sweeper.engine.potentials(trials, scale)
      return chunk.blocks.map(({id}, index) => ({blockId: id, potentials: potentials[index]}))
    }),
    passKernel(locatePass, (chunk, parameters) => locate(chunk, sweeperOf(chunk, parameters.space), parameters)),
    passKernel(farthestPass, (chunk, parameters) => farthest(chunk, sweeperOf(chunk, parameters.space), parameters)),
    passKernel(choosePass, (chunk, parameters) =>
      chunk.blocks.some(({id}) => id === parameters.blockId)
        ? sweeperOf(chunk, parameters.space).engine.choose(parameters)
        : [],
    ),
    mapKernel(nearestMap, async (chunk, {space, centroids, withDistances}, block) => {
      const sweeper = sweeperOf(chunk, space)
      const [distances] = withDistances ? await sweeper.costs(centroids, false, [block]) : []
      await sweeper.engine.assign(centroids)
      return {clusters: await sweeper.engine.assignments(block), distances}
    }),
  ]
}
