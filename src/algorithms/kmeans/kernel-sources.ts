import type {KernelSources} from '../../backends/kernel-sources.ts'
import {PRIMITIVE_KERNELS} from '../../primitives/kernel-sources.ts'
import {MOMENT_KERNELS} from '../../primitives/moments/kernel-sources.ts'
import {NEAREST_KERNELS} from '../../primitives/nearest/kernel-sources.ts'

export const KMEANS_KERNELS: KernelSources = {
  ...PRIMITIVE_KERNELS,
  ...MOMENT_KERNELS,
  ...NEAREST_KERNELS,
  kmeans: {
    cpu: () => import('./cpu/kernels.ts'),
    webgpu: () => import('./webgpu/kernels.ts'),
    gpujs: () => import('./gpujs/kernels.ts'),
  },
}
