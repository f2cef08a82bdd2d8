import type {BlockSpan, Kernel} from '../core/backend.ts'
import type {View, ViewedParameters} from '../core/pass.ts'

interface Viewed {
  run(name: string, parameters: unknown, blockId?: number): Promise<unknown>
}

/** One backend's implementation of a view. */
export interface ViewKernel<AnyChunk> {
  name: string
  open(chunk: AnyChunk, parameters: unknown): Viewed | Promise<Viewed>
}

export const viewKernel = <AnyChunk, Parameters>(
  {name}: View<Parameters>,
  open: (chunk: AnyChunk, parameters: Parameters) => Viewed | Promise<Viewed>,
): ViewKernel<AnyChunk> => ({name, open})

/** A later kernel replaces an earlier one of its name. */
export type KernelLoader<AnyChunk> = () => Promise<{kernels: Kernel<AnyChunk>[]; views?: ViewKernel<AnyChunk>[]}>

function through<AnyChunk>(viewKernel: ViewKernel<AnyChunk>, kernel: Kernel<AnyChunk>): Kernel<AnyChunk> {
  const name = `${viewKernel.name}/${kernel.name}`
  const run = async (chunk: AnyChunk, {view, parameters}: ViewedParameters, block?: BlockSpan): Promise<unknown> =>
    (await viewKernel.open(chunk, view)).run(kernel.name, parameters, block?.id)
  return 'pass' in kernel ? {...kernel, name, pass: run} : {name, map: run}
}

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
      const view = family?.views?.find((known) => name.startsWith(`${known.name}/`))
      if (view) this.found.set(name, through(view, await this.find(name.slice(view.name.length + 1))))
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
