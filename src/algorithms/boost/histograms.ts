// The histograms of a tree's open nodes, f64[bin][gradient, hessian], in a memory that WebAssembly can search.
import {Heap} from '../../backends/cpu/heap.ts'

/** Of assembly/boost/splits.ts. */
interface Exports {
  subtract(whole: number, part: number, bytes: number): void
  improves(search: number, sums: number, first: number, end: number): number
}

/** A histogram is named by its address. */
export class Histograms {
  readonly heap = new Heap()
  readonly wasm = this.heap.exportsOf('boost') as unknown as Exports
  readonly length: number
  private readonly spares: number[] = []

  constructor(binCount: number) {
    this.length = 2 * binCount
  }

  /** Copies one of the histograms that lie end to end in `sums`. */
  keep(sums: Float64Array, index: number): number {
    const {length} = this
    const address = this.spares.pop() ?? this.heap.allocate(8 * length).address
    this.sumsOf(address).set(sums.subarray(length * index, length * (index + 1)))
    return address
  }

  /** Valid until the next `keep`. */
  sumsOf(address: number): Float64Array {
    return this.heap.view(Float64Array, address, this.length)
  }

  /** In the place of `whole`. */
  subtract(whole: number, part: number): number {
    this.wasm.subtract(whole, part, 8 * this.length)
    return whole
  }

  release(address: number): void {
    this.spares.push(address)
  }
}
