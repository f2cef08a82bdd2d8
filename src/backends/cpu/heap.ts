import {GpumineError} from '../../core/errors.ts'
import {PAGE_BYTES, wasmModule} from '../../core/wasm.ts'

const MAX_BYTES = 2 ** 32 - PAGE_BYTES
/** A cache line. Every allocation also ends in this much slack, so that a vector load may run past its end. */
const ALIGNMENT = 64

export interface ArrayType<View> {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): View
}

/** One WebAssembly memory, with an allocator and the modules that work in it. */
export class Heap {
  private readonly memory = new WebAssembly.Memory({initial: 1})
  private readonly instances = new Map<string, WebAssembly.Exports>()
  /** By address. The first page is the modules' own. */
  private gaps = [{address: PAGE_BYTES, end: MAX_BYTES}]
  /** Memory above this has never been handed out, so it is zero and takes no room. */
  touchedBytes = PAGE_BYTES

  /** Zeroed bytes, and the way to free them. */
  allocate(bytes: number): {address: number; free: () => void} {
    const size = (Math.ceil(bytes / ALIGNMENT) + 1) * ALIGNMENT
    const gap = this.gaps.find(({address, end}) => end - address > size)
    if (!gap) throw outOfMemory(bytes)
    const {address} = gap
    const end = address + size
    try {
      const missingBytes = end - this.memory.buffer.byteLength
      if (missingBytes > 0) this.memory.grow(Math.ceil(missingBytes / PAGE_BYTES))
    } catch {
      throw outOfMemory(bytes)
    }
    gap.address = end
    this.view(Uint8Array, address, Math.max(0, Math.min(end, this.touchedBytes) - address)).fill(0)
    this.touchedBytes = Math.max(this.touchedBytes, end)
    return {address, free: () => this.free(address, end)}
  }

  view<View>(type: ArrayType<View>, address: number, length: number): View {
    return new type(this.memory.buffer, address, length)
  }

  exportsOf(name: string): WebAssembly.Exports {
    let exports = this.instances.get(name)
    if (!exports) {
      exports = new WebAssembly.Instance(wasmModule(name), {env: {memory: this.memory}}).exports
      this.instances.set(name, exports)
    }
    return exports
  }

  private free(address: number, end: number): void {
    const before = this.gaps.find((gap) => gap.end === address)
    const after = this.gaps.find((gap) => gap.address === end)
    this.gaps = this.gaps.filter((gap) => gap !== before && gap !== after)
    this.gaps.push({address: before?.address ?? address, end: after?.end ?? end})
    this.gaps.sort((left, right) => left.address - right.address)
  }
}

function outOfMemory(bytes: number): GpumineError {
  return new GpumineError(`A thread cannot get ${Math.ceil(bytes / 1e6)} MB more memory.`, {
    code: 'out-of-memory',
    cure: 'Make the model smaller, or use a machine with more memory.',
  })
}
