// The buffers that a chunk's batches take over from one another, because making one takes as long as a small visit.
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import type {Gpu} from '../../../backends/webgpu/gpu.ts'
import {LIST_WORDS, type List, MAX_BATCH_ENTRIES, MAX_BATCH_QUERIES, ROW_LISTS} from '../engine.ts'

/** At least this large. A call that needs more destroys the last one of its label. */
export function scratch(chunk: GpuChunk, label: string, contents: number | ArrayBufferView): GPUBuffer {
  const bytes = typeof contents === 'number' ? contents : contents.byteLength
  const held = (): GPUBuffer => chunk.cached(`neighbors.${label}`, '', () => chunk.buffer(label, bytes))
  if (held().size < bytes) chunk.forget(`neighbors.${label}`)
  if (typeof contents !== 'number') chunk.gpu.write(held(), contents)
  return held()
}

/** The chunks of one device take each batch together, and one copy serves them all. */
const lastSent = new WeakMap<Gpu, {pieces: WeakRef<readonly Float32Array[]>; buffer: Promise<GPUBuffer>}>()

export function sendQueries(chunk: GpuChunk, pieces: readonly Float32Array[]): Promise<GPUBuffer> {
  const {gpu, isStreamed} = chunk
  const sent = lastSent.get(gpu)
  if (sent?.pieces.deref() === pieces) return sent.buffer
  const queries = scratch(
    chunk,
    'queries',
    pieces.reduce((sum, {byteLength}) => sum + byteLength, 0),
  )
  const buffer = chunk.send(queries, pieces).then(() => queries)
  // A streamed chunk gives up its buffers before the others are done.
  if (isStreamed) lastSent.delete(gpu)
  else lastSent.set(gpu, {pieces: new WeakRef(pieces), buffer})
  return buffer
}

/** Lists and their entries. The queries' come after the rows', so that the shaders need no more bindings for both. */
export interface ListBuffers {
  rowListCount: number
  lists: GPUBuffer
  entries: GPUBuffer
}

export async function rowListBuffers(chunk: GpuChunk, start: List, k: number): Promise<ListBuffers | undefined> {
  const rowListCount = start.length / LIST_WORDS
  const [lists, entries] = await Promise.all(
    chunk.cached(ROW_LISTS, '', () => [
      chunk.spareBuffer('lists', 4 * LIST_WORDS * (rowListCount + MAX_BATCH_QUERIES)),
      chunk.spareBuffer('neighbours', 8 * (k * rowListCount + MAX_BATCH_ENTRIES)),
    ]),
  )
  if (!lists || !entries) return undefined
  chunk.gpu.write(lists, start)
  return {rowListCount, lists, entries}
}
