import type {KernelSources} from '../../backends/kernel-sources.ts'

export const NEAREST_KERNELS: KernelSources = {
  nearest: {
    cpu: () => import('./cpu/search.ts'),
    webgpu: () => import('./webgpu/search.ts'),
    gpujs: () => import('./gpujs/search.ts'),
  },
}
