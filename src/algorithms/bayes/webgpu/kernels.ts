import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {type Kernel, mapKernel, passKernel} from '../../../core/backend.ts'
import {
  CLASSIFY,
  COUNT_KEYS,
  COUNT_VALUES,
  ESTIMATE_PROBABILITIES,
  LIST_TEXTS,
  listTexts,
  SUM_FINE_MOMENTS,
  SUM_MOMENTS,
} from '../kernels.ts'
import {countKeys, countValues} from './counts.ts'
import {sumFineMoments, sumMoments} from './moments.ts'
import {classify, probabilities} from './predict.ts'

export const kernels: Kernel<GpuChunk>[] = [
  passKernel(LIST_TEXTS, listTexts),
  passKernel(SUM_MOMENTS, sumMoments),
  passKernel(SUM_FINE_MOMENTS, sumFineMoments),
  passKernel(COUNT_VALUES, countValues),
  passKernel(COUNT_KEYS, countKeys),
  mapKernel(CLASSIFY, classify),
  mapKernel(ESTIMATE_PROBABILITIES, probabilities),
]
