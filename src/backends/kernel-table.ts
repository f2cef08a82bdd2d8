import type {Kernel} from '../core/backend.ts'

/** A later kernel replaces an earlier one of its name. */
export type KernelLoader<AnyChunk> = () => Promise<{kernels: Kernel<AnyChunk>[]}>

/** One backend's kernels. Each family, such as `kmeans`, is loaded when a job first asks for it. */
export class KernelTable<AnyChunk> {
  private readonly loaderOf: (family: string) => KernelLoader<AnyChunk> | undefined
  private readonly found = new Map<string, Kernel<AnyChunk>>()

  constructor(loaderOf: (family: string) => KernelLoader<AnyChunk> | undefined) {
    this.loaderOf = loaderOf
  }

  async find(name: string): Promise<Kernel<AnyChunk>> {
    if (!this.found.has(name)) {
      const family = await this.loaderOf(name.split('.')[0])?.()
      for (const kernel of family?.kernels ?? []) this.found.set(kernel.name, kernel)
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
