import {fetchCells} from '../../formats/npy/plain-rows.ts'
import {type ArrivingRows, BaseChunk} from '../chunk.ts'
import type {KernelTable} from '../kernel-table.ts'
import {type ArrayType, Heap} from './heap.ts'

// Streaming opens a chunk for every block, and a WebAssembly memory is freed only by the garbage collector.
const spareHeaps: Heap[] = []
const MAX_SPARE_HEAP_BYTES = 64 * 2 ** 20

/**
 * Rows in one thread's WebAssembly memory, as f32[rowCount][width] at address `rows`.
 * Any allocation may move the memory, so make views after the last one.
 */
export class CpuChunk extends BaseChunk<CpuChunk> {
  readonly rows: number
  private readonly heap = spareHeaps.pop() ?? new Heap()
  private readonly freeRows: () => void

  constructor(width: number, rowCapacity: number, kernels: KernelTable<CpuChunk>) {
    super(width, kernels)
    const {address, free} = this.heap.allocate(rowCapacity * width * 4)
    this.rows = address
    this.freeRows = free
  }

  /** The address of zeroed memory that lasts for this kernel call, or inside `cached` for that entry. */
  allocate(bytes: number): number {
    const {address, free} = this.heap.allocate(bytes)
    this.own(free)
    return address
  }

  /** Allocates a copy of `data`. */
  copyIn(data: ArrayBufferView): number {
    const address = this.allocate(data.byteLength)
    this.view(Uint8Array, address, data.byteLength).set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength))
    return address
  }

  /** A window on the memory. `slice` it before returning it from a kernel. */
  view<View>(type: ArrayType<View>, address: number, length: number): View {
    return this.heap.view(type, address, length)
  }

  cells(): Float32Array {
    return this.view(Float32Array, this.rows, this.rowCount * this.width)
  }

  /** The functions of assembly/NAME.ts, working in this chunk's memory. */
  wasm<Exports>(name: string): Exports {
    return this.heap.exportsOf(name) as Exports
  }

  protected override store(arrivals: ArrivingRows[]): void {
    const {width} = this
    for (const {cells, inFile, start, rowCount} of arrivals) {
      const target = this.cells().subarray(start * width, (start + rowCount) * width)
      if (inFile) fetchCells(inFile, width, target)
      else target.set(cells)
    }
  }

  protected override sibling(width: number): CpuChunk {
    return new CpuChunk(width, this.rowCount, this.kernels)
  }

  protected override destroy(): void {
    this.freeRows()
    if (this.heap.touchedBytes <= MAX_SPARE_HEAP_BYTES && spareHeaps.length < 4) spareHeaps.push(this.heap)
  }
}
