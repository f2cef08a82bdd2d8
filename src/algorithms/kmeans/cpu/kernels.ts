import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import {kmeansKernels} from '../engine-kernels.ts'
import {CpuEngine} from './engine.ts'

export const kernels = kmeansKernels<CpuChunk>((chunk, space) => new CpuEngine(chunk, space))
