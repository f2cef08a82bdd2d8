import {BroadcastSender, type Packed} from '../../core/broadcast.ts'
import {shareChange} from '../../core/shared-changes.ts'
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
