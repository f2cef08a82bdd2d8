import {KernelTable} from '../kernel-table.ts'
import type {GpuChunk} from './chunk.ts'

export const gpuKernels = new KernelTable<GpuChunk>({
  custom: () => import('../../primitives/sweep/webgpu/kernels.ts'),
  kmeans: () => import('../../algorithms/kmeans/webgpu/kernels.ts'),
  bayes: () => import('../../algorithms/bayes/webgpu/kernels.ts'),
  genetic: () => import('../../algorithms/genetic/webgpu/kernels.ts'),
})
