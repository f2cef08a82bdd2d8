import {BroadcastSender, type Packed} from '../../core/broadcast.ts'
import {type Change, isRecord} from '../../core/changes.ts'
import type {BlockRows} from '../../core/table.ts'
import {ThreadPool} from '../../core/thread-pool.ts'
import type {ChunkHandle} from '../chunk.ts'

type ChunkCall =
  | {verb: 'load'; blocks: BlockRows[]}
  | {verb: 'run'; name: string; parameters: Packed; blockId?: number}
  | {verb: 'empty'}
  | {verb: 'close'}

export interface ChunkTask {
  chunk: {chunkId: number; width: number; rowCapacity: number}
  call: ChunkCall
}

const MIN_SHARED_BYTES = 2 ** 16

function inSharedMemory(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(inSharedMemory)
  if (isRecord(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inSharedMemory(item)]))
  if (!ArrayBuffer.isView(value)) return value
  // Posting a view would copy all of its buffer.
  if (value.byteLength < MIN_SHARED_BYTES) return (value as Uint8Array).slice()
  const memory = new SharedArrayBuffer(value.byteLength)
  new Uint8Array(memory).set(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))
  return new (value.constructor as new (buffer: SharedArrayBuffer) => ArrayBufferView)(memory)
}

const sharedChanges = new WeakMap<Change, Change>()

/** A broadcast's large arrays are copied once, however many threads read them. */
function shareChange(change: Change): Change {
  const shared = sharedChanges.get(change) ?? (inSharedMemory(change) as Change)
  sharedChanges.set(change, shared)
  return shared
}

/** A compute thread, seen from the thread that started it. It is a pool of one, because its chunks stay with it. */
export class ComputeThread {
  private readonly thread = new ThreadPool<ChunkTask, unknown>('cpu-thread.js', 1, undefined, {})
  private readonly broadcasts = new BroadcastSender(shareChange)
  private chunkCount = 0

  openChunk(width: number, rowCapacity: number): ChunkHandle {
    const chunk = {chunkId: this.chunkCount++, width, rowCapacity}
    const ask = (call: ChunkCall, transfer?: ArrayBuffer[]): Promise<unknown> =>
      this.thread.run({chunk, call}, transfer)
    return {
      load: async (arriving) => {
        const blocks = arriving.map(({id, rowCount, cells, inFile, dictionaries, passages}) => ({
          id,
          rowCount,
          cells,
          inFile,
          dictionaries,
          passages,
        }))
        const buffers = blocks.flatMap(
          ({cells, passages}) => [cells.buffer, passages?.bytes.buffer ?? []].flat() as ArrayBuffer[],
        )
        await ask({verb: 'load', blocks}, buffers)
      },
      run: (name, parameters, blockId) =>
        ask({verb: 'run', name, parameters: this.broadcasts.pack(parameters), blockId}),
      empty: async () => {
        await ask({verb: 'empty'})
      },
      // A thread that has ended holds nothing.
      close: async () => {
        await ask({verb: 'close'}).catch(() => {})
      },
    }
  }

  close(): Promise<void> {
    return this.thread.close()
  }
}
