import {randomUUID} from 'node:crypto'
import source from '../../../../shaders/kmeans/move-centroids.wgsl'
import doubles from '../../../../shaders/shared/doubles.wgsl'
import totalsSource from '../../../../shaders/shared/totals.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import type {Gpu} from '../../../backends/webgpu/gpu.ts'
import {TOTAL_BYTES, TOTAL_WORDS} from '../../../primitives/fixed-point.ts'
import {movedOnDevice} from '../../../primitives/nearest/drift.ts'
import type {Anchors} from '../../../primitives/nearest/passes.ts'
import type {Shader} from '../../../primitives/nearest/webgpu/points.ts'
import type {GpuSearch} from '../../../primitives/nearest/webgpu/search.ts'
import {sharedOnDevice} from '../../../primitives/nearest/webgpu/shared.ts'
import type {Changes} from '../changes.ts'
import {totalsPerCluster} from '../kernels.ts'
import type {MovedClusters, Outcome, ResidentParameters} from '../resident.ts'
import {chooseCandidates} from './choose.ts'
import {readInPieces} from './pieces.ts'
import {ClusterSums} from './sums.ts'

export const MOVE_CENTROIDS: Shader = {label: 'move-centroids', sources: [totalsSource, doubles, source]}

/** As in the shader. */
const TASKS = {tallies: 0, moves: 1, lends: 2, takesBack: 3}
const PLAN_BYTES = 256
const CLUSTER_BYTES = 32
const OUTCOME_START = 8
const PIECE_VALUES = 2 ** 19

const names = new WeakMap<Gpu, string>()

export function deviceName({gpu, isStreamed}: GpuChunk): string {
  if (!names.has(gpu)) names.set(gpu, randomUUID())
  return isStreamed ? '' : (names.get(gpu) as string)
}

/** One fit's state, which the device's chunks share. */
interface Resident extends Record<'totals' | 'stored' | 'outcome' | 'plans', GPUBuffer> {
  anchors?: Anchors
  /** The rows that the present step has summed. */
  summedCount: number
}

function residentOf({points: {chunk, space}}: GpuSearch, start: Anchors): Resident {
  const k = start.value.length / space.slots.length
  return sharedOnDevice(chunk, 'kmeans.resident', start.handle, (buffer) => ({
    totals: buffer('cluster sums', TOTAL_BYTES * totalsPerCluster(space) * k),
    stored: buffer('centroids', 8 * start.value.length),
    outcome: buffer('moved clusters', OUTCOME_START + CLUSTER_BYTES * k),
    plans: buffer('plans of moves', PLAN_BYTES * Object.keys(TASKS).length),
    summedCount: 0,
  }))
}

/** The centroids of the fit that began at `start`, if the device still has them. */
export function residentAnchors(search: GpuSearch, start: Anchors): Anchors | undefined {
  const {anchors} = residentOf(search, start)
  return anchors && search.deviceCopy(start).held?.handle === anchors.handle ? anchors : undefined
}

/** The shader's `lent`. A single row's totals fit in 64 bits. */
function linesOf(lent: Changes[], stride: number): Uint32Array {
  return Uint32Array.from(
    lent.flatMap(({clusters, totals}) =>
      Array.from(clusters, (cluster, line) => {
        const words = totals.subarray(TOTAL_WORDS * stride * line, TOTAL_WORDS * stride * (line + 1))
        return [cluster, 0, ...words.filter((_, at) => at % TOTAL_WORDS < 2)]
      }).flat(),
    ),
  )
}

/** The shader's `outcome`. */
function readOutcome(bytes: ArrayBuffer, k: number): MovedClusters & {drifts: Float32Array} {
  const [numbers, singles] = [new Float64Array(bytes, OUTCOME_START), new Float32Array(bytes, OUTCOME_START)]
  const sizes: number[] = []
  const weights: number[] = []
  const drifts = new Float32Array(k)
  let shift = 0
  for (let cluster = 0; cluster < k; cluster++) {
    shift += numbers[4 * cluster]
    sizes.push(numbers[4 * cluster + 1])
    weights.push(numbers[4 * cluster + 2])
    drifts[cluster] = singles[8 * cluster + 6]
  }
  return {shift, sizes, weights, drifts}
}

async function move(
  search: GpuSearch,
  resident: Resident,
  anchors: Anchors,
  parameters: ResidentParameters,
): Promise<Outcome> {
  const {points} = search
  const {chunk, space} = points
  const {gpu} = chunk
  const {totals, stored, outcome, plans} = resident
  const [k, stride] = [anchors.value.length / points.featureCount, totalsPerCluster(space)]
  const lines = linesOf(parameters.task === 'refill' ? parameters.lent : [], stride)
  const lent = lines.length > 0 ? chunk.buffer('lent rows', lines) : points.spaceBuffer
  const needsAll = parameters.task === 'step' && parameters.needsAll
  const pipeline = await points.compile(MOVE_CENTROIDS)
  const commands = chunk.commands().clear(outcome, 0, 4)
  const anchorBuffer = await search.upload(anchors)
  const dispatch = (task: number, count: number): void => {
    if (count === 0) return
    const plan = {buffer: plans, offset: PLAN_BYTES * task, size: 16}
    gpu.write(plans, Uint32Array.of(task, count, Number(parameters.isSpherical), Number(needsAll)), plan.offset)
    commands.dispatch(
      gpu.bind(pipeline, [points.spaceBuffer, undefined, plan, totals, stored, anchorBuffer, outcome, lent]),
      count,
    )
  }
  const lineCount = lines.length / 2 / (1 + stride)
  dispatch(TASKS.tallies, k)
  dispatch(TASKS.lends, lineCount)
  dispatch(TASKS.moves, parameters.task === 'finish' ? 0 : k)
  dispatch(TASKS.takesBack, lineCount)
  const [bytes] = await commands.finish({buffer: outcome, bytes: OUTCOME_START + CLUSTER_BYTES * k})
  const {drifts, ...clusters} = readOutcome(bytes, k)
  if (drifts.some((drift) => drift > 0))
    resident.anchors = search.deviceCopy(anchors).held = movedOnDevice(anchors, drifts)
  return {clusters}
}

/** Each piece lasts until the next is asked for. */
function* asDoubles(values: Float64Array | Float32Array): Generator<Float64Array> {
  if (values instanceof Float64Array) return yield values
  const piece = new Float64Array(Math.min(values.length, PIECE_VALUES))
  for (let start = 0; start < values.length; start += piece.length) {
    piece.set(values.subarray(start, start + piece.length))
    yield piece.subarray(0, values.length - start)
  }
}

async function readDoubles({gpu}: GpuChunk, buffer: GPUBuffer, count: number): Promise<Float64Array> {
  const values = new Float64Array(count)
  await readInPieces(gpu, buffer, new Uint32Array(values.buffer), 0, values.byteLength)
  return values
}

export async function runResident(search: GpuSearch, parameters: ResidentParameters): Promise<Outcome> {
  const {points} = search
  const {chunk} = points
  const {start} = parameters
  const resident = residentOf(search, start)
  const first = parameters.task === 'step' ? parameters.stored : undefined
  if (first && !resident.anchors) {
    resident.anchors = start
    void points.compile(MOVE_CENTROIDS)
    await chunk.send(resident.stored, asDoubles(first))
  }
  const anchors = first ? start : residentAnchors(search, start)
  if (!anchors || resident.anchors !== anchors || chunk.isStreamed) return {isLost: true}

  if (parameters.task !== 'step' && parameters.task !== 'finish') {
    if (!chunk.blocks.some(({id}) => id === parameters.blockId)) return {}
    if (parameters.task === 'refill') return move(search, resident, anchors, parameters)
    if (parameters.task === 'read') return {stored: await readDoubles(chunk, resident.stored, start.value.length)}
    const chosen = await chooseCandidates(points, parameters.choice, await search.upload(anchors))
    const bytes = 8 * points.featureCount
    const [picked, commands] = [chunk.buffer('chosen centroids', bytes * chosen.length), chunk.commands()]
    for (const [at, index] of chosen.entries())
      commands.copy({buffer: resident.stored, offset: bytes * index, bytes}, picked, bytes * at)
    await commands.finish()
    return {stored: await readDoubles(chunk, picked, points.featureCount * chosen.length)}
  }

  const k = start.value.length / points.featureCount
  const sums = chunk.cached(
    'kmeans.sums',
    `${start.handle} ${points.id} resident`,
    () => new ClusterSums(points, k, resident.totals),
  )
  // Another fit's step must not go on from the rows' state as this one leaves it.
  chunk.forget('kmeans.counted')
  await sums.update(search, anchors, first !== undefined)
  if (parameters.task === 'finish') search.adopt(parameters.points)
  resident.summedCount = (resident.summedCount + chunk.rowCount) % parameters.rowCount
  const outcome = resident.summedCount === 0 ? await move(search, resident, anchors, parameters) : {}
  return {...outcome, runOffCount: await search.runOffCount()}
}
