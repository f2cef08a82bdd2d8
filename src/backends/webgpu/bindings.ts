// Making a bind group takes a tenth of a millisecond, and every iteration of a fit asks for the same ones.

/** A pipeline with its buffers. */
export interface BoundKernel {
  pipeline: GPUComputePipeline
  bindings: GPUBindGroup
}

export type Bindable = GPUBuffer | GPUBufferBinding | undefined

const MAX_KEPT_COUNT = 1024

/** One device's latest bind groups. They hold no memory of a buffer that has been destroyed. */
export class Bindings {
  private readonly device: GPUDevice
  private readonly ids = new WeakMap<object, number>()
  private idCount = 0
  /** The oldest first. */
  private readonly kept = new Map<string, BoundKernel>()

  constructor(device: GPUDevice) {
    this.device = device
  }

  of(pipeline: GPUComputePipeline, buffers: Bindable[]): BoundKernel {
    let key = `${this.idOf(pipeline)}`
    for (const part of buffers) {
      if (!part) key += ' '
      else key += 'buffer' in part ? ` ${this.idOf(part.buffer)}+${part.offset}+${part.size}` : ` ${this.idOf(part)}`
    }
    const known = this.kept.get(key)
    if (known) return known
    const entries = buffers.flatMap((buffer, binding) =>
      buffer ? [{binding, resource: 'buffer' in buffer ? buffer : {buffer}}] : [],
    )
    const layout = pipeline.getBindGroupLayout(0)
    const kernel = {pipeline, bindings: this.device.createBindGroup({label: pipeline.label, layout, entries})}
    if (this.kept.set(key, kernel).size > MAX_KEPT_COUNT) this.kept.delete(this.kept.keys().next().value as string)
    return kernel
  }

  private idOf(object: object): number {
    if (!this.ids.has(object)) this.ids.set(object, this.idCount++)
    return this.ids.get(object) as number
  }
}
