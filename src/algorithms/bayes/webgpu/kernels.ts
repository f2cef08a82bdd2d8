import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {type Kernel, mapKernel, passKernel} from '../../../core/backend.ts'
import {CLASSIFY, COUNT_VALUES, ESTIMATE_PROBABILITIES, SUM_FINE_MOMENTS, SUM_MOMENTS} from '../kernels.ts'
import {countValues} from './counts.ts'
import {sumFineMoments, sumMoments} from './moments.ts'
import {classify, probabilities} from './predict.ts'

export const kernels: Kernel<GpuChunk>[] = [
  passKernel(SUM_MOMENTS, sumMoments),
  passKernel(SUM_FINE_MOMENTS, sumFineMoments),
  passKernel(COUNT_VALUES, countValues),
  mapKernel(CLASSIFY, classify),
  mapKernel(ESTIMATE_PROBABILITIES, probabilities),
]
