import type {KernelSources} from '../../backends/kernel-sources.ts'
import {PRIMITIVE_KERNELS} from '../../primitives/kernel-sources.ts'
import {QUANTILE_KERNELS} from '../../primitives/quantiles/kernel-sources.ts'
import {TEXT_KERNELS} from '../../primitives/texts/kernel-sources.ts'

export const BOOST_KERNELS: KernelSources = {
  ...PRIMITIVE_KERNELS,
  ...QUANTILE_KERNELS,
  ...TEXT_KERNELS,
  boost: {cpu: () => import('./cpu/kernels.ts'), webgpu: () => import('./webgpu/kernels.ts')},
}
