import type {KernelSources} from '../backends/kernel-sources.ts'

export const PRIMITIVE_KERNELS: KernelSources = {
  sweep: {cpu: () => import('./sweep/cpu/kernels.ts'), webgpu: () => import('./sweep/webgpu/kernels.ts')},
}
