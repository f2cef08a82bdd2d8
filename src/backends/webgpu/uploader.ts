import grid from '../../../shaders/shared/grid.wgsl'
import divide from '../../../shaders/shared/tile-rows-divide.wgsl'
import tileRows from '../../../shaders/shared/tile-rows.wgsl'
import type {RowsInFile} from '../../core/table.ts'
import {awaitedLater} from '../../core/waiting.ts'
import {fetchItems} from '../../formats/npy/plain-rows.ts'
import type {ArrivingRows} from '../chunk.ts'
import {Commands} from './commands.ts'
import {type Gpu, USAGE} from './gpu.ts'

const RING_LENGTH = 4
/** Several reads must be under way to keep up with the bus. A trip holds a whole block. */
const FILE_RING_LENGTH = 12
const FILE_TRIP_BYTES = 5 << 20

/** Mapped buffers, lent in turn. They are made as they are first needed. */
class StagingRing {
  readonly bytes: number
  private readonly gpu: Gpu
  private readonly length: number
  /** Each resolves when its buffer is mapped again. */
  private readonly ring: Promise<GPUBuffer>[] = []
  private turn = 0

  constructor(gpu: Gpu, length: number, bytes: number) {
    this.gpu = gpu
    this.length = length
    this.bytes = bytes
  }

  /** Resolves once `use` has its buffer, which it must unmap. `done` is what `use` returned. */
  async lend(use: (staging: GPUBuffer) => Promise<void>): Promise<{done: Promise<void>}> {
    const index = this.turn++ % this.length
    const descriptor = {label: 'staging', size: this.bytes, usage: USAGE.mapWrite | USAGE.copyFrom}
    const mapped =
      this.ring[index] ?? Promise.resolve(this.gpu.device.createBuffer({...descriptor, mappedAtCreation: true}))
    const done = awaitedLater(mapped.then(use))
    // The next user of this buffer hears of a failure to map; closing the device needs to tell nobody.
    this.ring[index] = awaitedLater(
      Promise.allSettled([done]).then(async () => {
        const staging = await mapped
        await this.gpu.map(staging, USAGE.mapWrite)
        return staging
      }),
    )
    await mapped
    return {done}
  }
}

/** Where a trip's rows go, and where its lengths and offsets lie among its words. */
interface Trip {
  first: number
  rowCount: number
  width: number
  bytes: number
  isHalf?: boolean
  lengthsAt?: number
  offsetsAt?: number
}

/** Sends row-major rows through mapped buffers, several times faster than writeBuffer, and tiles them on the device. */
export class Uploader {
  private readonly gpu: Gpu
  private readonly landing: GPUBuffer
  private readonly parameters: GPUBuffer
  private readonly pipeline: Promise<GPUComputePipeline>
  private readonly cellRing: StagingRing
  private readonly fileRing: StagingRing

  constructor(gpu: Gpu, stagingBytes: number) {
    this.gpu = gpu
    this.landing = gpu.createBuffer('landing', stagingBytes)
    this.parameters = gpu.createBuffer('tile-rows parameters', 32)
    this.cellRing = new StagingRing(gpu, RING_LENGTH, stagingBytes)
    this.fileRing = new StagingRing(gpu, FILE_RING_LENGTH, Math.min(stagingBytes, FILE_TRIP_BYTES))
    this.pipeline = gpu.specialized('tile-rows', {}, grid, divide, tileRows)
  }

  /**
   * Resolves once the arrivals' cells have been copied, and the reads of those in files have begun. The rows are in
   * place when all the promises that it gives have resolved.
   */
  async upload(rows: GPUBuffer, width: number, arrivals: ArrivingRows[]): Promise<Promise<void>[]> {
    const trips: Promise<void>[] = []
    for (let index = 0; index < arrivals.length; ) {
      const {inFile} = arrivals[index]
      let end = index + 1
      while (!inFile && end < arrivals.length && !arrivals[end].inFile) end++
      if (inFile) trips.push(...(await this.sendFromFile(rows, width, arrivals[index], inFile)))
      else await this.sendCells(rows, width, arrivals.slice(index, end))
      index = end
    }
    return trips
  }

  /** Resolves once the copies are submitted. A piece has been copied before the next is taken. */
  async send(target: GPUBuffer, pieces: Iterable<ArrayBufferView>): Promise<void> {
    const trips: Promise<void>[] = []
    let end = 0
    for (const {buffer, byteOffset, byteLength} of pieces) {
      for (let from = 0; from < byteLength; from += this.fileRing.bytes) {
        const [start, bytes] = [end, Math.min(this.fileRing.bytes, byteLength - from)]
        end += bytes
        const {done} = await this.fileRing.lend(async (staging) => {
          new Uint8Array(staging.getMappedRange(0, bytes)).set(new Uint8Array(buffer, byteOffset + from, bytes))
          staging.unmap()
          await new Commands(this.gpu).copy({buffer: staging, bytes}, target, start).finish()
        })
        trips.push(done)
      }
    }
    await Promise.all(trips)
  }

  private async sendCells(rows: GPUBuffer, width: number, arrivals: ArrivingRows[]): Promise<void> {
    const pipeline = await this.pipeline
    const last = arrivals[arrivals.length - 1]
    const end = last.start + last.rowCount
    const rowsPerTrip = Math.floor(this.cellRing.bytes / (4 * width))
    const trips: Promise<void>[] = []
    for (let first = arrivals[0].start; first < end; first += rowsPerTrip) {
      const rowCount = Math.min(rowsPerTrip, end - first)
      const bytes = rowCount * width * 4
      const {done} = await this.cellRing.lend((staging) => {
        const target = new Float32Array(staging.getMappedRange(0, bytes))
        for (const {cells, start, rowCount: length} of arrivals) {
          const [from, to] = [Math.max(first, start), Math.min(first + rowCount, start + length)]
          if (from < to)
            target.set(cells.subarray((from - start) * width, (to - start) * width), (from - first) * width)
        }
        staging.unmap()
        return this.tile(pipeline, staging, rows, {first, rowCount, width, bytes})
      })
      trips.push(done)
    }
    await Promise.all(trips)
  }

  private async sendFromFile(
    rows: GPUBuffer,
    width: number,
    span: ArrivingRows,
    inFile: RowsInFile,
  ): Promise<Promise<void>[]> {
    const {isHalf, lengths, offsets} = inFile
    const rowBytes = width * (isHalf ? 2 : 4)
    const rowsPerTrip = Math.floor((this.fileRing.bytes - 8 - 4 * width) / (rowBytes + (lengths ? 8 : 0)))
    const trips: Promise<void>[] = []
    for (let row = 0; row < span.rowCount; row += rowsPerTrip) {
      const rowCount = Math.min(rowsPerTrip, span.rowCount - row)
      const lengthsAt = 2 * Math.ceil((rowCount * rowBytes) / 8)
      const offsetsAt = lengthsAt + (lengths ? 2 * rowCount : 0)
      const bytes = 4 * (offsetsAt + (offsets?.length ?? 0))
      const {done} = await this.fileRing.lend(async (staging) => {
        const target = staging.getMappedRange(0, bytes)
        if (lengths) new Float64Array(target, 4 * lengthsAt, rowCount).set(lengths.subarray(row, row + rowCount))
        if (offsets) new Float32Array(target, 4 * offsetsAt).set(offsets)
        await fetchItems(inFile, new Uint8Array(target, 0, rowCount * rowBytes), row * rowBytes).finally(() =>
          staging.unmap(),
        )
        await this.tile(await this.pipeline, staging, rows, {
          first: span.start + row,
          rowCount,
          width,
          bytes,
          isHalf,
          lengthsAt: lengths && lengthsAt,
          offsetsAt: offsets && offsetsAt,
        })
      })
      trips.push(done)
    }
    return trips
  }

  /** Trips share the landing buffer and the parameters, so this submits before it returns. */
  private async tile(pipeline: GPUComputePipeline, staging: GPUBuffer, rows: GPUBuffer, trip: Trip): Promise<void> {
    const {first, rowCount, width, bytes, isHalf = false, lengthsAt = 0, offsetsAt = 0} = trip
    const kernel = this.gpu.bind(pipeline, [this.parameters, this.landing, rows])
    this.gpu.write(this.parameters, Uint32Array.of(first, rowCount, width, Number(isHalf), lengthsAt, offsetsAt))
    const invocationCount = Math.ceil(rowCount / 32) * 32 * Math.ceil(width / 4)
    const commands = new Commands(this.gpu).copy({buffer: staging, bytes}, this.landing)
    await commands.dispatch(kernel, Math.ceil(invocationCount / 256)).finish()
  }
}
