// Splits text into words as scikit-learn's CountVectorizer does by default: runs of two or more letters, digits and
// underscores, in lower case. It works on bytes, and makes a string only of a text that is not ASCII.
import type {PackedTexts} from '../../../core/table.ts'

/** Takes `text` from `start` up to `end`: one word, or several with a blank between each two. */
export type WordVisitor = (text: Uint8Array, start: number, end: number) => void

const BLANK = 0x20

/** A word's bytes in lower case, and 0 for all others. Bytes past ASCII are a word's once `simplified` has seen them. */
const WORD_BYTES = Uint8Array.from({length: 256}, (_, byte) => {
  const character = String.fromCharCode(byte)
  return byte >= 0x80 ? byte : /\w/.test(character) ? character.toLowerCase().charCodeAt(0) : 0
})

/** As in a category, é is one letter however Unicode spells it. */
function simplified({buffer, byteOffset}: Uint8Array, start: number, end: number): Buffer {
  const text = Buffer.from(buffer, byteOffset + start, end - start).toString()
  return Buffer.from(
    text
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{N}_]{2,}/gu)
      ?.join(' ') ?? '',
  )
}

export class Tokenizer {
  private readonly ngrams: number
  /** The last text's words, each followed by a blank, so that a run of them is a range of bytes too. */
  private words = new Uint8Array(1024)
  private starts = new Uint32Array(1024)

  /** `ngrams` is the most words in a run that counts as a word itself. */
  constructor(ngrams: number) {
    this.ngrams = ngrams
  }

  forEachWord({bytes, ends}: PackedTexts, place: number, visit: WordVisitor): void {
    const start = place > 0 ? ends[place - 1] : 0
    let count = this.split(bytes, start, ends[place], 0x7f)
    if (count < 0) {
      const simple = simplified(bytes, start, ends[place])
      count = this.split(simple, 0, simple.length, 0xff)
    }
    const {words, starts} = this
    for (let length = 1; length <= this.ngrams; length++) {
      for (let first = 0; first + length <= count; first++) visit(words, starts[first], starts[first + length] - 1)
    }
  }

  /** The number of words, or −1 at a byte above `mostByte`. */
  private split(bytes: Uint8Array, start: number, end: number, mostByte: number): number {
    if (end - start + 2 > this.words.length) {
      this.words = new Uint8Array(2 * (end - start + 2))
      this.starts = new Uint32Array(end - start + 2)
    }
    const {words, starts} = this
    let count = 0
    let length = 0
    for (let at = start; at <= end; at++) {
      const byte = at < end ? WORD_BYTES[bytes[at]] : 0
      if (byte > mostByte) return -1
      if (byte !== 0) words[length++] = byte
      else if (length - starts[count] < 2) length = starts[count]
      else {
        words[length++] = BLANK
        starts[++count] = length
      }
    }
    return count
  }
}
