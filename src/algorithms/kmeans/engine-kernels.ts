// The k-means kernels of every backend, on top of the few sweeps that each does in its own way.

import {type Chunk, type Kernel, passKernel} from '../../core/backend.ts'
import {roundToEven} from '../../primitives/fixed-point.ts'
import type {Awaitable, RowSpan, Search} from '../../primitives/nearest/search.ts'
import type {Space} from '../../primitives/nearest/space.ts'
import {
  byFarthest,
  type CentroidParameters,
  type ChoiceParameters,
  choosePass,
  type CostParameters,
  type FarRows,
  farthestPass,
  type KMeansPartial,
  type LocatedRows,
  locatePass,
  potentialsPass,
  stepPass,
  type Target,
} from './kernels.ts'

/** What k-means adds to the search of one chunk. */
export interface KMeansEngine {
  search: Search
  /** Assigns, and sums the clusters. */
  step(centroids: Float32Array): Awaitable<KMeansPartial>
  /** From the search's costs: [block][1 + trial], as in `BlockPotentials`. */
  potentials(trials: Float32Array, scale: number): Awaitable<number[][]>
  /** f32[row][feature], in stored units. */
  gather(rows: Uint32Array): Awaitable<Float32Array>
  choose(parameters: ChoiceParameters): Awaitable<number[]>
}

async function costsOf(
  search: Search,
  centroids: Float32Array,
  isWeighted: boolean,
  spans: readonly RowSpan[],
): Promise<Float32Array[]> {
  await search.measure(centroids, isWeighted)
  return search.costs(spans)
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
  engine: KMeansEngine,
  {centroids, scale, targets}: CostParameters & {targets: Target[]},
): Promise<LocatedRows[]> {
  const byBlock = new Map<number, number[]>(chunk.blocks.map(({id}) => [id, []]))
  for (const [index, {blockId}] of targets.entries()) byBlock.get(blockId)?.push(index)
  const blocks = chunk.blocks.filter(({id}) => byBlock.get(id)?.length)
  if (blocks.length === 0) return []
  const costs = await costsOf(engine.search, centroids, true, blocks)
  const found = blocks.map(({id, start}, index) => {
    const own = (byBlock.get(id) ?? []).sort((left, right) => targets[left].offset - targets[right].offset)
    const offsets = own.map((target) => targets[target].offset)
    return {own, rows: rowsAtOffsets(costs[index], scale, offsets).map((row) => start + row)}
  })
  const values = await engine.gather(Uint32Array.from(found.flatMap(({rows}) => rows)))
  return [{targets: found.flatMap(({own}) => own), values}]
}

async function farthest(
  chunk: Chunk,
  engine: KMeansEngine,
  {space, centroids, count}: CentroidParameters & {count: number},
): Promise<FarRows> {
  const all = {start: 0, rowCount: chunk.rowCount}
  const [weights] = space.weightSlot < 0 ? [] : await costsOf(engine.search, new Float32Array(), true, [all])
  const [distances] = await costsOf(engine.search, centroids, false, [all])
  await engine.search.assign(centroids)
  const clusters = await engine.search.assignments(all)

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
  const values = await engine.gather(Uint32Array.from(far, ({place}) => place))
  const featureCount = space.slots.length
  const rows = far.map(({place, ...where}, index) => ({
    ...where,
    cluster: clusters[place],
    weight: weights?.[place] ?? 1,
    values: values.slice(index * featureCount, (index + 1) * featureCount),
  }))
  return {count, rows}
}

export const kmeansKernels = <AnyChunk extends Chunk>(
  engineOf: (chunk: AnyChunk, space: Space) => KMeansEngine,
): Kernel<AnyChunk>[] => [
  passKernel(stepPass, (chunk, {space, centroids}) => engineOf(chunk, space).step(centroids)),
  passKernel(potentialsPass, async (chunk, {space, centroids, scale, trials}) => {
    const engine = engineOf(chunk, space)
    await engine.search.measure(centroids, true)
    const potentials = await engine.potentials(trials, scale)
    return chunk.blocks.map(({id}, index) => ({blockId: id, potentials: potentials[index]}))
  }),
  passKernel(locatePass, (chunk, parameters) => locate(chunk, engineOf(chunk, parameters.space), parameters)),
  passKernel(farthestPass, (chunk, parameters) => farthest(chunk, engineOf(chunk, parameters.space), parameters)),
  passKernel(choosePass, (chunk, parameters) =>
    chunk.blocks.some(({id}) => id === parameters.blockId) ? engineOf(chunk, parameters.space).choose(parameters) : [],
  ),
]
