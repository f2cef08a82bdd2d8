import type {KernelSources} from '../backends/kernel-sources.ts'
import {TEXT_KERNELS} from './texts/kernel-sources.ts'

export const PRIMITIVE_KERNELS: KernelSources = {
  ...TEXT_KERNELS,
  pca: {cpu: () => import('./pca/cpu.ts'), webgpu: () => import('./pca/webgpu.ts')},
  sweep: {cpu: () => import('./sweep/cpu/kernels.ts'), webgpu: () => import('./sweep/webgpu/kernels.ts')},
}
