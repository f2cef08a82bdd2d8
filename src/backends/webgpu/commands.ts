import type {BoundKernel} from './bindings.ts'
import {type Gpu, USAGE} from './gpu.ts'
import {paced} from './pacing.ts'

const MAX_AXIS = 65_535
const MAX_TIMED_DISPATCHES = 2048

/** Folds a workgroup count into two axes. The shader numbers them with `workgroup_number`, and skips the surplus. */
export function foldGrid(workgroupCount: number): [number, number] {
  const height = Math.max(1, Math.ceil(workgroupCount / MAX_AXIS))
  return [Math.ceil(workgroupCount / height), height]
}

/** A copy to the host that starts off this grid is several times slower. */
const aligned = (bytes: number): number => Math.ceil(bytes / 256) * 256

export interface Read {
  buffer: GPUBuffer
  /** Multiples of 4. */
  bytes: number
  offset?: number
  /** Memory to read into, from `intoOffset` on, which spares fresh pages. */
  into?: ArrayBuffer
  intoOffset?: number
  /** Leaves those bytes 0. */
  clears?: boolean
}

/** Work for the device, sent in one submission. */
export class Commands {
  private readonly gpu: Gpu
  private readonly encoder: GPUCommandEncoder
  private pass?: GPUComputePassEncoder
  private readonly timestamps?: GPUQuerySet
  private readonly timedLabels: string[] = []

  constructor(gpu: Gpu) {
    this.gpu = gpu
    this.encoder = gpu.device.createCommandEncoder()
    if (gpu.profileMs) this.timestamps = gpu.device.createQuerySet({type: 'timestamp', count: 2 * MAX_TIMED_DISPATCHES})
  }

  /** A count is folded by `foldGrid`; a pair is taken as it is. */
  dispatch(kernel: BoundKernel, workgroups: number | [number, number]): this {
    const [x, y] = typeof workgroups === 'number' ? foldGrid(workgroups) : workgroups
    if (x * y > 0) this.computing(kernel).dispatchWorkgroups(x, y)
    return this
  }

  clear(buffer: GPUBuffer, offset = 0, bytes?: number): this {
    this.copying().clearBuffer(buffer, offset, bytes ?? buffer.size - offset)
    return this
  }

  copy({buffer, bytes, offset = 0}: Read, target: GPUBuffer, targetOffset = 0): this {
    this.copying().copyBufferToBuffer(buffer, offset, target, targetOffset, bytes)
    return this
  }

  /** Submits, and waits for the bytes asked for. With nothing to read, it does not wait for the device. */
  async finish(...reads: Read[]): Promise<ArrayBuffer[]> {
    if (!this.timestamps || this.timedLabels.length === 0) return this.submitAndRead(reads)
    const bytes = 16 * this.timedLabels.length
    const buffer = this.gpu.device.createBuffer({size: bytes, usage: USAGE.query | USAGE.copyFrom})
    this.copying().resolveQuerySet(this.timestamps, 0, 2 * this.timedLabels.length, buffer, 0)
    const [stamps, ...results] = await this.submitAndRead([{buffer, bytes}, ...reads])
    const nanoseconds = new BigInt64Array(stamps)
    for (const [index, label] of this.timedLabels.entries()) {
      const ms = Number(nanoseconds[2 * index + 1] - nanoseconds[2 * index]) / 1e6
      this.gpu.profileMs?.set(label, (this.gpu.profileMs.get(label) ?? 0) + ms)
    }
    buffer.destroy()
    this.timestamps.destroy()
    return results
  }

  private async submitAndRead(reads: Read[]): Promise<ArrayBuffer[]> {
    const totalBytes = reads.reduce((sum, {bytes}) => sum + aligned(bytes), 0)
    if (totalBytes === 0) {
      await this.gpu.submit(this.copying())
      return reads.map(() => new ArrayBuffer(0))
    }
    return this.gpu.withReadback(totalBytes, async (readback) => {
      let end = 0
      const starts = reads.map((read) => {
        this.copy(read, readback, end)
        if (read.clears) this.clear(read.buffer, read.offset, read.bytes)
        end += aligned(read.bytes)
        return end - aligned(read.bytes)
      })
      await paced(Promise.all([this.gpu.submit(this.copying()), this.gpu.map(readback, USAGE.mapRead, totalBytes)]))
      const mapped = readback.getMappedRange(0, totalBytes)
      const results = reads.map(({bytes, into = new ArrayBuffer(bytes), intoOffset}, index) => {
        new Uint8Array(into).set(new Uint8Array(mapped, starts[index], bytes), intoOffset)
        return into
      })
      readback.unmap()
      return results
    })
  }

  private computing({pipeline, bindings}: BoundKernel): GPUComputePassEncoder {
    if (this.timestamps && this.timedLabels.length < MAX_TIMED_DISPATCHES) {
      const first = 2 * (this.timedLabels.push(pipeline.label) - 1)
      const timestampWrites = {
        querySet: this.timestamps,
        beginningOfPassWriteIndex: first,
        endOfPassWriteIndex: first + 1,
      }
      const encoder = this.copying()
      this.pass = encoder.beginComputePass({timestampWrites})
    }
    this.pass ??= this.encoder.beginComputePass()
    this.pass.setPipeline(pipeline)
    this.pass.setBindGroup(0, bindings)
    return this.pass
  }

  private copying(): GPUCommandEncoder {
    this.pass?.end()
    this.pass = undefined
    return this.encoder
  }
}
