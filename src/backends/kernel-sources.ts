import type {CpuChunk} from './cpu/chunk.ts'
import type {GpuJsChunk} from './gpujs/chunk.ts'
import {type KernelLoader, KernelTable} from './kernel-table.ts'
import type {GpuChunk} from './webgpu/chunk.ts'

interface Loaders {
  cpu: KernelLoader<CpuChunk>
  webgpu: KernelLoader<GpuChunk>
  /** Without it, `gpujs` runs the CPU's kernels. */
  gpujs?: KernelLoader<GpuJsChunk>
}

/** Where the kernels lie, by the first word of their names. Backends know no algorithm, so they are handed this. */
export type KernelSources = Record<string, Loaders>

export const cpuKernels = (sources: KernelSources): KernelTable<CpuChunk> =>
  new KernelTable((family) => sources[family]?.cpu)

export const webGpuKernels = (sources: KernelSources): KernelTable<GpuChunk> =>
  new KernelTable((family) => sources[family]?.webgpu)

export const gpuJsKernels = (sources: KernelSources): KernelTable<GpuJsChunk> =>
  new KernelTable<GpuJsChunk>((family) => sources[family]?.gpujs ?? sources[family]?.cpu)
