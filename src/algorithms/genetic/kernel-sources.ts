import type {KernelSources} from '../../backends/kernel-sources.ts'

export const GENETIC_KERNELS: KernelSources = {
  genetic: {
    cpu: () => import('./cpu/kernels.ts'),
    webgpu: () => import('./webgpu/kernels.ts'),
    gpujs: () => import('./gpujs/kernels.ts'),
  },
}
