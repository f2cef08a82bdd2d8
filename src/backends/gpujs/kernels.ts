import {KernelTable} from '../kernel-table.ts'
import type {GpuJsChunk} from './chunk.ts'

/** A later kernel replaces an earlier one of its name, so an algorithm lists the CPU's and then its own. */
export const gpuJsKernels = new KernelTable<GpuJsChunk>({
  custom: () => import('../../primitives/sweep/cpu/kernels.ts'),
  kmeans: () => import('../../algorithms/kmeans/gpujs/kernels.ts'),
  bayes: () => import('../../algorithms/bayes/gpujs/kernels.ts'),
  genetic: () => import('../../algorithms/genetic/gpujs/kernels.ts'),
})
