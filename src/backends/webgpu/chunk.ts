import {UserError} from '../../core/errors.ts'
import type {Budget} from '../budget.ts'
import {type ArrivingRows, BaseChunk} from '../chunk.ts'
import type {KernelTable} from '../kernel-table.ts'
import {Commands} from './commands.ts'
import type {Gpu} from './gpu.ts'
import type {Uploader} from './uploader.ts'

/** Row buffers hold a whole number of these, so a workgroup may read past the last row. What it finds there is junk. */
export const ROW_PADDING = 256

export const paddedRowCount = (rowCount: number): number => Math.ceil(rowCount / ROW_PADDING) * ROW_PADDING

export const rowBytesOf = (width: number): number => Math.ceil(width / 4) * 16

export interface GpuContext {
  gpu: Gpu
  uploader: Uploader
  kernels: KernelTable<GpuChunk>
  memory: Budget
}

/** Rows in one storage buffer, laid out as shaders/shared/rows.wgsl says. */
export class GpuChunk extends BaseChunk<GpuChunk> {
  readonly gpu: Gpu
  readonly rows: GPUBuffer
  /** The vec4s of a row. */
  readonly quadCount: number
  private readonly context: GpuContext
  private readonly trips: Promise<void>[] = []
  private readonly ownsRows: boolean
  /** The rows of its one view. They outlast it, since a gigabyte takes many passes' time to get. */
  private viewRows?: GPUBuffer

  /** `rows` are a number of them to make room for, or another chunk's buffer. */
  constructor(context: GpuContext, width: number, rows: number | GPUBuffer) {
    super(width, context.kernels)
    this.context = context
    this.gpu = context.gpu
    this.quadCount = Math.ceil(width / 4)
    this.ownsRows = typeof rows === 'number'
    this.rows =
      typeof rows === 'number' ? this.gpu.createBuffer('rows', paddedRowCount(rows) * rowBytesOf(width)) : rows
  }

  reserveView(width: number, rowCount: number): this {
    const bytes = paddedRowCount(rowCount) * rowBytesOf(width)
    if (bytes <= (this.viewRows?.size ?? 0)) return this
    this.viewRows?.destroy()
    this.viewRows = this.gpu.createBuffer('view', bytes)
    return this
  }

  /** A buffer of so many zero bytes, or with these contents. It lasts for this kernel call, or inside `cached` for that entry. */
  buffer(label: string, contents: number | ArrayBufferView): GPUBuffer {
    const bytes = typeof contents === 'number' ? contents : contents.byteLength
    if (bytes > this.gpu.maxBindingBytes) {
      const megabytes = (count: number): string => `${Math.round(count / 1e6)} MB`
      throw new UserError(
        `This job needs ${megabytes(bytes)} for its ${label}, and the device binds at most ${megabytes(this.gpu.maxBindingBytes)}.`,
        {code: 'too-large', cure: 'Make the model smaller, or pass --backend cpu.'},
      )
    }
    const buffer = this.gpu.createBuffer(label, bytes)
    this.own(() => buffer.destroy())
    if (typeof contents !== 'number') this.gpu.write(buffer, contents)
    return buffer
  }

  /** Whether --gpu-memory leaves room for a copy that only saves time. If so the room is taken, as by `buffer`. */
  reserve(bytes: number): boolean {
    const {memory} = this.context
    if (bytes > this.gpu.maxBindingBytes || !memory.take(bytes)) return false
    this.own(() => memory.give(bytes))
    return true
  }

  /** A buffer for a copy that only saves time, or undefined where --gpu-memory or the device has no room for it. */
  async spareBuffer(label: string, bytes: number): Promise<GPUBuffer | undefined> {
    if (!this.reserve(bytes)) return undefined
    this.gpu.device.pushErrorScope('out-of-memory')
    const buffer = this.buffer(label, bytes)
    return (await this.gpu.device.popErrorScope()) ? undefined : buffer
  }

  /** Fills the start of a buffer with large arrays, one after the other, faster than `gpu.write` does. */
  send(buffer: GPUBuffer, pieces: Iterable<ArrayBufferView>): Promise<void> {
    return this.context.uploader.send(buffer, pieces)
  }

  commands(): Commands {
    return new Commands(this.gpu)
  }

  protected override async store(arrivals: ArrivingRows[]): Promise<void> {
    this.trips.push(...(await this.context.uploader.upload(this.rows, this.width, arrivals)))
  }

  protected override async arrived(): Promise<void> {
    // Even after one fails, the others still write to mapped memory.
    await Promise.allSettled(this.trips)
    await Promise.all(this.trips)
    this.trips.length = 0
  }

  protected sibling(width: number): GpuChunk {
    return new GpuChunk(this.context, width, this.reserveView(width, this.rowCount).viewRows ?? 0)
  }

  protected override destroy(): void {
    if (this.ownsRows) this.rows.destroy()
    this.viewRows?.destroy()
  }
}
