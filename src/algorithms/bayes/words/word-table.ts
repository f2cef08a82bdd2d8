// Counts words by their bytes. A Map would need a string for every word that is read, and holds at most 2^24.
import type {PackedTexts} from '../../../core/table.ts'
import {createTotals, TOTAL_BYTES, TOTAL_WORDS, type Totals} from '../../../primitives/fixed-point.ts'
import {BATCH_BYTES, headBytesOf, LEAST_RECORD_BYTES, type Room, type WordMemory} from './memory.ts'

/** Plain data, so that it can be sent. An entry is a word within a group, such as a class. */
export interface WordCounts extends PackedTexts {
  groups: Uint32Array
  counts: Float64Array
  /** With weights: the sum of the row's weight over every occurrence. */
  weights?: Totals
}

/** A copy of a table, as assembly/words/table.ts lays it out. Its slots count addresses from `firstAddress`. */
export interface WordIndex {
  slots: Int32Array
  records: Int32Array
  firstAddress: number
}

export interface VocabularySize {
  wordCount: number
  byteCount: number
}

/** No word holds one. */
export const NEWLINE = 0x0a

export const startOf = ({ends}: PackedTexts, place: number): number => (place > 0 ? ends[place - 1] : 0)

/** Records never move, so the table grows by segments of about this size. */
const SEGMENT_BYTES = 2 ** 20
/** As in assembly/words/sort.ts. */
const ITEM_BYTES = 16
const SLICE_LENGTH = 2 ** 12

export class WordTable {
  private readonly memory: WordMemory
  private readonly isWeighted: boolean
  private readonly headBytes: number
  private readonly rooms: Record<'slots' | 'sizes' | 'entries' | 'batch', Room>
  private readonly segments: {start: number; end: number; limit: number}[] = []
  /** A power of two. At most half are filled. */
  private slotCount = 0
  /** How many more records are sure to fit the slots. */
  private spareCount = 0

  /** It grows past `expectedCount` as it must. */
  constructor(memory: WordMemory, isWeighted: boolean, expectedCount = 0) {
    this.memory = memory
    this.isWeighted = isWeighted
    this.headBytes = headBytesOf(isWeighted)
    this.rooms = {slots: memory.room(), sizes: memory.room(), entries: memory.room(), batch: memory.room()}
    this.rooms.sizes.fit(8)
    this.makeSlots(expectedCount)
  }

  /** For one entry of each word, all in group 0. */
  static indexOf(memory: WordMemory, entries: WordCounts): WordIndex {
    const table = new WordTable(memory, false, entries.ends.length)
    const segment = table.segmentFor(LEAST_RECORD_BYTES * entries.ends.length + entries.bytes.length)
    table.addEntries(entries)
    return {
      slots: memory.heap.view(Int32Array, table.rooms.slots.address, table.slotCount).slice(),
      records: memory.heap.view(Int32Array, segment.start, (segment.end - segment.start) / 4).slice(),
      firstAddress: segment.start,
    }
  }

  get size(): VocabularySize {
    const [wordCount, byteCount] = this.memory.heap.view(Uint32Array, this.rooms.sizes.address, 2)
    return {wordCount, byteCount}
  }

  readonly addRecords = (start: number, end: number): void => {
    const {slots, sizes} = this.rooms
    const mostCount = Math.ceil((end - start) / LEAST_RECORD_BYTES)
    if (mostCount > this.spareCount) this.makeSlots(mostCount)
    this.spareCount -= mostCount
    const segment = this.segmentFor(end - start)
    const {addRecords} = this.memory.wasm
    segment.end =
      addRecords(start, end, this.headBytes, slots.address, this.slotCount, segment.end, sizes.address) >>> 0
  }

  addEntries({bytes, ends, groups, counts, weights}: WordCounts): void {
    const {wasm} = this.memory
    const {address, arrays} = this.layEntries({wordCount: ends.length, byteCount: bytes.length})
    arrays.bytes.set(bytes)
    arrays.ends.set(ends)
    arrays.groups.set(groups)
    arrays.counts.set(counts)
    if (weights) arrays.weights?.set(weights)
    const batch = this.rooms.batch.fit(BATCH_BYTES + bytes.length)
    for (;;) {
      const end = wasm.putEntries(batch, batch + BATCH_BYTES, this.headBytes, address, ends.length) >>> 0
      if (end === batch) return
      this.addRecords(batch, end)
    }
  }

  /** In the order that they came. */
  entries(): WordCounts {
    const {address, arrays} = this.layEntries(this.size)
    for (const {start, end} of this.segments) this.memory.wasm.takeEntries(start, end, this.headBytes, address)
    const {bytes, ends, groups, counts, weights} = arrays
    return {
      bytes: bytes.slice(),
      ends: ends.slice(),
      groups: groups.slice(),
      counts: counts.slice(),
      weights: weights?.slice(),
    }
  }

  /** By word, as strings sort, and then by group. Nothing can be added afterwards. */
  sortedEntries(): WordCounts {
    const {memory, headBytes} = this
    const {wordCount, byteCount} = this.size
    const items = memory.room().fit(ITEM_BYTES * wordCount)
    this.segments.reduce((item, {start, end}) => memory.wasm.listRecords(start, end, headBytes, item), items)
    // There are two slots for each record, which is the room of half an item.
    memory.wasm.sortItems(items, wordCount, this.rooms.slots.address)
    const all = {
      bytes: new Uint8Array(byteCount),
      ends: new Uint32Array(wordCount),
      groups: new Uint32Array(wordCount),
      counts: new Float64Array(wordCount),
      weights: this.isWeighted ? createTotals(wordCount) : undefined,
    }
    // In slices, since a WebAssembly memory never shrinks. Pages that no word reaches take no room.
    for (let first = 0; first < wordCount; first += SLICE_LENGTH) {
      const length = Math.min(SLICE_LENGTH, wordCount - first)
      const {address, arrays} = this.layEntries({wordCount: length, byteCount})
      memory.wasm.takeListed(items + ITEM_BYTES * first, length, headBytes, address)
      const firstByte = startOf(all, first)
      all.bytes.set(arrays.bytes.subarray(0, arrays.ends[length - 1]), firstByte)
      for (let at = 0; at < length; at++) all.ends[first + at] = firstByte + arrays.ends[at]
      all.groups.set(arrays.groups, first)
      all.counts.set(arrays.counts, first)
      if (arrays.weights) all.weights?.set(arrays.weights, first * TOTAL_WORDS)
    }
    return all
  }

  /** Room for so many entries, and the address of its `Entries` as in assembly/words/entries.ts. */
  private layEntries({wordCount, byteCount}: VocabularySize): {address: number; arrays: WordCounts} {
    const {heap} = this.memory
    const address = this.rooms.entries.fit(32 + (16 + (this.isWeighted ? TOTAL_BYTES : 0)) * wordCount + byteCount)
    const ends = address + 32
    const groups = ends + 4 * wordCount
    const counts = groups + 4 * wordCount
    const weights = counts + 8 * wordCount
    const bytes = weights + (this.isWeighted ? TOTAL_BYTES * wordCount : 0)
    heap.view(Uint32Array, address, 8).set([bytes, ends, groups, counts, weights, 0, 0, 0])
    const arrays = {
      bytes: heap.view(Uint8Array, bytes, byteCount),
      ends: heap.view(Uint32Array, ends, wordCount),
      groups: heap.view(Uint32Array, groups, wordCount),
      counts: heap.view(Float64Array, counts, wordCount),
      weights: this.isWeighted ? heap.view(Uint32Array, weights, TOTAL_WORDS * wordCount) : undefined,
    }
    return {address, arrays}
  }

  private segmentFor(byteCount: number): WordTable['segments'][number] {
    const last = this.segments.at(-1)
    if (last && last.end + byteCount <= last.limit) return last
    const size = Math.max(SEGMENT_BYTES, byteCount)
    const start = this.memory.room().fit(size)
    return this.segments[this.segments.push({start, end: start, limit: start + size}) - 1]
  }

  private makeSlots(moreCount: number): void {
    const {wordCount} = this.size
    const slotCount = 2 ** Math.ceil(Math.log2(2 * (wordCount + moreCount + 1)))
    if (slotCount > this.slotCount) {
      const slots = this.rooms.slots.fit(4 * slotCount)
      for (const {start, end} of this.segments)
        this.memory.wasm.placeRecords(start, end, this.headBytes, slots, slotCount)
      this.slotCount = slotCount
    }
    this.spareCount = this.slotCount / 2 - wordCount
  }
}
