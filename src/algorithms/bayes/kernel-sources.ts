import type {KernelSources} from '../../backends/kernel-sources.ts'
import {QUANTILE_KERNELS} from '../../primitives/quantiles/kernel-sources.ts'
import {PRIMITIVE_KERNELS} from '../../primitives/kernel-sources.ts'

export const BAYES_KERNELS: KernelSources = {
  ...QUANTILE_KERNELS,
  ...PRIMITIVE_KERNELS,
  bayes: {
    cpu: () => import('./cpu/kernels.ts'),
    webgpu: () => import('./webgpu/kernels.ts'),
    gpujs: () => import('./gpujs/kernels.ts'),
  },
}
