import type {Kernel} from '../core/backend.ts'

/** A backend's kernels by algorithm. Each algorithm's code is loaded when a job first asks for it. */
export class KernelTable<AnyChunk> {
  private readonly loaders: Record<string, () => Promise<{kernels: Kernel<AnyChunk>[]}>>
  private readonly found = new Map<string, Kernel<AnyChunk>>()

  constructor(loaders: Record<string, () => Promise<{kernels: Kernel<AnyChunk>[]}>>) {
    this.loaders = loaders
  }

  async find(name: string): Promise<Kernel<AnyChunk>> {
    const [algorithm] = name.split('.')
    if (!this.found.has(name) && Object.hasOwn(this.loaders, algorithm)) {
      for (const kernel of (await this.loaders[algorithm]()).kernels) this.found.set(kernel.name, kernel)
    }
    const kernel = this.found.get(name)
    if (!kernel) throw new Error(`This backend has no kernel "${name}".`)
    return kernel
  }

  /** Combines the partials of a pass. Undefined stands for no rows. */
  async combine(name: string, partials: unknown[]): Promise<unknown> {
    const present: unknown[] = partials.filter((partial) => partial !== undefined)
    if (present.length <= 1) return present[0]
    const kernel = await this.find(name)
    if (!('combine' in kernel)) throw new Error(`"${name}" is not a pass.`)
    return present.reduce((left, right) => kernel.combine(left, right))
  }
}
