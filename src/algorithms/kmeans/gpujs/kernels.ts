import type {GpuJsChunk} from '../../../backends/gpujs/chunk.ts'
import {gpuJsSearchOf} from '../../../primitives/nearest/gpujs/search.ts'
import {CpuEngine} from '../cpu/engine.ts'
import {kmeansKernels} from '../engine-kernels.ts'

export const kernels = kmeansKernels((chunk: GpuJsChunk, space) => new CpuEngine(gpuJsSearchOf(chunk, space)))
