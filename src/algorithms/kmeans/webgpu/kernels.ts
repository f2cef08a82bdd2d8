import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {kmeansKernels} from '../engine-kernels.ts'
import {GpuEngine} from './engine.ts'

export const kernels = kmeansKernels<GpuChunk>((chunk, space) => new GpuEngine(chunk, space))
