import type {KernelSources} from '../../backends/kernel-sources.ts'

export const TEXT_KERNELS: KernelSources = {
  texts: {cpu: () => import('./kernels.ts'), webgpu: () => import('./kernels.ts')},
}
