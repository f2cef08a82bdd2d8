import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import {cpuSearchOf} from '../../../primitives/nearest/cpu/search.ts'
import {kmeansKernels} from '../engine-kernels.ts'
import {CpuEngine} from './engine.ts'

export const kernels = kmeansKernels((chunk: CpuChunk, space) => new CpuEngine(cpuSearchOf(chunk, space)))
