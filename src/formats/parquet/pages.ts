// Decodes numeric columns and vectors from their pages. Through DuckDB they take three times the time and the memory,
// and it cannot jump into a column of lists. This covers what the usual writers do by default, and nothing else.
import {PAGE_BYTES, wasmModule} from '../../core/wasm.ts'
import {type DiskFile, readInto} from '../disk.ts'
import type {Floats} from '../typed-columns.ts'
import {type PageHeader, pageHeaderAt, UnusualPage} from './page-header.ts'

export const ITEM_BYTES = {FLOAT: 4, DOUBLE: 8, INT32: 4, INT64: 8}
export const CODECS = ['UNCOMPRESSED', 'SNAPPY', 'ZSTD']
/** A larger page would be decoded for many pieces. */
export const MOST_PAGE_BYTES = 8 << 20
const MOST_VALUE_COUNT = 1 << 22

/** How a column's values are stored. */
export interface Leaf {
  storedAs: keyof typeof ITEM_BYTES
  /** The definition level of a value that is present. */
  presentLevel: number
  isList: boolean
}

/** One column's pages in one row group. */
export interface ColumnChunk {
  start: number
  end: number
  codec: string
  /** A list's items count one by one. */
  valueCount: number
  rowCount: number
}

interface Decoder {
  unsnap(from: number, end: number, to: number, size: number): void
  unzstd(from: number, end: number, to: number, size: number, literals: number): void
  unpackRuns(from: number, end: number, bitWidth: number, to: number, count: number): void
  countEqual(values: number, count: number, value: number): number
  gather(codes: number, count: number, dictionary: number, entryCount: number, itemBytes: number, to: number): void
}

const Encoding = {plain: 0, plainDictionary: 2, dictionary: 8}

/** Addresses, each with slack behind it. Untouched memory costs nothing. */
const Area = (() => {
  let top = PAGE_BYTES
  const take = (size: number): number => (top += size + PAGE_BYTES) - size - PAGE_BYTES
  return {
    stored: take(MOST_PAGE_BYTES),
    page: take(MOST_PAGE_BYTES),
    dictionary: take(MOST_PAGE_BYTES),
    literals: take(1 << 17),
    levels: take(4 * MOST_VALUE_COUNT),
    codes: take(4 * MOST_VALUE_COUNT),
    values: take(8 * MOST_VALUE_COUNT),
    end: top,
  }
})()

let instance: {decoder: Decoder; bytes: Buffer<ArrayBuffer>; levels: Uint32Array} | undefined

function instantiate(): NonNullable<typeof instance> {
  const memory = new WebAssembly.Memory({initial: Area.end / PAGE_BYTES})
  const decoder = new WebAssembly.Instance(wasmModule('parquet'), {env: {memory}}).exports as unknown as Decoder
  return {decoder, bytes: Buffer.from(memory.buffer), levels: new Uint32Array(memory.buffer, Area.levels)}
}

function demand(isUsual: boolean): void {
  if (!isUsual) throw new UnusualPage()
}

class ChunkReader {
  private readonly wasm = (instance ??= instantiate())
  private readonly file: DiskFile
  private readonly leaf: Leaf
  private readonly chunk: ColumnChunk
  private dictionary?: PageHeader
  private hasDictionaryLoaded = false

  constructor(file: DiskFile, leaf: Leaf, chunk: ColumnChunk) {
    this.file = file
    this.leaf = leaf
    this.chunk = chunk
  }

  read(from: number, target: Floats): void {
    const {chunk} = this
    for (let position = chunk.start, first = 0; first < from + target.length; ) {
      const page = pageHeaderAt(this.file, position)
      position = page.body + page.storedBytes
      demand(position <= Math.min(chunk.end, this.file.sizeBytes))
      if (page.isDictionary) {
        demand(!this.dictionary)
        this.dictionary = page
        continue
      }
      const [start, end] = [Math.max(from, first), Math.min(from + target.length, first + page.valueCount)]
      if (start < end) this.readPage(page, first, start - first, target.subarray(start - from, end - from))
      first += page.valueCount
    }
  }

  /** Puts a page's bytes at `to`, uncompressed. */
  private load({body, storedBytes, sizeBytes, levelBytes, isCompressed}: PageHeader, to: number): void {
    const {decoder, bytes} = this.wasm
    const codec = isCompressed ? this.chunk.codec : 'UNCOMPRESSED'
    const plainBytes = levelBytes ? levelBytes.repetition + levelBytes.definition : 0
    demand(Math.max(storedBytes, sizeBytes) <= MOST_PAGE_BYTES && plainBytes <= Math.min(storedBytes, sizeBytes))
    if (codec === 'UNCOMPRESSED') {
      demand(storedBytes === sizeBytes)
      return readInto(this.file, body, bytes.subarray(to, to + sizeBytes))
    }
    const [from, end] = [Area.stored + plainBytes, Area.stored + storedBytes]
    readInto(this.file, body, bytes.subarray(Area.stored, end))
    bytes.copyWithin(to, Area.stored, from)
    if (codec === 'SNAPPY') decoder.unsnap(from, end, to + plainBytes, sizeBytes - plainBytes)
    else decoder.unzstd(from, end, to + plainBytes, sizeBytes - plainBytes, Area.literals)
  }

  /** `first` is the page's first value in the chunk, and `target` takes those from `skipCount` on. */
  private readPage(page: PageHeader, first: number, skipCount: number, target: Floats): void {
    const {decoder, bytes, levels} = this.wasm
    const {valueCount, levelBytes, hasRuns} = page
    const {isList, presentLevel} = this.leaf
    demand(valueCount <= MOST_VALUE_COUNT)
    this.load(page, Area.page)
    const end = Area.page + page.sizeBytes
    let at = Area.page
    const readLevels = (kind: 'repetition' | 'definition', highest: number): void => {
      const length = levelBytes?.[kind] ?? bytes.readUInt32LE((at += 4) - 4)
      demand(hasRuns?.[kind] !== false && at + length <= end)
      decoder.unpackRuns(at, (at += length), 32 - Math.clz32(highest), Area.levels, valueCount)
    }
    if (isList) {
      readLevels('repetition', 1)
      // A 0 starts a list, and they must come at even steps.
      const length = this.chunk.valueCount / this.chunk.rowCount
      let listCount = 0
      for (let index = (length - (first % length)) % length; index < valueCount; index += length, listCount++)
        demand(levels[index] === 0)
      demand(decoder.countEqual(Area.levels, valueCount, 0) === listCount)
    }
    if (presentLevel > 0) readLevels('definition', presentLevel)
    if (levelBytes) at = Area.page + levelBytes.repetition + levelBytes.definition
    const presentCount = presentLevel > 0 ? decoder.countEqual(Area.levels, valueCount, presentLevel) : valueCount
    const values = this.readValues(page.encoding, at, end, presentCount)
    if (presentCount === valueCount) return target.set(values.subarray(skipCount, skipCount + target.length))
    for (let index = 0, next = 0; index < skipCount + target.length; index++) {
      const value = levels[index] === presentLevel ? values[next++] : Number.NaN
      if (index >= skipCount) target[index - skipCount] = value
    }
  }

  private readValues(encoding: number, from: number, end: number, count: number): Floats | Int32Array {
    const {decoder, bytes} = this.wasm
    const {storedAs} = this.leaf
    const itemBytes = ITEM_BYTES[storedAs]
    if (encoding === Encoding.plain) {
      demand(end - from === count * itemBytes)
      bytes.copyWithin(Area.values, from, end)
    } else if (count > 0) {
      demand(encoding === Encoding.dictionary || encoding === Encoding.plainDictionary)
      const entryCount = this.loadDictionary()
      decoder.unpackRuns(from + 1, end, bytes[from], Area.codes, count)
      decoder.gather(Area.codes, count, Area.dictionary, entryCount, itemBytes, Area.values)
    }
    if (storedAs === 'FLOAT') return new Float32Array(bytes.buffer, Area.values, count)
    const words = new Int32Array(bytes.buffer, Area.values, (count * itemBytes) / 4)
    if (storedAs === 'INT32') return words
    const doubles = new Float64Array(bytes.buffer, Area.values, count)
    if (storedAs === 'INT64')
      for (let at = 0; at < count; at++) doubles[at] = words[2 * at + 1] * 2 ** 32 + (words[2 * at] >>> 0)
    return doubles
  }

  /** Writers give up a dictionary once it is full, so most pieces never need it. Returns its length. */
  private loadDictionary(): number {
    const {dictionary} = this
    if (!dictionary || dictionary.sizeBytes !== dictionary.valueCount * ITEM_BYTES[this.leaf.storedAs])
      throw new UnusualPage()
    if (!this.hasDictionaryLoaded) this.load(dictionary, Area.dictionary)
    this.hasDictionaryLoaded = true
    return dictionary.valueCount
  }
}

/** Fills `target` with the chunk's values from `from` on, and NaN for a null. False if a page is unusual or unsound. */
export function readChunk(file: DiskFile, leaf: Leaf, chunk: ColumnChunk, from: number, target: Floats): boolean {
  try {
    new ChunkReader(file, leaf, chunk).read(from, target)
    return true
  } catch (error) {
    if (error instanceof UnusualPage || error instanceof WebAssembly.RuntimeError) return false
    throw error
  }
}

/** Whether its first pages, and so most likely all, are small enough. */
export function hasSmallPages(file: DiskFile, {start}: ColumnChunk): boolean {
  try {
    const first = pageHeaderAt(file, start)
    const pages = first.isDictionary ? [first, pageHeaderAt(file, first.body + first.storedBytes)] : [first]
    return pages.every(({sizeBytes, valueCount}) => sizeBytes <= MOST_PAGE_BYTES && valueCount <= MOST_VALUE_COUNT)
  } catch (error) {
    if (error instanceof UnusualPage) return false
    throw error
  }
}
