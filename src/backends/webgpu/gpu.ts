import {loadDawn} from './dawn.ts'
import {GpumineError, messageOf} from '../../core/errors.ts'
import type {FoundAdapter} from './adapter.ts'
import {type Bindable, Bindings, type BoundKernel} from './bindings.ts'
import {BRIEF_PAUSE_MS, paced} from './pacing.ts'
import {type Constants, specialize} from './wgsl.ts'

/** The values of GPUBufferUsage and GPUMapMode, which Dawn does not make global. */
export const USAGE = {
  mapRead: 1,
  mapWrite: 2,
  copyFrom: 4,
  copyTo: 8,
  uniform: 64,
  storage: 128,
  indirect: 256,
  query: 512,
}
const ANY_USE = USAGE.copyFrom | USAGE.copyTo | USAGE.uniform | USAGE.storage | USAGE.indirect

const FEATURES = ['shader-f16', 'subgroups', 'chromium-experimental-subgroup-matrix', 'timestamp-query']
const LIMITS = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxComputeWorkgroupStorageSize',
  'maxComputeInvocationsPerWorkgroup',
  'maxComputeWorkgroupSizeX',
] as const

/** A shader that does not compile. Lines and columns count from 1 in the source as given. */
export class ShaderError extends Error {
  readonly faults: {line: number; column: number; message: string}[]

  constructor(label: string, source: string, faults: ShaderError['faults']) {
    const lines = source.split('\n')
    const told = faults.map(
      ({line, column, message}) => `${label}:${line}:${column}: ${message}\n${lines[line - 1] ?? ''}`,
    )
    super(told.join('\n'))
    this.faults = faults
  }
}

/** The device is gone, and with it the rows on it. */
const deviceLost = (reason: string): GpumineError =>
  new GpumineError(`The GPU stopped answering${reason && ` (${reason.split('\n')[0].replace(/\.$/, '')})`}.`, {
    code: 'device-lost',
    cure: 'Run again, or pass --backend cpu.',
  })

const outOfMemory = (): GpumineError =>
  new GpumineError('The GPU has too little free memory for this job.', {
    code: 'out-of-memory',
    cure: 'End other programs that use it, make the model smaller, or pass --backend cpu.',
  })

/** Dawn prints an error that no scope catches to stdout, so these two are always open. */
const STANDING_SCOPES = ['validation', 'out-of-memory'] as const

/** By class, since each platform has its own words for a lack of memory. */
export const failureOf = (error: GPUError): Error =>
  error instanceof loadDawn().globals.GPUOutOfMemoryError
    ? outOfMemory()
    : new Error(`WebGPU: ${(error as GPUError).message}`)

/** One open device, with its compiled shaders. */
export class Gpu {
  readonly device: GPUDevice
  readonly adapterInfo: GPUAdapterInfo
  readonly isSoftware: boolean
  readonly maxBindingBytes: number
  /** While this is set, each dispatch adds its time on the device here, by label. It slows the run. */
  profileMs?: Map<string, number>
  private readonly pipelines = new Map<string, Promise<GPUComputePipeline>>()
  private readonly bindings: Bindings
  private readonly spareReadbacks: GPUBuffer[] = []
  private readonly checksIndices: boolean
  private failure?: Error

  static async open(found: FoundAdapter): Promise<Gpu> {
    const {adapter} = found
    const device = await adapter.requestDevice({
      requiredFeatures: FEATURES.filter((feature) => adapter.features.has(feature)) as GPUFeatureName[],
      requiredLimits: Object.fromEntries(LIMITS.map((name) => [name, adapter.limits[name]])),
    })
    return new Gpu(device, found)
  }

  private constructor(device: GPUDevice, {adapter, isSoftware, checksIndices}: FoundAdapter) {
    this.device = device
    this.bindings = new Bindings(device)
    this.adapterInfo = adapter.info
    this.checksIndices = checksIndices
    this.isSoftware = isSoftware
    // Byte offsets inside a shader stay below 2^31.
    this.maxBindingBytes = Math.min(device.limits.maxStorageBufferBindingSize, device.limits.maxBufferSize, 2 ** 31 - 4)
    void device.lost.then(({message}) => {
      // Dawn gives the device up when it lacks memory for a need of its own.
      this.failure ??= message.includes('OUT_OF_DEVICE_MEMORY') ? outOfMemory() : deviceLost(message)
    })
    for (const filter of STANDING_SCOPES) device.pushErrorScope(filter)
  }

  /** Call it before compiling WGSL that a user wrote. The fleet answers the refusal with a device that has the checks. */
  requireIndexChecks(): void {
    if (!this.checksIndices) throw new GpumineError('This device does not check indices.', {code: 'unchecked-device'})
  }

  /** Throws the first thing that has gone wrong on the device so far. Dawn throws nothing by itself. */
  async check(): Promise<void> {
    // Innermost first: a buffer without memory makes every use of it invalid too.
    const errors = STANDING_SCOPES.map(() => this.device.popErrorScope())
    for (const filter of STANDING_SCOPES) this.device.pushErrorScope(filter)
    for (const error of await Promise.all(errors)) if (error) this.failure ??= failureOf(error)
    if (this.failure) throw this.failure
  }

  /** Destroys buffers, and waits until their memory and that of any destroyed before can be had again. */
  async free(buffers: GPUBuffer[]): Promise<void> {
    for (const buffer of buffers) buffer.destroy()
    this.device.queue.submit([])
    await paced(this.device.queue.onSubmittedWorkDone(), BRIEF_PAUSE_MS).catch(() => {})
  }

  /** A zeroed buffer for any use in a shader. The caller destroys it. */
  createBuffer(label: string, bytes: number): GPUBuffer {
    return this.device.createBuffer({label, size: Math.max(16, Math.ceil(bytes / 16) * 16), usage: ANY_USE})
  }

  /** Takes effect before the next submission, not between its commands. */
  write(buffer: GPUBuffer, data: ArrayBufferView, byteOffset = 0): void {
    if (data.buffer instanceof SharedArrayBuffer) throw new Error('Dawn crashes on shared memory.')
    if (data.byteLength > 0)
      this.device.queue.writeBuffer(buffer, byteOffset, data.buffer, data.byteOffset, data.byteLength)
  }

  /** Compiles a shader with one entry point, once for each source text. */
  pipeline(label: string, source: string): Promise<GPUComputePipeline> {
    const pipeline = this.pipelines.get(source) ?? this.compile(label, source)
    this.pipelines.set(source, pipeline)
    return pipeline
  }

  /**
   * `pipeline` for `specialize`d sources, which `label` and the constants must tell apart. Expanding them again would take
   * longer than a pass over a million rows. A shader that is compiled ahead reports its failure when it is used.
   */
  specialized(label: string, constants: Constants, ...sources: string[]): Promise<GPUComputePipeline> {
    const key = label + JSON.stringify(constants)
    const pipeline = this.pipelines.get(key) ?? this.pipeline(label, specialize(constants, ...sources))
    pipeline.catch(() => {})
    this.pipelines.set(key, pipeline)
    return pipeline
  }

  /** Binds buffers to group 0 by position. Give undefined for one that this specialisation never uses. */
  bind(pipeline: GPUComputePipeline, buffers: Bindable[]): BoundKernel {
    return this.bindings.of(pipeline, buffers)
  }

  /** Submits the commands, and resolves once they are known to be valid. */
  async submit(encoder: GPUCommandEncoder): Promise<void> {
    this.device.queue.submit([encoder.finish()])
    await this.check()
  }

  async map(buffer: GPUBuffer, mode: number, bytes?: number): Promise<void> {
    try {
      await buffer.mapAsync(mode, 0, bytes)
    } catch (error) {
      await this.check()
      throw deviceLost(messageOf(error))
    }
  }

  /** Lends a buffer that the host can read. */
  async withReadback<Result>(bytes: number, use: (buffer: GPUBuffer) => Promise<Result>): Promise<Result> {
    const size = 2 ** Math.max(12, Math.ceil(Math.log2(bytes)))
    const index = this.spareReadbacks.findIndex((spare) => spare.size === size)
    const buffer =
      index >= 0
        ? this.spareReadbacks.splice(index, 1)[0]
        : this.device.createBuffer({label: 'readback', size, usage: USAGE.mapRead | USAGE.copyTo})
    const result = await use(buffer)
    if (this.spareReadbacks.push(buffer) > 8) this.spareReadbacks.shift()?.destroy()
    return result
  }

  close(): void {
    this.device.destroy()
  }

  private async compile(label: string, source: string): Promise<GPUComputePipeline> {
    this.device.pushErrorScope('validation')
    const module = this.device.createShaderModule({label, code: source})
    if (await this.device.popErrorScope()) {
      const errors = (await module.getCompilationInfo()).messages.filter(({type}) => type === 'error')
      const faults = errors.map(({lineNum, linePos, message}) => ({line: lineNum, column: linePos, message}))
      throw new ShaderError(label, source, faults)
    }
    return paced(this.device.createComputePipelineAsync({label, layout: 'auto', compute: {module}}), BRIEF_PAUSE_MS)
  }
}
