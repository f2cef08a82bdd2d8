import type {KernelSources} from '../../backends/kernel-sources.ts'
import {QUANTILE_KERNELS} from '../../primitives/quantiles/kernel-sources.ts'
import {TEXT_KERNELS} from '../../primitives/texts/kernel-sources.ts'

export const BAYES_KERNELS: KernelSources = {
  ...QUANTILE_KERNELS,
  ...TEXT_KERNELS,
  bayes: {
    cpu: () => import('./cpu/kernels.ts'),
    webgpu: () => import('./webgpu/kernels.ts'),
    gpujs: () => import('./gpujs/kernels.ts'),
  },
}
