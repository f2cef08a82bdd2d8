// The k-means kernels of every backend, on top of the few sweeps that each does in its own way.

import {type Chunk, type Kernel, passKernel} from '../../core/backend.ts'
import {broadcast} from '../../core/broadcast.ts'
import {roundToEven, type Totals} from '../../primitives/fixed-point.ts'
import type {Anchors} from '../../primitives/nearest/passes.ts'
import type {Awaitable, RowSpan, Search} from '../../primitives/nearest/search.ts'
import type {Space} from '../../primitives/nearest/space.ts'
import {type Changes, noChanges} from './changes.ts'
import {
  BIN_SHIFT,
  byKey,
  type CentroidParameters,
  type ChoiceParameters,
  choosePass,
  type CostParameters,
  type CostTarget,
  type DistanceBins,
  distancesPass,
  type DrawParameters,
  drawPass,
  type FarRows,
  farthestPass,
  type KMeansPartial,
  type LocatedRows,
  locatePass,
  potentialsPass,
  type RankedRow,
  type SpreadParameters,
  spreadsPass,
  type StepParameters,
  stepPass,
  type TopRows,
} from './kernels.ts'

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

/** The rows with the greatest positive keys, each with its place in the chunk. */
async function topRows(
  chunk: Chunk,
  engine: KMeansEngine,
  keys: ArrayLike<number>,
  count: number,
): Promise<TopRows<{place: number}>> {
  // In the input's order, so that a later row needs a greater key to get in.
  let top: (RankedRow & {place: number})[] = []
  let floor = 0
  for (const {id: blockId, start, rowCount} of chunk.blocks.toSorted((left, right) => left.id - right.id)) {
    for (let place = start; place < start + rowCount; place++) {
      if (keys[place] <= floor || top.push({key: keys[place], blockId, row: place - start, place}) < 2 * count) continue
      top = top.sort(byKey).slice(0, count)
      floor = top[count - 1].key
    }
  }
  top = top.sort(byKey).slice(0, count)
  const values = await engine.gather(Uint32Array.from(top, ({place}) => place))
  const width = engine.search.space.slots.length
  return {count, rows: top.map((row, at) => ({...row, values: values.subarray(at * width, (at + 1) * width)}))}
}

async function farthest(
  chunk: Chunk,
  engine: KMeansEngine,
  {space, centroids, count}: CentroidParameters & {count: number},
): Promise<FarRows> {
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
    const {start = 0, rowCount = 0} = blocks.get(firstRows[at]) ?? {}
    const first = firstRows[at + 1] | 0
    for (let row = 0; row < rowCount; row++) {
      let bits = Math.imul((first + row) ^ salt, 0x9e3779b1)
      bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b) + salt
      bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35)
      keys[start + row] *= 2 ** 32 / (((bits ^ (bits >>> 16)) >>> 0) + 1)
    }
  }
  return topRows(chunk, engine, keys, count)
}

async function binDistances(chunk: Chunk, {search}: KMeansEngine, centroids: Anchors): Promise<DistanceBins> {
  const [distances] = await costsOf(search, centroids, false, [{start: 0, rowCount: chunk.rowCount}])
  const bits = new Int32Array(distances.buffer, distances.byteOffset, distances.length)
  let [least, most] = [0x7fffffff, 0]
  for (let row = 0; row < bits.length; row++) {
    if (bits[row] < least && bits[row] > 0) least = bits[row]
    if (bits[row] > most) most = bits[row]
  }
  const firstBin = least >> BIN_SHIFT
  const length = most > 0 ? (most >> BIN_SHIFT) - firstBin + 1 : 0
  const [counts, greatest] = [new Float64Array(length), new Uint32Array(length)]
  for (let row = 0; row < bits.length; row++) {
    if (bits[row] <= 0) continue
    const bin = (bits[row] >> BIN_SHIFT) - firstBin
    counts[bin]++
    if (bits[row] > greatest[bin]) greatest[bin] = bits[row]
  }
  return {firstBin, counts, greatest}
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
  passKernel(distancesPass, (chunk, {space, centroids}) => binDistances(chunk, engineOf(chunk, space), centroids)),
  passKernel(spreadsPass, async (chunk, parameters) => {
    const engine = engineOf(chunk, parameters.space)
    await engine.search.assign(parameters.centroids)
    return engine.spreads(parameters)
  }),
  passKernel(choosePass, (chunk, parameters) =>
    chunk.blocks.some(({id}) => id === parameters.blockId) ? engineOf(chunk, parameters.space).choose(parameters) : [],
  ),
]
