import {InlineChunk} from '../cpu/backend.ts'
import type {CpuChunk} from '../cpu/chunk.ts'
import type {KernelTable} from '../kernel-table.ts'
import type {GpuJs} from './gpujs.ts'

/** Rows in WebAssembly memory, so that the CPU's kernels make the exact sums, with GPU.js at hand for the heavy work. */
export class GpuJsChunk extends InlineChunk {
  readonly gpuJs: GpuJs

  constructor(gpuJs: GpuJs, width: number, rowCapacity: number, kernels: KernelTable<GpuJsChunk>) {
    super(width, rowCapacity, kernels as KernelTable<CpuChunk>)
    this.gpuJs = gpuJs
  }

  protected override sibling(width: number): GpuJsChunk {
    return new GpuJsChunk(this.gpuJs, width, this.rowCount, this.kernels as KernelTable<GpuJsChunk>)
  }
}
