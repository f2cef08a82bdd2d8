import {KernelTable} from '../kernel-table.ts'
import type {CpuChunk} from './chunk.ts'

export const cpuKernels = new KernelTable<CpuChunk>({
  genetic: () => import('./genetic/kernels.ts'),
})
