import {KernelTable} from '../kernel-table.ts'
import type {CpuChunk} from './chunk.ts'

export const cpuKernels = new KernelTable<CpuChunk>({
  custom: () => import('./custom.ts'),
  kmeans: () => import('./kmeans/kernels.ts'),
  bayes: () => import('./bayes/kernels.ts'),
  genetic: () => import('./genetic/kernels.ts'),
})
