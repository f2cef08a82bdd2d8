import type {KernelSources} from '../../backends/kernel-sources.ts'

export const MOMENT_KERNELS: KernelSources = {
  moments: {cpu: () => import('./cpu.ts'), webgpu: () => import('./webgpu.ts')},
}
