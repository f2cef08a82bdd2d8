// What the first rows say about each column.
import type {Run} from '../core/run.ts'
import type {Column, Narrowing} from '../core/table.ts'
import {isBoolean} from '../formats/csv/numbers.ts'
import {shown} from '../formats/faults.ts'
import {MAX_FLOAT32} from '../formats/limits.ts'
import {merges, scaleFor} from '../formats/slot-rules.ts'
import type {ColumnHead, HeadCell} from '../formats/head.ts'

/** Below this, a column is scaled up so that f32 keeps its digits. */
const TINY = 2 ** -64

function sortedNumbers(cells: readonly HeadCell[]): Float64Array {
  if (cells.every(Number.isFinite)) {
    const all = new Float64Array(cells as number[]).sort()
    if (all[0] >= -MAX_FLOAT32 && all[all.length - 1] <= MAX_FLOAT32) return all
  }
  const numbers = new Float64Array(cells.length)
  let count = 0
  for (let row = 0; row < cells.length; row++) {
    const cell = cells[row]
    if (typeof cell === 'number' && Math.abs(cell) <= MAX_FLOAT32) numbers[count++] = cell
  }
  return numbers.subarray(0, count).sort()
}

/** The median, if all values lie within a factor of two of it. */
function offsetOf(values: Float64Array): number {
  const median = values[values.length >> 1]
  const isNear = (value: number): boolean => value / median >= 0.5 && value / median <= 2
  return isNear(values[0]) && isNear(values[values.length - 1]) ? median : 0
}

function narrowingOfSorted(values: Float64Array): Narrowing {
  const size = values.length && Math.max(Math.abs(values[0]), Math.abs(values[values.length - 1]))
  if (size === 0) return {offset: 0, scale: 1, isScaleOpen: true}
  const scale = size < TINY ? scaleFor(size) : 1
  const offset = offsetOf(values)
  if (!merges(values, 0, scale)) return {offset, scale}
  // The column needs an offset. One that is an f32 itself leaves a zero exact, which often stands for "unknown".
  const none = {offset: 0, scale, isCoarse: true}
  const rounded = Math.fround(offsetOf(values.filter((value) => value !== 0)) * scale) / scale
  const sparingZero = merges(values, rounded, scale) ? none : {offset: rounded, scale, fallback: none}
  return offset === 0 ? sparingZero : {offset, scale, isCoarse: merges(values, offset, scale), fallback: sparingZero}
}

/** An empty name becomes the position, and a repeated one gains _2, _3 and so on. */
export function distinctNames(asWritten: readonly string[]): string[] {
  const names = asWritten.map((name) => name.trim().normalize())
  const given = new Set(names)
  const copyCounts = new Map<string, number>()
  return names.map((name, position) => {
    const base = name || String(position + 1)
    let copy = copyCounts.get(base) ?? (name === '' && given.has(base) ? 1 : 0)
    let distinct = copy++ === 0 ? base : `${base}_${copy}`
    while (distinct !== name && given.has(distinct)) distinct = `${base}_${++copy}`
    if (name !== '' || !given.has(base)) copyCounts.set(base, copy)
    given.add(distinct)
    return distinct
  })
}

const DATE =
  /^(\d{4}[-/.]\d\d?([-/.]\d\d?)?|\d\d?[-/. ](\d\d?|[a-z]{3,9})[-/. ]\d\d(\d\d)?|[a-z]{3,9} \d\d?,? \d{4})([T ]+\d\d?:\d\d.*)?$/i
const ID_NAME =
  /^(.*[ _.-])?(id|uuid|guid)$|^id[ _.-]|^(index|rowid|row ?names?|row[ _]?(number|num|no)|unnamed: 0|__index_level_\d+__)$/i
const CAMEL_ID_NAME = /[a-z](Id|ID)$/

/** A few stray texts leave a column numeric, so that they are reported and not passed over with the whole column. */
function kindOf({name, kind, cells}: ColumnHead, texts: readonly string[], run: Run): Column['kind'] {
  if (texts.length === 0 || (kind && kind !== 'text')) return kind ?? 'number'
  const presentCount = cells.filter((cell) => !Number.isNaN(cell)).length
  const numberCount = presentCount - texts.length
  if (texts.length <= Math.min(numberCount, Math.max(2, presentCount / 20))) return 'number'
  // One or two texts among many different numbers stand for something, however common they are.
  if (numberCount >= texts.length || (new Set(texts).size <= 2 && new Set(cells).size > 5)) {
    const message = `Column ${shown(name)} is read as text, because among its numbers it holds cells such as ${shown(texts[0])}.`
    run.warn('mixed-column', `${message} If those mean "missing", list them in --na.`)
  }
  return texts.filter((text) => DATE.test(text)).length > 0.9 * presentCount ? 'date' : 'text'
}

/** Three words, or as long a run of a script that puts no blanks between them. */
const SENTENCE = /\S\s+\S+\s+\S|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{12}/u

function isFreeText(texts: readonly string[]): boolean {
  const sentences = new Set(texts.map((text) => text.slice(0, 200)).filter((text) => SENTENCE.test(text)))
  return sentences.size > Math.max(4, texts.length / 2)
}

const word = new Uint32Array(1)
const float = new Float32Array(word.buffer)
/** The bits of the values met. No finite f32 has the bits of `FREE`. */
const met = new Uint32Array(4096)
const FREE = 0xffffffff

/**
 * For f32 values on both sides of zero, as in an embedding, which no narrowing would change. Sorting them all is most of
 * the time that a wide array takes to open. Undefined for any other cells.
 */
function plainDistinctCount(cells: readonly HeadCell[]): number | undefined {
  if (2 * cells.length > met.length) return undefined
  met.fill(FREE)
  let [count, hasLow, hasHigh] = [0, false, false]
  for (let row = 0; row < cells.length; row++) {
    const cell = cells[row]
    if (typeof cell !== 'number' || !Number.isFinite(cell) || Math.fround(cell) !== cell) return undefined
    hasLow ||= cell <= -TINY
    hasHigh ||= cell >= TINY
    float[0] = cell + 0
    let slot = Math.imul(word[0], 0x9e3779b1) >>> 20
    while (met[slot] !== FREE && met[slot] !== word[0]) slot = (slot + 1) % met.length
    if (met[slot] === FREE) count++
    met[slot] = word[0]
  }
  return hasLow && hasHigh ? count : undefined
}

export function describeColumn(head: ColumnHead, run: Run): Column {
  const {name, isUnnamed, cells} = head
  const plainCount = plainDistinctCount(cells)
  const numbers = sortedNumbers(plainCount ? [] : cells)
  const texts = plainCount || numbers.length === cells.length ? [] : cells.filter((cell) => typeof cell === 'string')
  let distinctCount = plainCount ?? new Set(texts).size
  for (let index = 0; index < numbers.length; index++)
    if (index === 0 || numbers[index] !== numbers[index - 1]) distinctCount++
  return {
    name,
    kind: kindOf(head, texts, run),
    isIdentifier:
      ID_NAME.test(name) ||
      CAMEL_ID_NAME.test(name) ||
      (isUnnamed && cells.length > 0 && cells.every(Number.isInteger)),
    isBoolean: texts.length > 0 && texts.length === cells.length && texts.every(isBoolean),
    isFreeText: isFreeText(texts),
    distinctShare: distinctCount / Math.max(1, cells.length),
    narrowing: plainCount ? {offset: 0, scale: 1} : narrowingOfSorted(numbers),
  }
}
