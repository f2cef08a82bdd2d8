import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import type {Gpu} from '../../../backends/webgpu/gpu.ts'

interface Entry {
  state: unknown
  buffers: GPUBuffer[]
  holderCount: number
}

const entriesByDevice = new WeakMap<Gpu, Map<string, Entry>>()

/**
 * As `chunk.cached`, for state that all of a device's chunks share, so that a large model is held and moved once. It lasts
 * while any of them holds it, as do the buffers that it takes from `buffer`.
 */
export function sharedOnDevice<State>(
  chunk: GpuChunk,
  name: string,
  key: string,
  create: (buffer: (label: string, bytes: number) => GPUBuffer) => State,
): State {
  const {gpu} = chunk
  return chunk.cached(name, key, () => {
    const entries = entriesByDevice.get(gpu) ?? new Map<string, Entry>()
    entriesByDevice.set(gpu, entries)
    const id = `${name} ${key}`
    const entry = entries.get(id) ?? {state: undefined, buffers: [], holderCount: 0}
    entries.set(id, entry)
    entry.holderCount++
    chunk.own(() => {
      if (--entry.holderCount > 0) return
      entries.delete(id)
      for (const buffer of entry.buffers) buffer.destroy()
    })
    entry.state ??= create((label, bytes) => {
      // The chunk knows how to refuse a buffer that is too large.
      const buffer = bytes > gpu.maxBindingBytes ? chunk.buffer(label, bytes) : gpu.createBuffer(label, bytes)
      entry.buffers.push(buffer)
      return buffer
    })
    return entry.state as State
  })
}
