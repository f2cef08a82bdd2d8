import {kmeansKernels} from '../../kmeans-kernels.ts'
import type {CpuChunk} from '../chunk.ts'
import {CpuEngine} from './engine.ts'

export const kernels = kmeansKernels<CpuChunk>((chunk, space) => new CpuEngine(chunk, space))
