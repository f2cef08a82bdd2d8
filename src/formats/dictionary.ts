import type {Block, Field, PackedTexts, TextField} from '../core/table.ts'

/** One block's codes for one slot: the known or seen texts, then the others as they first appear. */
export class Dictionary {
  texts: string[]
  private readonly field: TextField
  private readonly first: readonly string[]
  private readonly codes = new Map<string, number>()

  constructor(field: TextField, seen: readonly string[] = []) {
    this.field = field
    this.first = field.known ?? (field.closed ? [] : seen)
    this.texts = [...this.first]
    for (const [code, text] of this.texts.entries()) this.codes.set(text, code)
  }

  codeOf(text: string): number {
    const code = this.codes.get(text)
    if (code !== undefined) return code
    if (this.field.closed) return this.texts.length
    this.codes.set(text, this.texts.length)
    return this.texts.push(text) - 1
  }

  /** Forgets the texts that only dropped rows held, and renumbers the slot. Returns its range of codes. */
  compact(cells: Float32Array | Float64Array, slot: number, width: number): {min: number; max: number} {
    const fresh = new Dictionary(this.field, this.first)
    const renumbered = new Map<number, number>()
    const range = {min: Infinity, max: -Infinity}
    for (let at = slot; at < cells.length; at += width) {
      const old = cells[at]
      if (Number.isNaN(old)) continue
      const code = renumbered.get(old) ?? (this.field.closed ? old : fresh.codeOf(this.texts[old]))
      renumbered.set(old, code)
      cells[at] = code
      range.min = Math.min(range.min, code)
      range.max = Math.max(range.max, code)
    }
    this.texts = fresh.texts
    return range
  }
}

/** One block's free text, which is kept as bytes and not looked up in any dictionary. */
export class Passages {
  private bytes = Buffer.allocUnsafeSlow(2 ** 16)
  private readonly ends: number[] = []
  private end = 0

  /** Returns its place. */
  add(text: string): number {
    const mostEnd = this.end + 3 * text.length
    if (mostEnd > this.bytes.length) {
      const larger = Buffer.allocUnsafeSlow(2 * mostEnd)
      this.bytes.copy(larger, 0, 0, this.end)
      this.bytes = larger
    }
    this.end += this.bytes.write(text, this.end)
    return this.ends.push(this.end) - 1
  }

  finish(): PackedTexts {
    return {bytes: new Uint8Array(this.bytes.subarray(0, this.end)), ends: Uint32Array.from(this.ends)}
  }
}

const MOST_SEEN_TEXT_COUNT = 256
const MOST_SEEN_TEXT_LENGTH = 100

/**
 * Adds a block's texts to those seen, and renumbers it in place if it was parsed before they were known. A worker would
 * have to copy it first. A slot with very many texts, or with known ones, keeps its codes.
 */
export function shareCodes(
  block: Pick<Block, 'cells' | 'dictionaries' | 'summaries'>,
  fields: readonly Field[],
  seenTexts: (string[] | undefined)[],
): void {
  const {cells, dictionaries, summaries} = block
  if (!dictionaries.some(Boolean)) return
  for (const [slot, texts] of dictionaries.entries()) {
    const field = fields[slot]
    const before = seenTexts[slot] ?? []
    if (!texts || field.kind !== 'text' || field.known || field.closed || texts.length > MOST_SEEN_TEXT_COUNT) continue
    if (texts.every((text, code) => text === before[code])) continue
    const seen = [...new Set([...before, ...texts])]
    if (seen.length > MOST_SEEN_TEXT_COUNT || seen.some(({length}) => length > MOST_SEEN_TEXT_LENGTH)) continue
    seenTexts[slot] = seen
    const codes = texts.map((text) => seen.indexOf(text))
    if (codes.every((code, own) => code === own)) continue
    dictionaries[slot] = [...seen]
    const {min, max} = renumber(cells, slot, dictionaries.length, codes)
    summaries.mins[slot] = min
    summaries.maxes[slot] = max
  }
}

/** Returns the range of the new codes. */
function renumber(
  cells: Float32Array,
  slot: number,
  width: number,
  codes: readonly number[],
): {min: number; max: number} {
  let [min, max] = [Infinity, -Infinity]
  for (let at = slot; at < cells.length; at += width) {
    if (Number.isNaN(cells[at])) continue
    const code = codes[cells[at]]
    cells[at] = code
    if (code < min) min = code
    if (code > max) max = code
  }
  return {min, max}
}
