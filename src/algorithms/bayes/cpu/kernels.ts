import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import {type Kernel, mapKernel, passKernel} from '../../../core/backend.ts'
import {CLASSIFY, COUNT_VALUES, ESTIMATE_PROBABILITIES, SUM_FINE_MOMENTS, SUM_MOMENTS} from '../kernels.ts'
import {classify, probabilities} from './predict.ts'
import {countValues, sumFineMoments, sumMoments} from './train.ts'

export const kernels: Kernel<CpuChunk>[] = [
  passKernel(SUM_MOMENTS, sumMoments),
  passKernel(SUM_FINE_MOMENTS, sumFineMoments),
  passKernel(COUNT_VALUES, countValues),
  mapKernel(CLASSIFY, classify),
  mapKernel(ESTIMATE_PROBABILITIES, probabilities),
]
