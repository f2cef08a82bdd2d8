import type {KernelSources} from '../../backends/kernel-sources.ts'

export const QUANTILE_KERNELS: KernelSources = {
  quantiles: {cpu: () => import('./cpu.ts'), webgpu: () => import('./webgpu.ts')},
}
