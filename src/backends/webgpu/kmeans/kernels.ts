import {kmeansKernels} from '../../kmeans-kernels.ts'
import type {GpuChunk} from '../chunk.ts'
import {GpuEngine} from './engine.ts'

export const kernels = kmeansKernels<GpuChunk>((chunk, space) => new GpuEngine(chunk, space))
