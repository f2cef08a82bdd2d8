import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {type Kernel, passKernel} from '../../../core/backend.ts'
import {COUNT_VALUES, SUM_FINE_MOMENTS, SUM_MOMENTS} from '../kernels.ts'
import {scoringKernels} from '../scoring.ts'
import {countValues} from './counts.ts'
import {sumFineMoments, sumMoments} from './moments.ts'
import {GPU_SCORING} from './predict.ts'

export const kernels: Kernel<GpuChunk>[] = [
  passKernel(SUM_MOMENTS, sumMoments),
  passKernel(SUM_FINE_MOMENTS, sumFineMoments),
  passKernel(COUNT_VALUES, countValues),
  ...scoringKernels(GPU_SCORING),
]
