import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import {type Kernel, mapKernel, passKernel} from '../../../core/backend.ts'
import {COUNT_VALUES, SUM_FINE_MOMENTS, SUM_MOMENTS} from '../kernels.ts'
import {scoringKernels} from '../scoring.ts'
import {COUNT_WORDS, countWords} from '../words/tally.ts'
import {cellsOf, CPU_SCORING} from './predict.ts'
import {countValues, sumFineMoments, sumMoments} from './train.ts'

export const kernels: Kernel<CpuChunk>[] = [
  passKernel(SUM_MOMENTS, sumMoments),
  passKernel(SUM_FINE_MOMENTS, sumFineMoments),
  passKernel(COUNT_VALUES, countValues),
  mapKernel(COUNT_WORDS, (chunk: CpuChunk, parameters, block) =>
    countWords(chunk, parameters, block, cellsOf(chunk, block)),
  ),
  ...scoringKernels(CPU_SCORING),
]
