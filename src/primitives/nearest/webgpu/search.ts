import measureSource from '../../../../shaders/nearest/measure.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {driftsOf} from '../drift.ts'
import type {Anchors} from '../passes.ts'
import {type Measuring, type RowSpan, Search, searchKernels} from '../search.ts'
import type {Space} from '../space.ts'
import {chooseFilter} from './choice.ts'
import {assignDirectly, MAX_DIRECT_TILE} from './direct.ts'
import type {Follower} from './filter.ts'
import {ANCHORS_SOURCE, GpuPoints, type Shader} from './points.ts'
import {sharedOnDevice} from './shared.ts'

const MEASURE: Shader = {label: 'measure', sources: [ANCHORS_SOURCE, measureSource]}
const COUNTER_BYTES = 12
/** A filter that left too many run-offs sits out this many passes. */
const BENCHED_PASS_COUNT = 32
/** Fewer unchanged bytes between two changed anchors are cheaper to write than to leave out. */
const MIN_GAP_BYTES = 16_384
/** Fewer are written in less time than it takes to find the changed ones. */
const MIN_COMPARED_BYTES = 2 ** 18
/** For more, `gpu.write` would pin as much fresh memory. */
const MIN_SENT_BYTES = 2 ** 22

export class GpuSearch extends Search {
  readonly points: GpuPoints
  private readonly counters: GPUBuffer
  private follower?: Follower
  private counting = Promise.resolve(0)
  private benchedCount = 0

  constructor(chunk: GpuChunk, space: Space) {
    super(space)
    this.points = new GpuPoints(chunk, space)
    this.counters = chunk.buffer('run-offs', COUNTER_BYTES)
    void this.points.compile(MEASURE)
  }

  /** As `assign`. The follower hears if its work was done on the way. */
  assignWith(anchors: Anchors, follower: Follower): Promise<void> {
    this.follower = follower
    return this.assign(anchors).finally(() => (this.follower = undefined))
  }

  override runOffCount(): Promise<number> {
    const {counting} = this
    this.counting = Promise.resolve(0)
    return counting
  }

  async assignments(span: RowSpan): Promise<Uint32Array> {
    return new Uint32Array((await this.readRows('assignments', [span]))[0])
  }

  async costs(spans: readonly RowSpan[]): Promise<Float32Array[]> {
    return (await this.readRows('costs', spans)).map((bytes) => new Float32Array(bytes))
  }

  /** It submits the work, and does not wait for it. */
  protected async find(anchors: Anchors, before?: Anchors): Promise<void> {
    await this.runOffCount()
    const {points, counters} = this
    const k = anchors.value.length / points.featureCount
    const buffers = {anchors: await this.upload(anchors), counters, assignments: points.byRow('assignments')}
    const assignment = {anchors, k, before, buffers}
    const filter = this.benchedCount-- > 0 ? undefined : chooseFilter(points, k, this.follower)
    if (filter) points.chunk.gpu.write(counters, new Uint8Array(COUNTER_BYTES))
    const filtered = await filter?.assign(assignment)
    const commands = filtered ?? (await assignDirectly(points, assignment))
    await this.follower?.appendTo(commands)
    if (!filter || !filtered) {
      await commands.finish()
      return
    }
    this.counting = commands.finish({buffer: counters, bytes: COUNTER_BYTES}).then(([bytes]) => {
      const [runOffCount, low, high] = new Uint32Array(bytes)
      const limit = filter.maxRunOffDistancesPerRow * points.chunk.rowCount
      if (low + high * 2 ** 32 > limit) this.benchedCount = BENCHED_PASS_COUNT
      return runOffCount
    })
    this.counting.catch(() => {})
  }

  protected async setCosts({anchors, lone, isWeighted, keepsLower}: Measuring): Promise<void> {
    const {points} = this
    const {chunk} = points
    const k = (lone ?? anchors.value).length / points.featureCount
    const {plan, single} = chunk.cached('nearest.measure', points.shapeKey, () => ({
      plan: chunk.buffer('measure plan', 16),
      single: chunk.buffer('anchor', 16 * points.quadCount),
    }))
    chunk.gpu.write(plan, Uint32Array.of(k, Number(isWeighted), Number(keepsLower)))
    if (lone) chunk.gpu.write(single, points.padded(lone))
    const buffers = [
      k > 1 ? await this.upload(anchors) : single,
      plan,
      points.byRow('assignments'),
      points.byRow('costs'),
    ]
    const kernel = await points.bind(MEASURE, buffers)
    await chunk
      .commands()
      .dispatch(kernel, Math.ceil(chunk.rowCount / 256))
      .finish()
  }

  /** The device's one copy of a series of anchors, as vec4f[anchor][quad]. Whoever writes to it says what it then holds. */
  deviceCopy({$series, value}: Anchors): {buffer: GPUBuffer; held?: Anchors; sending?: Promise<void>} {
    const {chunk, featureCount, quadCount} = this.points
    const k = value.length / featureCount
    return sharedOnDevice(chunk, 'nearest.anchors', `${$series} ${k} ${featureCount}`, (buffer) => ({
      buffer: buffer('anchors', 16 * quadCount * (k + MAX_DIRECT_TILE)),
    }))
  }

  /** Of many anchors, only those that changed are written. */
  async upload(anchors: Anchors): Promise<GPUBuffer> {
    const {points} = this
    const {chunk, featureCount, quadCount} = points
    const k = anchors.value.length / featureCount
    const copy = this.deviceCopy(anchors)
    if (!copy.held && anchors.value.byteLength >= MIN_SENT_BYTES) {
      copy.held = anchors
      copy.sending = chunk.send(copy.buffer, [points.padded(anchors.value)])
    }
    await copy.sending
    if (copy.held?.handle === anchors.handle) return copy.buffer
    const drifts =
      copy.held && anchors.value.byteLength >= MIN_COMPARED_BYTES
        ? driftsOf(anchors, copy.held, featureCount)
        : undefined
    const gap = MIN_GAP_BYTES / 16 / quadCount
    for (let at = 0; at < k; at++) {
      if (drifts?.[at] === 0) continue
      const first = at
      for (let next = at + 1; next < k && next <= at + 1 + gap; next++) if (drifts?.[next] !== 0) at = next
      const changed = anchors.value.subarray(first * featureCount, (at + 1) * featureCount)
      chunk.gpu.write(copy.buffer, points.padded(changed), 16 * quadCount * first)
    }
    copy.held = anchors
    return copy.buffer
  }

  private readRows(name: 'assignments' | 'costs', spans: readonly RowSpan[]): Promise<ArrayBuffer[]> {
    const buffer = this.points.byRow(name)
    const reads = spans.map(({start, rowCount}) => ({buffer, offset: 4 * start, bytes: 4 * rowCount}))
    return this.points.chunk.commands().finish(...reads)
  }
}

export const gpuSearchOf = (chunk: GpuChunk, space: Space): GpuSearch =>
  chunk.cached('nearest', space.key, () => new GpuSearch(chunk, space))

export const kernels = searchKernels(gpuSearchOf)
