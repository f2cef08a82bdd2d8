import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import type {BoundKernel} from '../../../backends/webgpu/bindings.ts'
import type {GpuPoints} from '../../nearest/webgpu/points.ts'
import {biasShare} from '../bound.ts'
import {
  type Arrangement,
  type Batch,
  type FilterWidth,
  type Homes,
  MAX_TILE_PAIRS,
  type Round,
  type Start,
  type Strips,
} from '../engine.ts'
import {NONE, type Question} from '../passes.ts'
import {type ListBuffers, scratch} from './buffers.ts'
import {cellsShader, LANES, type SearchShaders, stripsPipeline} from './shaders.ts'

/** Rounding to the nearest f16, with room for the halves that vanish. */
const HALF_ERROR = 1.01 * 2 ** -11
const MAX_CANDIDATES = 2 ** 22
/** Enough to fill a large card. Each takes candidates until none is left. */
const MEASURING_WORKGROUPS = 8192

export interface GpuSearch {
  points: GpuPoints
  shaders: SearchShaders
  question: Question
  identity: string
  rowLists?: ListBuffers
}

interface Begun extends ListBuffers {
  start: Start
  candidateRoom: number
  order: GPUBuffer
  links: GPUBuffer
  candidates: GPUBuffer
  round: GPUBuffer
  tilePairs: GPUBuffer
}

/** Of the rows, or of `queries`. */
export async function homesOf(
  points: GpuPoints,
  anchors: Float32Array,
  count: number,
  queries?: GPUBuffer,
): Promise<Homes> {
  const {chunk, quadCount} = points
  const homes = chunk.buffer('cells', 8 * count)
  const anchorBuffer = chunk.buffer('anchors', anchors)
  const counts = chunk.buffer('counts', Uint32Array.of(count, anchors.length / quadCount / 4))
  const kernel = await points.bind(cellsShader(!queries), [queries ?? anchorBuffer, anchorBuffer, homes, counts])
  const [bytes] = await chunk
    .commands()
    .dispatch(kernel, Math.ceil(count / LANES))
    .finish({buffer: homes, bytes: 8 * count})
  return new Uint32Array(bytes)
}

export class GpuBatch implements Batch {
  private readonly search: GpuSearch
  private readonly chunk: GpuChunk
  private readonly rows: Arrangement
  private readonly held: {order: GPUBuffer; globalRows: GPUBuffer}
  private readonly queries: GPUBuffer
  private readonly queryCount: number
  private begun!: Begun
  private bound?: {key: string; kernels: Promise<BoundKernel[]>}

  constructor(search: GpuSearch, rows: Arrangement, queries: GPUBuffer, queryCount: number) {
    const {chunk} = search.points
    this.search = search
    this.chunk = chunk
    this.rows = rows
    this.queries = queries
    this.queryCount = queryCount
    this.held = chunk.cached('neighbors.rows', search.identity, () => ({
      order: chunk.buffer('order of the rows', rows.order),
      globalRows: chunk.buffer('row numbers', rows.globalRows),
    }))
  }

  homes(anchors: Float32Array): Promise<Homes> {
    return homesOf(this.search.points, anchors, this.queryCount, this.queries)
  }

  begin(start: Start): void {
    const {chunk} = this
    const {order, lists, k} = start
    const buffers = this.search.rowLists ?? {
      rowListCount: 0,
      lists: scratch(chunk, 'lists', lists.byteLength),
      entries: scratch(chunk, 'neighbours', 8 * k * this.queryCount),
    }
    const {rowListCount} = buffers
    chunk.gpu.write(buffers.lists, lists, 16 * rowListCount)
    // At least what one pair of tiles can leave, so that halving a visit always ends.
    const candidateRoom = Math.min(
      MAX_CANDIDATES,
      2 * (order.length * (this.search.shaders.tileSize + k) + rowListCount * k),
    )
    const entryRoom = rowListCount > 0 ? 2 * candidateRoom : candidateRoom
    this.begun = {
      ...buffers,
      start,
      candidateRoom,
      order: scratch(chunk, 'order of the queries', order),
      candidates: scratch(chunk, 'candidates', 8 + 8 * entryRoom),
      links: scratch(chunk, 'links', 4 * (rowListCount + order.length + entryRoom)),
      round: scratch(chunk, 'round', 32),
      tilePairs: scratch(chunk, 'pairs of tiles', 8 * MAX_TILE_PAIRS),
    }
  }

  async visit(strips: Strips, width: FilterWidth, firstOfferedRow: number): Promise<Round | undefined> {
    const {chunk} = this
    const {start, rowListCount, candidateRoom, links, lists, candidates, round} = this.begun
    const listCount = rowListCount + start.order.length
    const [filter, measure, keep] = await this.kernels(width, firstOfferedRow !== NONE)
    const {spelling, pairCount} = await this.send(strips)
    const wantsEarlier = Number(this.search.question.wantsEarlier)
    chunk.gpu.write(
      round,
      Uint32Array.of(
        pairCount,
        rowListCount,
        listCount,
        candidateRoom,
        start.k,
        wantsEarlier,
        start.firstRow,
        firstOfferedRow,
      ),
    )
    const [counts, listBytes] = await chunk
      .commands()
      .clear(candidates, 0, 8)
      .clear(links, 0, 4 * listCount)
      .dispatch(spelling, strips.length / 3)
      .dispatch(filter, pairCount)
      .dispatch(measure, chunk.gpu.isSoftware ? 16 : MEASURING_WORKGROUPS)
      .dispatch(keep, Math.ceil(listCount / LANES))
      .finish({buffer: candidates, bytes: 8}, {buffer: lists, offset: 16 * rowListCount, bytes: start.lists.byteLength})
    const [candidateCount, hasOverflowed] = new Uint32Array(counts)
    return hasOverflowed ? undefined : {candidateCount, lists: new Uint32Array(listBytes)}
  }

  async entries(): Promise<Uint32Array> {
    const {
      entries: buffer,
      start: {k},
      rowListCount,
    } = this.begun
    const [bytes] = await this.chunk
      .commands()
      .finish({buffer, offset: 8 * k * rowListCount, bytes: 8 * k * this.queryCount})
    return new Uint32Array(bytes)
  }

  private async send(strips: Strips): Promise<{spelling: BoundKernel; pairCount: number}> {
    const {chunk} = this
    const stripCount = strips.length / 3
    const words = new Uint32Array(4 * stripCount)
    let pairCount = 0
    for (let strip = 0; strip < stripCount; strip++) {
      for (let word = 0; word < 3; word++) words[4 * strip + word] = strips[3 * strip + word]
      words[4 * strip + 3] = pairCount
      pairCount += strips[3 * strip + 2]
    }
    const buffers = [
      scratch(chunk, 'strips', words),
      this.begun.tilePairs,
      scratch(chunk, 'count of strips', Uint32Array.of(stripCount)),
    ]
    return {spelling: chunk.gpu.bind(await stripsPipeline(chunk.gpu), buffers), pairCount}
  }

  private kernels(width: FilterWidth, offers: boolean): Promise<BoundKernel[]> {
    const key = `${width} ${offers}`
    if (this.bound?.key === key) return this.bound.kernels
    const {shaders} = this.search
    const {links, order, entries} = this.begun
    const kernels = Promise.all([
      this.filter(width, offers),
      this.bind(shaders.measure, [links, this.held.order, order, this.held.globalRows]),
      this.bind(shaders.keep, [links, entries]),
    ])
    this.bound = {key, kernels}
    return kernels
  }

  private bind(shader: SearchShaders['keep'], own: GPUBuffer[]): Promise<BoundKernel> {
    const {lists, candidates, round} = this.begun
    return this.search.points.bind(shader, [this.queries, lists, candidates, round, ...own])
  }

  /** The direct filter also serves where the device has no room for the rows' f16 copy. */
  private async filter(width: FilterWidth, offers: boolean): Promise<BoundKernel> {
    const {shaders} = this.search
    const {tilePairs, order} = this.begun
    const panelCount = shaders.panelCountOf(width)
    const rowCopy = width === 'direct' ? undefined : await this.rowCopy(panelCount)
    if (!rowCopy) return this.bind(shaders.direct, [tilePairs, this.held.order, order])
    return this.bind(shaders.tensor(panelCount, offers), [tilePairs, ...rowCopy, ...(await this.queryCopy(panelCount))])
  }

  private rowCopy(panelCount: number): Promise<GPUBuffer[] | undefined> {
    const {chunk} = this
    const {identity, shaders} = this.search
    const positionCount = this.rows.order.length
    // An entry owns only the buffers that are made before the first await.
    return chunk.cached('neighbors.halves', `${identity} ${panelCount}`, async () => {
      const terms = chunk.buffer('terms of the rows', 8 * positionCount)
      const halves = await chunk.spareBuffer('f16 rows', 2 * positionCount * panelCount * shaders.panelWidth)
      return halves && this.halve(panelCount, true, this.held.order, positionCount, [halves, terms])
    })
  }

  private queryCopy(panelCount: number): Promise<GPUBuffer[]> {
    const {chunk} = this
    const positionCount = this.begun.start.order.length
    const halfBytes = 2 * positionCount * panelCount * this.search.shaders.panelWidth
    const copy = [scratch(chunk, 'f16 queries', halfBytes), scratch(chunk, 'terms of the queries', 8 * positionCount)]
    return this.halve(panelCount, false, this.begun.order, positionCount, copy)
  }

  /** Fills `copy`: the halves and their terms. */
  private async halve(
    panelCount: number,
    ofRows: boolean,
    order: GPUBuffer,
    positionCount: number,
    copy: GPUBuffer[],
  ): Promise<GPUBuffer[]> {
    const {points, shaders, question} = this.search
    const frame = new Float32Array(4 + this.rows.centre.length)
    frame[0] = biasShare(HALF_ERROR, points.featureCount, question.isDot)
    new Uint32Array(frame.buffer)[1] = positionCount
    frame.set(this.rows.centre, 4)
    const buffers = [this.queries, order, scratch(this.chunk, 'frame', frame), ...copy]
    const kernel = await points.bind(shaders.halve(panelCount, ofRows), buffers)
    await this.chunk
      .commands()
      .dispatch(kernel, Math.ceil(positionCount / LANES))
      .finish()
    return copy
  }
}
