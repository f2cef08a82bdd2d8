import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import type {BoundKernel, Gpu} from '../../../backends/webgpu/gpu.ts'
import type {GpuPoints} from '../../nearest/webgpu/points.ts'
import {biasShare} from '../bound.ts'
import {
  type Arrangement,
  type Batch,
  type FilterWidth,
  type Homes,
  type List,
  MAX_TILE_PAIRS,
  type Round,
} from '../engine.ts'
import type {Question} from '../passes.ts'
import {cellsShader, LANES, type SearchShaders} from './shaders.ts'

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
}

interface Begun {
  positionCount: number
  k: number
  order: GPUBuffer
  links: GPUBuffer
  entries: GPUBuffer
  lists: GPUBuffer
  candidates: GPUBuffer
  round: GPUBuffer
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

/** The chunks of one device take each batch together, and one copy serves them all. */
const lastSent = new WeakMap<Gpu, {pieces: WeakRef<readonly Float32Array[]>; buffer: GPUBuffer}>()

export class GpuBatch implements Batch {
  private readonly search: GpuSearch
  private readonly chunk: GpuChunk
  private readonly rows: Arrangement
  private readonly held: {order: GPUBuffer; globalRows: GPUBuffer}
  private readonly queries: GPUBuffer
  private readonly queryCount: number
  private halved?: {panelCount: number; copy: GPUBuffer[]}
  private begun!: Begun

  constructor(search: GpuSearch, rows: Arrangement, pieces: readonly Float32Array[], queryCount: number) {
    const {chunk, quadCount} = search.points
    this.search = search
    this.chunk = chunk
    this.rows = rows
    this.queryCount = queryCount
    this.held = chunk.cached('neighbors.rows', search.identity, () => ({
      order: chunk.buffer('order of the rows', rows.order),
      globalRows: chunk.buffer('row numbers', rows.globalRows),
    }))
    this.queries = this.sendQueries(pieces, 16 * quadCount * queryCount)
  }

  homes(anchors: Float32Array): Promise<Homes> {
    return homesOf(this.search.points, anchors, this.queryCount, this.queries)
  }

  begin(order: Uint32Array, lists: List, k: number): void {
    const {chunk} = this
    const positionCount = order.length
    // At least what one pair of tiles can leave, so that halving a visit always ends.
    const candidateCount = Math.min(MAX_CANDIDATES, 2 * positionCount * (this.search.shaders.tileSize + k))
    this.begun = {
      positionCount,
      k,
      order: chunk.buffer('order of the queries', order),
      lists: chunk.buffer('lists', lists),
      entries: this.scratch('neighbours', 8 * k * this.queryCount),
      candidates: this.scratch('candidates', 8 + 8 * candidateCount),
      links: this.scratch('links', 4 * (positionCount + candidateCount + 2)),
      round: chunk.buffer('round', 16),
    }
  }

  async visit(tilePairs: Uint32Array, width: FilterWidth): Promise<Round | undefined> {
    const {chunk, held} = this
    const {shaders, question} = this.search
    const {positionCount, k, order, links, entries, lists, candidates, round} = this.begun
    const pairBuffer = this.scratch('pairs of tiles', 8 * MAX_TILE_PAIRS)
    chunk.gpu.write(pairBuffer, tilePairs)
    chunk.gpu.write(round, Uint32Array.of(tilePairs.length / 2, positionCount, k, Number(question.wantsEarlier)))
    const [filter, measure, keep] = await Promise.all([
      this.filter(width, pairBuffer),
      this.bind(shaders.measure, [links, held.order, order, held.globalRows]),
      this.bind(shaders.keep, [links, entries]),
    ])
    const [counts, listBytes] = await chunk
      .commands()
      .clear(candidates, 0, 8)
      .clear(links, 0, 4 * positionCount)
      .dispatch(filter, tilePairs.length / 2)
      .dispatch(measure, chunk.gpu.isSoftware ? 16 : MEASURING_WORKGROUPS)
      .dispatch(keep, Math.ceil(positionCount / LANES))
      .finish({buffer: candidates, bytes: 8}, {buffer: lists, bytes: 16 * positionCount})
    const [candidateCount, hasOverflowed] = new Uint32Array(counts)
    return hasOverflowed ? undefined : {candidateCount, lists: new Uint32Array(listBytes)}
  }

  async entries(): Promise<Uint32Array> {
    const {entries: buffer, k} = this.begun
    const [bytes] = await this.chunk.commands().finish({buffer, bytes: 8 * k * this.queryCount})
    return new Uint32Array(bytes)
  }

  /** Large buffers are slow to make, so each batch takes over the last one's. */
  private scratch(label: string, bytes: number): GPUBuffer {
    return this.chunk.cached(`neighbors.${label}`, String(bytes), () => this.chunk.buffer(label, bytes))
  }

  private sendQueries(pieces: readonly Float32Array[], bytes: number): GPUBuffer {
    const {gpu, isStreamed} = this.chunk
    const sent = lastSent.get(gpu)
    if (sent?.pieces.deref() === pieces) return sent.buffer
    const buffer = this.scratch('queries', bytes)
    let offset = 0
    for (const piece of pieces) {
      gpu.write(buffer, piece, offset)
      offset += piece.byteLength
    }
    // A streamed chunk gives up its buffers before the others are done.
    if (isStreamed) lastSent.delete(gpu)
    else lastSent.set(gpu, {pieces: new WeakRef(pieces), buffer})
    return buffer
  }

  private bind(shader: SearchShaders['keep'], own: GPUBuffer[]): Promise<BoundKernel> {
    const {lists, candidates, round} = this.begun
    return this.search.points.bind(shader, [this.queries, lists, candidates, round, ...own])
  }

  /** The direct filter also serves where the device has no room for the rows' f16 copy. */
  private async filter(width: FilterWidth, tilePairs: GPUBuffer): Promise<BoundKernel> {
    const {shaders} = this.search
    const panelCount = Math.ceil(Number(width) / shaders.panelWidth)
    const rowCopy = width === 'direct' ? undefined : await this.rowCopy(panelCount)
    if (!rowCopy) return this.bind(shaders.direct, [tilePairs, this.held.order, this.begun.order])
    return this.bind(shaders.tensor(panelCount), [tilePairs, ...rowCopy, ...(await this.queryCopy(panelCount))])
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

  private async queryCopy(panelCount: number): Promise<GPUBuffer[]> {
    const {chunk} = this
    const {order, positionCount} = this.begun
    const halfBytes = 2 * positionCount * panelCount * this.search.shaders.panelWidth
    if (this.halved?.panelCount === panelCount) return this.halved.copy
    const copy = [this.scratch('f16 queries', halfBytes), chunk.buffer('terms of the queries', 8 * positionCount)]
    this.halved = {panelCount, copy}
    return this.halve(panelCount, false, order, positionCount, copy)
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
    const buffers = [this.queries, order, this.chunk.buffer('frame', frame), ...copy]
    const kernel = await points.bind(shaders.halve(panelCount, ofRows), buffers)
    await this.chunk
      .commands()
      .dispatch(kernel, Math.ceil(positionCount / LANES))
      .finish()
    return copy
  }
}
