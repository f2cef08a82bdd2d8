import type {KernelSources} from '../../backends/kernel-sources.ts'

export const SEARCH_KERNELS: KernelSources = {
  neighbors: {cpu: () => import('./cpu/engine.ts'), webgpu: () => import('./webgpu/engine.ts')},
}
