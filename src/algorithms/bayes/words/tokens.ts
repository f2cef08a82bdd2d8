// Splits text into words as scikit-learn's CountVectorizer does by default: runs of two or more letters, digits and
// underscores, in lower case. It works on bytes, and makes a string only of a text that is not ASCII.
import type {PackedTexts} from '../../../core/table.ts'
import {BATCH_BYTES, headBytesOf, type Room, type TakeRecords, type WordMemory} from './memory.ts'
import {startOf} from './word-table.ts'

const BLANK = 0x20
const UNKNOWN = 0
const IN_WORD = 1
const BETWEEN_WORDS = 2
/** By code point, filled as they are met. The pattern would take several times as long as all the rest. */
let kinds: Uint8Array | undefined

function isInWord(point: number): boolean {
  kinds ??= new Uint8Array(0x110000)
  if (kinds[point] === UNKNOWN)
    kinds[point] = /[\p{L}\p{N}_]/u.test(String.fromCodePoint(point)) ? IN_WORD : BETWEEN_WORDS
  return kinds[point] === IN_WORD
}

/** In lower case, with blanks in place of all but the words. As in a category, é is one letter however Unicode spells it. */
function simplified({buffer, byteOffset, length}: Uint8Array): Uint8Array {
  const bytes = Buffer.from(Buffer.from(buffer, byteOffset, length).toString().normalize().toLowerCase())
  for (let at = 0, start = 0, letterCount = 0; at <= bytes.length; ) {
    const first = at++
    let point = first < bytes.length ? bytes[first] : BLANK
    if (point >= 0x80) {
      const size = Math.clz32(~point << 24)
      for (point &= 0x7f >> size; at < first + size; at++) point = (point << 6) | (bytes[at] & 0x3f)
    }
    if (isInWord(point)) letterCount++
    else {
      for (let blank = letterCount > 1 ? first : start; blank < Math.min(at, bytes.length); blank++)
        bytes[blank] = BLANK
      start = at
      letterCount = 0
    }
  }
  return bytes
}

/** Turns texts into batches of records. */
export class Tokenizer {
  readonly memory: WordMemory
  private readonly headBytes: number
  private readonly rooms: Record<'text' | 'words' | 'starts' | 'batch', Room>
  private text: Uint8Array = new Uint8Array()
  private batchEnd = 0

  constructor(memory: WordMemory, isWeighted = false) {
    this.memory = memory
    this.headBytes = headBytesOf(isWeighted)
    this.rooms = {text: memory.room(), words: memory.room(), starts: memory.room(), batch: memory.room()}
  }

  /** Makes a record of each run of up to `ngrams` words. `take` gets them in order, the last of them at `flush`. */
  add(passages: PackedTexts, passage: number, ngrams: number, take: TakeRecords, group = 0, weight = 0): void {
    const text = passages.bytes.subarray(startOf(passages, passage), passages.ends[passage])
    if (!this.split(text, false, take)) this.split(simplified(text), true, take)
    for (const limit = this.rooms.batch.address + BATCH_BYTES; ; this.flush(take)) {
      this.batchEnd = this.memory.wasm.putRuns(this.batchEnd, limit, this.headBytes, ngrams, group, weight) >>> 0
      if (this.batchEnd < limit) return
    }
  }

  flush(take: TakeRecords): void {
    const [start, end] = [this.rooms.batch.address, this.batchEnd]
    this.batchEnd = start
    if (end > start) take(start, end)
  }

  private split(bytes: Uint8Array, isSimplified: boolean, take: TakeRecords): boolean {
    const {text, words, starts, batch} = this.rooms
    const {heap, wasm} = this.memory
    const {length} = bytes
    if (length > text.byteCount) {
      this.flush(take)
      const room = Math.max(BATCH_BYTES, 2 * length)
      text.fit(room)
      words.fit(room)
      starts.fit(4 * room)
      // A batch's last record may hold the whole text.
      this.batchEnd = batch.fit(BATCH_BYTES + room)
    }
    // A view is emptied whenever the memory grows.
    if (this.text.length !== text.byteCount) this.text = heap.view(Uint8Array, text.address, text.byteCount)
    this.text.set(bytes)
    return wasm.splitText(text.address, text.address + length, +isSimplified, words.address, starts.address) !== 0
  }
}
