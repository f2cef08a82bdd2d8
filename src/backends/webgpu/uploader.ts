import grid from '../../../shaders/shared/grid.wgsl'
import tileRows from '../../../shaders/shared/tile-rows.wgsl'
import type {ArrivingRows} from '../chunk.ts'
import {Commands} from './commands.ts'
import {type Gpu, USAGE} from './gpu.ts'
import {specialize} from './wgsl.ts'

const RING_LENGTH = 4

/** Sends row-major rows through a ring of mapped buffers, several times faster than writeBuffer, and tiles them there. */
export class Uploader {
  private readonly gpu: Gpu
  private readonly stagingBytes: number
  private readonly landing: GPUBuffer
  private readonly parameters: GPUBuffer
  private readonly pipeline: Promise<GPUComputePipeline>
  /** Each resolves when its buffer is mapped again. */
  private readonly ring: Promise<GPUBuffer>[] = []
  private turn = 0

  constructor(gpu: Gpu, stagingBytes: number) {
    this.gpu = gpu
    this.stagingBytes = stagingBytes
    this.landing = gpu.createBuffer('landing', stagingBytes)
    this.parameters = gpu.createBuffer('tile-rows parameters', 16)
    this.pipeline = gpu.pipeline('tile-rows', specialize({}, grid, tileRows))
  }

  async upload(rows: GPUBuffer, width: number, arrivals: ArrivingRows[]): Promise<void> {
    const kernel = this.gpu.bind(await this.pipeline, [this.parameters, this.landing, rows])
    const last = arrivals[arrivals.length - 1]
    const end = last.start + last.rowCount
    const rowsPerTrip = Math.floor(this.stagingBytes / (4 * width))
    const submissions: Promise<unknown>[] = []
    for (let first = arrivals[0].start; first < end; first += rowsPerTrip) {
      const rowCount = Math.min(rowsPerTrip, end - first)
      const bytes = rowCount * width * 4
      await this.withStaging((staging) => {
        const target = new Float32Array(staging.getMappedRange(0, bytes))
        for (const {cells, start, rowCount: length} of arrivals) {
          const [from, to] = [Math.max(first, start), Math.min(first + rowCount, start + length)]
          if (from < to)
            target.set(cells.subarray((from - start) * width, (to - start) * width), (from - first) * width)
        }
        staging.unmap()
        this.gpu.write(this.parameters, Uint32Array.of(first, rowCount, width))
        const invocationCount = Math.ceil(rowCount / 32) * 32 * Math.ceil(width / 4)
        const commands = new Commands(this.gpu).copy({buffer: staging, bytes}, this.landing)
        const submission = commands.dispatch(kernel, Math.ceil(invocationCount / 256)).finish()
        submission.catch(() => {})
        submissions.push(submission)
      })
    }
    await Promise.all(submissions)
  }

  private withStaging(fillAndSubmit: (staging: GPUBuffer) => void): Promise<unknown> {
    const index = this.turn++ % RING_LENGTH
    const usage = USAGE.mapWrite | USAGE.copyFrom
    const mapped =
      this.ring[index] ??
      Promise.resolve(
        this.gpu.device.createBuffer({label: 'staging', size: this.stagingBytes, usage, mappedAtCreation: true}),
      )
    const submitted = mapped.then((staging) => {
      fillAndSubmit(staging)
      return staging
    })
    this.ring[index] = submitted.then((staging) => this.gpu.map(staging, USAGE.mapWrite).then(() => staging))
    // The next user of this buffer hears of a failure; closing the device needs to tell nobody.
    this.ring[index].catch(() => {})
    return submitted
  }
}
