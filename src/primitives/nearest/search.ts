import {type BlockSpan, type Kernel, mapKernel, passKernel} from '../../core/backend.ts'
import {nearestMap, searchPass} from './passes.ts'
import type {Space} from './space.ts'

export type Awaitable<Value> = Value | Promise<Value>
export type RowSpan = Pick<BlockSpan, 'start' | 'rowCount'>

function startsWith(values: Float32Array, start: Float32Array): boolean {
  const bytesOf = ({buffer, byteOffset}: Float32Array): Uint8Array =>
    new Uint8Array(buffer, byteOffset, start.byteLength)
  return start.length <= values.length && Buffer.compare(bytesOf(values), bytesOf(start)) === 0
}

/** One chunk's rows in one space. Between calls it keeps each row's nearest anchor, and its cost. */
export abstract class Search {
  /** Copies, because the combiner reuses its own. */
  private assigned = new Float32Array()
  private measured?: {anchors: Float32Array; isWeighted: boolean}

  /** Sets each row's nearest anchor. Returns how many rows needed a run-off. */
  protected abstract find(anchors: Float32Array): Awaitable<number>
  /** As `measure`, for assigned rows. With `keepsLower`, a cost that is already lower stays. */
  protected abstract setCosts(anchors: Float32Array, isWeighted: boolean, keepsLower: boolean): Awaitable<void>
  abstract assignments(span: RowSpan): Awaitable<Uint32Array>
  abstract costs(spans: readonly RowSpan[]): Awaitable<Float32Array[]>

  async assign(anchors: Float32Array, find = (): Awaitable<number> => this.find(anchors)): Promise<number> {
    if (anchors.length === this.assigned.length && startsWith(anchors, this.assigned)) return 0
    const runOffCount = await find()
    if (anchors.length === this.assigned.length) this.assigned.set(anchors)
    else this.assigned = anchors.slice()
    return runOffCount
  }

  /**
   * Sets each row's cost: its squared distance to the nearest anchor (1 if there is none), times its weight if
   * `isWeighted`. Where anchors were only added, it measures those alone.
   */
  async measure(anchors: Float32Array, isWeighted: boolean): Promise<void> {
    const known = this.measured?.isWeighted === isWeighted ? this.measured.anchors : undefined
    const knownLength = known && startsWith(anchors, known) ? known.length : -1
    if (knownLength === anchors.length) return
    this.measured = undefined
    await this.setCosts(anchors.subarray(Math.max(0, knownLength)), isWeighted, knownLength > 0)
    this.measured = {anchors: anchors.slice(), isWeighted}
  }
}

export const searchKernels = <AnyChunk>(searchOf: (chunk: AnyChunk, space: Space) => Search): Kernel<AnyChunk>[] => [
  passKernel(searchPass, (chunk, {space, anchors}) => searchOf(chunk, space).assign(anchors)),
  mapKernel(nearestMap, async (chunk, {space, anchors, withDistances}, block) => {
    const search = searchOf(chunk, space)
    if (withDistances) await search.measure(anchors, false)
    const [distances] = withDistances ? await search.costs([block]) : []
    await search.assign(anchors)
    return {indices: await search.assignments(block), distances}
  }),
]
