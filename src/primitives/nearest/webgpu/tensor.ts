// The tensor filter. shaders/nearest/tensor.wgsl says how its kernels work together.
import type {Commands} from '../../../backends/webgpu/commands.ts'
import {driftsOf} from '../drift.ts'
import type {Anchors} from '../passes.ts'
import type {Assignment, Filter} from './filter.ts'
import type {GpuPoints} from './points.ts'
import {sharedOnDevice} from './shared.ts'
import {chooseMovers, frameOf, roundUp, type TensorShape, tensorShape} from './tensor-plan.ts'

const GROUP_BYTES = 144
const FINDING_BYTES = 12
/** Rows go in batches whose findings fit in this, or in the size of the rows' f16 copy. */
const MAX_FINDINGS_BYTES = 2 ** 28
const MAX_AXIS = 65_535
/** The alignment of a uniform binding. */
const BATCH_BYTES = 256
/** Rows × anchors × features. Where the bounds save less, the next searches do not wait to hear which rows they rule out. */
const WORK_OF_A_ROUND_TRIP = 4e10
const MAX_BLIND_SEARCHES = 8

/** A chunk's f16 rows, made once for a space around the first anchors that come, and what is known of each row. */
interface HalvedRows extends Record<'frame' | 'halves' | 'facts' | 'listed' | 'counts', GPUBuffer> {
  pointsId?: number
  scale: number
  /** The anchors that the bounds hold for. */
  bounded?: Anchors
  /** So many more searches compare every row with every anchor. Each such streak is twice as long as the last. */
  blindCount: number
  streakLength: number
}

/** Some of the listed rows, and the anchors that they must be compared with. */
interface Comparison {
  first: number
  rowCount: number
  /** Without them, all. */
  movers?: number[]
}

async function halvedRows(points: GpuPoints, shape: TensorShape, anchors: Anchors): Promise<HalvedRows | undefined> {
  const {chunk, quadCount} = points
  const rows = await chunk.cached('nearest.halves', String(quadCount), async (): Promise<HalvedRows | undefined> => {
    const [frame, counts] = [chunk.buffer('frame', 16 * (1 + quadCount)), chunk.buffer('listed counts', 8)]
    const [halves, facts, listed] = await Promise.all([
      chunk.spareBuffer('f16 rows', 16 * shape.octetCount * chunk.rowCount),
      chunk.spareBuffer('row facts', 16 * chunk.rowCount),
      chunk.spareBuffer('listed rows', 4 * chunk.rowCount),
    ])
    return halves && facts && listed && {scale: 1, blindCount: 0, streakLength: 0, frame, halves, facts, listed, counts}
  })
  if (!rows || rows.pointsId === points.id) return rows
  const frame = frameOf(points, anchors)
  chunk.gpu.write(rows.frame, frame)
  const kernel = await points.bind(shape.shaders.halveRows, [undefined, rows.frame, rows.halves, rows.facts])
  await chunk
    .commands()
    .dispatch(kernel, Math.ceil(chunk.rowCount / 32))
    .finish()
  return Object.assign(rows, {pointsId: points.id, scale: frame[0], bounded: undefined, blindCount: 0, streakLength: 0})
}

/** A drift that is not 0 must stay so on a device that flushes tiny numbers. */
function scaleDrifts(drifts: Float32Array, scale: number): void {
  for (let at = 0; at < drifts.length; at++) drifts[at] &&= Math.min(2 ** 60, Math.max(1e-30, drifts[at] * scale))
}

/** It may leave its dispatch in `commands`. */
async function triage(
  points: GpuPoints,
  shape: TensorShape,
  rows: HalvedRows,
  {anchors, k, before, buffers}: Assignment,
  commands: Commands,
): Promise<Comparison[]> {
  const {chunk, featureCount} = points
  const {rowCount} = chunk
  const hasBounds = before && before.handle === rows.bounded?.handle && before.value.length <= anchors.value.length
  const drifts = hasBounds ? driftsOf(anchors, before, featureCount) : undefined
  const split = drifts && chooseMovers(drifts, shape.tileAnchorCount)
  const isBlind = !split || (rows.blindCount-- > 0 && split.restDrift > 0)
  const values = new Float32Array(4 + k)
  values.set([Number(split !== undefined), Number(isBlind), rows.scale, split?.restDrift ?? 0])
  values.set(drifts ?? [], 4)
  scaleDrifts(values.subarray(3), rows.scale)
  const plan = chunk.cached('nearest.triage', String(k), () => chunk.buffer('drifts', values.byteLength))
  chunk.gpu.write(plan, values)
  const pipeline = await points.compile(shape.shaders.triage)
  const {facts, counts, listed} = rows
  const kernel = chunk.gpu.bind(pipeline, [
    points.spaceBuffer,
    undefined,
    plan,
    buffers.assignments,
    facts,
    counts,
    listed,
  ])
  const listing = (isBlind ? commands : chunk.commands()).clear(counts).dispatch(kernel, Math.ceil(rowCount / 256))
  if (isBlind) return [{first: 0, rowCount}]
  const [fullCount] = new Uint32Array((await listing.finish({buffer: counts, bytes: 4}))[0])
  const partial = {first: fullCount, rowCount: rowCount - fullCount, movers: split.movers}
  const savedWork = partial.rowCount * (k - split.movers.length) * (featureCount + 64)
  const savesLittle = savedWork < WORK_OF_A_ROUND_TRIP && fullCount > rowCount / 2
  rows.blindCount = rows.streakLength = savesLittle ? Math.min(MAX_BLIND_SEARCHES, 2 * rows.streakLength || 1) : 0
  return [{first: 0, rowCount: fullCount}, ...(partial.movers.length ? [partial] : [])].filter(
    (some) => some.rowCount > 0,
  )
}

function batchRowCountOf(
  {tileRowCount, isWide, maxBand}: TensorShape,
  findingsBytes: number,
  groupCount: number,
): number {
  const tileCount = Math.min(
    findingsBytes / FINDING_BYTES / groupCount / tileRowCount,
    MAX_AXIS / (isWide ? maxBand : tileRowCount / 64),
  )
  return Math.floor(Math.min(tileCount, MAX_AXIS)) * tileRowCount
}

async function compare(
  points: GpuPoints,
  shape: TensorShape,
  rows: HalvedRows,
  {k, buffers}: Assignment,
  {first, rowCount, movers}: Comparison,
  commands: Commands,
): Promise<void> {
  const {chunk} = points
  const {gpu} = chunk
  const {shaders, octetCount, tileRowCount, tileAnchorCount, maxBand, isWide} = shape
  const [halving, multiplying, deciding] = await Promise.all(
    [shaders.halveAnchors, shaders.multiply, shaders.decide].map((shader) => points.compile(shader)),
  )
  const room = roundUp(k, tileAnchorCount)
  const wantedBytes = Math.min(MAX_FINDINGS_BYTES, gpu.maxBindingBytes, 2 ** Math.ceil(Math.log2(rows.halves.size)))
  const findingsBytes = Math.max(wantedBytes, (FINDING_BYTES * tileRowCount * room) / 32)
  // Each submission fills these before it reads them.
  const findings = sharedOnDevice(chunk, 'nearest.findings', String(findingsBytes), (buffer) =>
    buffer('findings', findingsBytes),
  )
  const {halves, groups} = sharedOnDevice(
    chunk,
    'nearest.anchor-halves',
    `${room} ${octetCount} ${points.quadCount}`,
    (buffer) => ({
      halves: buffer('f16 anchors', 16 * octetCount * room),
      groups: buffer('anchor groups', (GROUP_BYTES * room) / 32),
    }),
  )
  const anchorCount = movers?.length ?? k
  const groupCount = Math.ceil(anchorCount / 32)
  // A buffer costs more to make than a small search takes, so these are kept.
  const mostBatches = 1 + chunk.rowCount / batchRowCountOf(shape, findingsBytes, room / 32)
  const {members, batches} = chunk.cached(
    movers ? 'nearest.movers' : 'nearest.all',
    `${k} ${findingsBytes} ${tileRowCount}`,
    () => ({
      members: chunk.buffer(
        'set of anchors',
        new Uint32Array(1 + k).map((_, at) => (at === 0 ? k : at - 1)),
      ),
      batches: chunk.buffer('batches', BATCH_BYTES * Math.floor(mostBatches)),
    }),
  )
  if (movers) gpu.write(members, new Uint32Array([anchorCount].concat(movers)))
  const halve = gpu.bind(halving, [undefined, undefined, buffers.anchors, rows.frame, halves, groups, members])
  commands.dispatch(halve, groupCount)

  const tileCount = Math.ceil(anchorCount / tileAnchorCount)
  const bandCount = Math.ceil(tileCount / maxBand)
  const band = Math.ceil(tileCount / bandCount)
  const batchRowCount = batchRowCountOf(shape, findingsBytes, groupCount)
  const words = new Uint32Array((Math.ceil(rowCount / batchRowCount) * BATCH_BYTES) / 4)
  for (let start = 0, offset = 0; start < rowCount; start += batchRowCount, offset += BATCH_BYTES) {
    const count = Math.min(batchRowCount, rowCount - start)
    words.set([first + start, count, anchorCount, band, Number(movers !== undefined)], offset / 4)
    new Float32Array(words.buffer)[offset / 4 + 5] = rows.scale
    const batch = {buffer: batches, offset, size: 32}
    const multiply = gpu.bind(multiplying, [batch, rows.listed, rows.halves, halves, rows.facts, groups, findings])
    const runOff = [points.spaceBuffer, chunk.rows, buffers.anchors, buffers.counters, buffers.assignments]
    const decide = gpu.bind(deciding, [...runOff, batch, rows.listed, rows.facts, groups, findings])
    commands
      .dispatch(multiply, [Math.ceil(count / tileRowCount) * (isWide ? band : 1), bandCount])
      .dispatch(decide, [Math.ceil(count / 64), 1])
  }
  gpu.write(batches, words)
}

export function tensorFilter(points: GpuPoints, k: number): Filter | undefined {
  const shape = tensorShape(points)
  return (
    shape && {
      shaders: Object.values(shape.shaders),
      maxRunOffDistancesPerRow: k / 32,
      async assign(assignment) {
        for (const shader of this.shaders) void points.compile(shader)
        const rows = await halvedRows(points, shape, assignment.anchors)
        if (!rows) return undefined
        const commands = points.chunk.commands()
        const comparisons = await triage(points, shape, rows, assignment, commands)
        for (const comparison of comparisons) await compare(points, shape, rows, assignment, comparison, commands)
        rows.bounded = assignment.anchors
        return commands
      },
    }
  )
}
