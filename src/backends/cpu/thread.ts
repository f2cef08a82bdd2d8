import {type PackedError, unpackError} from '../../errors.ts'
import type {BlockRows} from '../../input/types.ts'
import {startThread} from '../../start-thread.ts'
import type {ChunkHandle} from '../chunk.ts'

export type ChunkCall =
  | {verb: 'load'; blocks: BlockRows[]}
  | {verb: 'run'; name: string; parameters: unknown; blockId?: number}
  | {verb: 'empty'}
  | {verb: 'close'}

export interface ThreadRequest {
  id: number
  chunk: {chunkId: number; width: number; rowCapacity: number}
  call: ChunkCall
}

export interface ThreadAnswer {
  id: number
  result?: unknown
  error?: PackedError
}

/** A compute thread, seen from the thread that started it. */
export class ComputeThread {
  private readonly worker = startThread('cpu-thread.js')
  private readonly waiting = new Map<number, {resolve: (result: unknown) => void; reject: (error: Error) => void}>()
  private nextId = 0
  private failure?: Error

  constructor() {
    this.worker.on('message', ({id, result, error}: ThreadAnswer) => {
      const caller = this.waiting.get(id)
      this.waiting.delete(id)
      if (error) caller?.reject(unpackError(error))
      else caller?.resolve(result)
    })
    this.worker.on('error', (error) => this.fail(error))
    this.worker.on('exit', () => this.fail(new Error('A compute thread ended.')))
  }

  openChunk(width: number, rowCapacity: number): ChunkHandle {
    const chunk = {chunkId: this.nextId++, width, rowCapacity}
    return {
      load: async (arriving) => {
        const blocks = arriving.map(({id, rowCount, cells, dictionaries}) => ({id, rowCount, cells, dictionaries}))
        await this.ask(
          chunk,
          {verb: 'load', blocks},
          blocks.map(({cells}) => cells.buffer as ArrayBuffer),
        )
      },
      run: (name, parameters, blockId) => this.ask(chunk, {verb: 'run', name, parameters, blockId}),
      empty: async () => {
        await this.ask(chunk, {verb: 'empty'})
      },
      // A thread that has ended holds nothing.
      close: async () => {
        await this.ask(chunk, {verb: 'close'}).catch(() => {})
      },
    }
  }

  async close(): Promise<void> {
    await this.worker.terminate()
  }

  private ask(chunk: ThreadRequest['chunk'], call: ChunkCall, transfer: ArrayBuffer[] = []): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure
      const id = this.nextId++
      this.worker.postMessage({id, chunk, call} satisfies ThreadRequest, transfer)
      this.waiting.set(id, {resolve, reject})
    })
  }

  private fail(error: Error): void {
    this.failure ??= error
    for (const {reject} of this.waiting.values()) reject(this.failure)
    this.waiting.clear()
  }
}
