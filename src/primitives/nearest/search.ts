import {type BlockSpan, type Chunk, type Kernel, mapKernel, passKernel} from '../../core/backend.ts'
import {beginAlike} from './drift.ts'
import {type Anchors, type Nearest, nearestMap, searchPass} from './passes.ts'
import type {Space} from './space.ts'

export type Awaitable<Value> = Value | Promise<Value>
export type RowSpan = Pick<BlockSpan, 'start' | 'rowCount'>

export function startsWith(anchors: Anchors, start: Anchors): boolean {
  if (anchors.handle === start.handle) return true
  if (anchors.isOnDevice || start.isOnDevice || start.value.length > anchors.value.length) return false
  const bytesOf = ({buffer, byteOffset}: Float32Array): Uint8Array =>
    new Uint8Array(buffer, byteOffset, start.value.byteLength)
  return beginAlike(anchors.value, start.value) || Buffer.compare(bytesOf(anchors.value), bytesOf(start.value)) === 0
}

/** How a search is to set each row's cost, from its distance to a lone anchor or else to its assigned one. */
export interface Measuring {
  /** Without any, the distance is 1. */
  anchors: Anchors
  lone?: Float32Array
  isWeighted: boolean
  /** A cost that is already lower stays. */
  keepsLower: boolean
}

const WINDOW_ROW_COUNT = 2 ** 18

/** One chunk's rows in one space. Between calls it keeps each row's nearest anchor, and its cost. */
export abstract class Search {
  readonly space: Space
  private assigned?: Anchors
  private window?: RowSpan & Nearest & {anchors: Anchors}
  private measured?: {anchors: Anchors; isWeighted: boolean}

  constructor(space: Space) {
    this.space = space
  }

  /** Sets each row's nearest anchor. `before` are the anchors that the rows are assigned to now. */
  protected abstract find(anchors: Anchors, before?: Anchors): Awaitable<void>
  protected abstract setCosts(measuring: Measuring): Awaitable<void>
  abstract assignments(span: RowSpan): Awaitable<Uint32Array>
  abstract costs(spans: readonly RowSpan[]): Awaitable<Float32Array[]>

  /** Waits for the last search, and counts the rows that a filter left to a run-off. It tells of speed alone. */
  runOffCount(): Awaitable<number> {
    return 0
  }

  async assign(anchors: Anchors): Promise<void> {
    const before = this.assigned
    this.assigned = undefined
    if (anchors.value.length !== before?.value.length || !startsWith(anchors, before)) await this.find(anchors, before)
    this.assigned = anchors
  }

  /** For anchors that are known to equal those of the last search. */
  adopt(anchors: Anchors): void {
    this.assigned = anchors
  }

  /** Sets each row's cost: its squared distance to the nearest anchor (1 if there is none), times its weight if asked. */
  async measure(anchors: Anchors, isWeighted: boolean): Promise<void> {
    const known = this.measured?.isWeighted === isWeighted ? this.measured.anchors : undefined
    const knownLength = known && startsWith(anchors, known) ? known.value.length : -1
    this.measured = undefined
    if (knownLength < anchors.value.length) {
      const added = anchors.value.subarray(Math.max(0, knownLength))
      const lone = added.length === this.space.slots.length ? added : undefined
      if (added.length > 0 && !lone) await this.assign(anchors)
      await this.setCosts({anchors, lone, isWeighted, keepsLower: lone !== undefined && knownLength > 0})
    }
    this.measured = {anchors, isWeighted}
  }

  /** One block's answers. A read from a device takes as long for many blocks as for one, so their neighbours' are kept. */
  async nearest(anchors: Anchors, withDistances: boolean, block: RowSpan, chunkRowCount: number): Promise<Nearest> {
    const end = block.start + block.rowCount
    let {window} = this
    const isCurrent = window?.anchors.handle === anchors.handle && withDistances === (window.distances !== undefined)
    if (!window || !isCurrent || block.start < window.start || end > window.start + window.rowCount) {
      const {start} = block
      const span = {start, rowCount: Math.min(chunkRowCount - start, Math.max(block.rowCount, WINDOW_ROW_COUNT))}
      if (withDistances) await this.measure(anchors, false)
      const [distances] = withDistances ? await this.costs([span]) : []
      await this.assign(anchors)
      window = this.window = {...span, anchors, indices: await this.assignments(span), distances}
    }
    const [from, to] = [block.start - window.start, end - window.start]
    return {indices: window.indices.slice(from, to), distances: window.distances?.slice(from, to)}
  }
}

export const searchKernels = <AnyChunk extends Chunk>(
  searchOf: (chunk: AnyChunk, space: Space) => Search,
): Kernel<AnyChunk>[] => [
  passKernel(searchPass, async (chunk, {space, anchors}) => {
    const search = searchOf(chunk, space)
    await search.assign(anchors)
    return search.runOffCount()
  }),
  mapKernel(nearestMap, (chunk, {space, anchors, withDistances}, block) =>
    searchOf(chunk, space).nearest(anchors, withDistances, block, chunk.rowCount),
  ),
]
