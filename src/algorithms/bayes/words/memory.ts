// The WebAssembly memory in which words are split and counted.
import {Heap} from '../../../backends/cpu/heap.ts'

type Routine =
  | 'splitText'
  | 'putRuns'
  | 'putEntries'
  | 'takeEntries'
  | 'takeListed'
  | 'addRecords'
  | 'placeRecords'
  | 'listRecords'
  | 'sortItems'

/** Records are handled in batches of about this size, which stay in the cache. */
export const BATCH_BYTES = 2 ** 13

/** As in assembly/words/records.ts. */
export const headBytesOf = (isWeighted: boolean): number => (isWeighted ? 32 : 16)
export const LEAST_RECORD_BYTES = 32

/** Takes the records between two addresses. */
export type TakeRecords = (start: number, end: number) => void

/** Memory that is the same for one use after another, unless it must grow. */
export class Room {
  address = 0
  byteCount = -1
  private readonly heap: Heap
  private free?: () => void

  constructor(heap: Heap) {
    this.heap = heap
  }

  /** Returns the address. If the room grows, it is all zeros. */
  fit(byteCount: number): number {
    if (byteCount <= this.byteCount) return this.address
    this.release()
    ;({address: this.address, free: this.free} = this.heap.allocate(byteCount))
    this.byteCount = byteCount
    return this.address
  }

  release(): void {
    this.free?.()
    this.free = undefined
    this.byteCount = -1
  }
}

export class WordMemory {
  readonly heap: Heap
  /** The functions of assembly/words.ts. */
  readonly wasm: Record<Routine, (...numbers: number[]) => number>
  private readonly rooms: Room[] = []

  constructor(heap = new Heap()) {
    this.heap = heap
    this.wasm = heap.exportsOf('words') as WordMemory['wasm']
  }

  room(): Room {
    const room = new Room(this.heap)
    this.rooms.push(room)
    return room
  }

  release(): void {
    for (const room of this.rooms) room.release()
  }
}
