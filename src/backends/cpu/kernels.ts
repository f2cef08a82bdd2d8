import {KernelTable} from '../kernel-table.ts'
import type {CpuChunk} from './chunk.ts'

export const cpuKernels = new KernelTable<CpuChunk>({
  custom: () => import('../../primitives/sweep/cpu/kernels.ts'),
  kmeans: () => import('../../algorithms/kmeans/cpu/kernels.ts'),
  bayes: () => import('../../algorithms/bayes/cpu/kernels.ts'),
  genetic: () => import('../../algorithms/genetic/cpu/kernels.ts'),
})
