import {KernelTable} from '../kernel-table.ts'
import type {GpuChunk} from './chunk.ts'

export const gpuKernels = new KernelTable<GpuChunk>({
  custom: () => import('./custom.ts'),
  kmeans: () => import('./kmeans/kernels.ts'),
  bayes: () => import('./bayes/kernels.ts'),
  genetic: () => import('./genetic/kernels.ts'),
})
