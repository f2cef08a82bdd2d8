// The k-means kernels of every backend, on top of the few sweeps that each does in its own way.

import {type Chunk, type Kernel, passKernel} from '../../core/backend.ts'
import {broadcast} from '../../core/broadcast.ts'
import {roundToEven, type Totals} from '../../primitives/fixed-point.ts'
import type {Anchors} from '../../primitives/nearest/passes.ts'
import type {Awaitable, RowSpan, Search} from '../../primitives/nearest/search.ts'
import type {Space} from '../../primitives/nearest/space.ts'
import {type Changes, noChanges} from './changes.ts'
import {binDistances, drawKeys, greatestKeys} from './costs.ts'
import {
  type ChoiceParameters,
  choosePass,
  type CostParameters,
  type CostTarget,
  distancesPass,
  type DrawParameters,
  drawPass,
  type FarParameters,
  type FarRows,
  farthestPass,
  type KMeansPartial,
  type LocatedRows,
  locatePass,
  potentialsPass,
  type SpreadParameters,
  spreadsPass,
  type StepParameters,
  stepPass,
  type TopRows,
} from './kernels.ts'
import {devicePass} from './resident.ts'

/** What k-means adds to the search of one chunk. */
export interface KMeansEngine {
  search: Search
  /** Assigns, and sums the rows that moved since the last step of this `fit`, or with `restarts` all of them. */
  step(centroids: Anchors, fit: string, restarts: boolean): Awaitable<Changes>
  /** From the search's costs: [block][1 + trial], as in `BlockPotentials`. */
  potentials(trials: Float32Array, scale: number): Awaitable<number[][]>
  /** From the search's assignments. */
  spreads(parameters: SpreadParameters): Awaitable<Totals>
  /** f32[row][feature], in stored units. */
  gather(rows: Uint32Array): Awaitable<Float32Array>
  choose(parameters: ChoiceParameters): Awaitable<number[]>
  residentAnchors?(start: Anchors): Anchors | undefined
  /** Hears that seeding in rounds of so many rows has begun. */
  expectRounds?(count: number): void
}

async function costsOf(
  search: Search,
  centroids: Anchors,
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
  {centroids, scale, targets}: CostParameters & {targets: CostTarget[]},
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

async function topRows(
  chunk: Chunk,
  engine: KMeansEngine,
  keys: Float32Array,
  count: number,
): Promise<TopRows<{place: number}>> {
  const top = greatestKeys(chunk.blocks, keys, count)
  const values = await engine.gather(Uint32Array.from(top, ({place}) => place))
  const width = engine.search.space.slots.length
  const rows = top.map(({key, blockId, row, place}, at) => ({
    key,
    blockId,
    row,
    place,
    values: values.subarray(at * width, (at + 1) * width),
  }))
  return {count, rows}
}

async function farthest(
  chunk: Chunk,
  engine: KMeansEngine,
  {space, centroids: given, count, areResident}: FarParameters,
): Promise<FarRows> {
  const centroids = areResident ? engine.residentAnchors?.(given) : given
  // The fit hears of its loss in its next pass.
  if (!centroids) return {count, rows: []}
  const {search} = engine
  const all = {start: 0, rowCount: chunk.rowCount}
  const [weights] = space.weightSlot < 0 ? [] : await costsOf(search, broadcast(new Float32Array()), true, [all])
  const [distances] = await costsOf(search, centroids, false, [all])
  await search.assign(centroids)
  const clusters = await search.assignments(all)
  const keys = weights ? distances.map((distance, place) => weights[place] && distance) : distances
  const {rows} = await topRows(chunk, engine, keys, count)
  return {count, rows: rows.map((row) => ({...row, cluster: clusters[row.place], weight: weights?.[row.place] ?? 1}))}
}

async function draw(
  chunk: Chunk,
  engine: KMeansEngine,
  {centroids, count, salt, firstRows}: DrawParameters,
): Promise<TopRows<unknown>> {
  if (centroids.value.length === 0) engine.expectRounds?.(count)
  const [keys] = await costsOf(engine.search, centroids, true, [{start: 0, rowCount: chunk.rowCount}])
  const blocks = new Map(chunk.blocks.map((block) => [block.id, block]))
  for (let at = 0; at < firstRows.length; at += 2) {
    const block = blocks.get(firstRows[at])
    if (block) drawKeys(keys.subarray(block.start, block.start + block.rowCount), firstRows[at + 1], salt)
  }
  return topRows(chunk, engine, keys, count)
}

type StepChunk = Chunk & {isStreamed: boolean}

async function step(
  chunk: StepChunk,
  engine: KMeansEngine,
  {space, centroids, since}: StepParameters,
): Promise<KMeansPartial> {
  const fit = `${space.key} ${centroids.$series} ${centroids.value.length}`
  const counted = chunk.cached('kmeans.counted', fit, (): {handle?: string} => ({}))
  const isContinued = since !== undefined && since === counted.handle
  counted.handle = undefined
  const changes = await engine.step(centroids, fit, !isContinued)
  counted.handle = centroids.handle
  const [kept, streamed] = chunk.isStreamed ? [noChanges(), changes] : [changes, noChanges()]
  const keptRowCount = chunk.isStreamed ? 0 : chunk.rowCount
  const runOffCount = await engine.search.runOffCount()
  return {kept, keptRowCount, continuedRowCount: isContinued ? keptRowCount : 0, streamed, runOffCount}
}

export const kmeansKernels = <AnyChunk extends StepChunk>(
  engineOf: (chunk: AnyChunk, space: Space) => KMeansEngine,
): Kernel<AnyChunk>[] => [
  passKernel(devicePass, () => ''),
  passKernel(stepPass, (chunk, parameters) => step(chunk, engineOf(chunk, parameters.space), parameters)),
  passKernel(potentialsPass, async (chunk, {space, centroids, scale, trials}) => {
    const engine = engineOf(chunk, space)
    await engine.search.measure(centroids, true)
    const potentials = await engine.potentials(trials, scale)
    return chunk.blocks.map(({id}, index) => ({blockId: id, potentials: potentials[index]}))
  }),
  passKernel(locatePass, (chunk, parameters) => locate(chunk, engineOf(chunk, parameters.space), parameters)),
  passKernel(farthestPass, (chunk, parameters) => farthest(chunk, engineOf(chunk, parameters.space), parameters)),
  passKernel(drawPass, (chunk, parameters) => draw(chunk, engineOf(chunk, parameters.space), parameters)),
  passKernel(distancesPass, async (chunk, {space, centroids}) => {
    const [distances] = await costsOf(engineOf(chunk, space).search, centroids, false, [
      {start: 0, rowCount: chunk.rowCount},
    ])
    return binDistances(distances)
  }),
  passKernel(spreadsPass, async (chunk, parameters) => {
    const engine = engineOf(chunk, parameters.space)
    await engine.search.assign(parameters.centroids)
    return engine.spreads(parameters)
  }),
  passKernel(choosePass, (chunk, parameters) =>
    chunk.blocks.some(({id}) => id === parameters.blockId) ? engineOf(chunk, parameters.space).choose(parameters) : [],
  ),
]
