// Parameters as the flat words that WGSL and WebAssembly kernels both read, and results back from such words.
import type {FixedSlot, HistogramParameters, HistogramPartial} from './kernels.ts'
import type {CountTable} from './limbs.ts'

/** Slots 4 × `index` to 4 × `index` + 3, with the place of each among the columns, or −1. */
export interface Quad {
  index: number
  columns: number[]
}

export function quadsOf(columns: FixedSlot[]): Quad[] {
  const quads = new Map<number, Quad>()
  for (const [column, {slot}] of columns.entries()) {
    const index = Math.floor(slot / 4)
    const quad = quads.get(index) ?? {index, columns: [-1, -1, -1, -1]}
    quad.columns[slot % 4] = column
    quads.set(index, quad)
  }
  return [...quads.values()]
}

export const packTables = (tables: CountTable[]): Uint32Array =>
  Uint32Array.from(
    tables.flatMap(({slot, isBinned, valueCount, firstEdge, firstLimb}) => [
      slot,
      Number(isBinned),
      valueCount,
      firstEdge,
      firstLimb,
    ]),
  )

/** A column is its slot, first range and range count. A range is its low key, high key, shift and first bucket. */
export function packRanges(parameters: HistogramParameters): {columns: Uint32Array; ranges: Uint32Array} {
  const columns: number[] = []
  const ranges: number[] = []
  for (const column of parameters.columns) {
    columns.push(column.slot, ranges.length / 4, column.ranges.length)
    for (const {low, high, shift, firstBucket} of column.ranges) ranges.push(low, high, shift, firstBucket)
  }
  return {columns: Uint32Array.from(columns), ranges: Uint32Array.from(ranges)}
}

/** A bucket is its count, its lowest key inverted and its highest key, so that zeros are an empty one. */
export const BUCKET_WORDS = 3

export function unpackBuckets(words: Uint32Array): HistogramPartial {
  const length = words.length / BUCKET_WORDS
  const partial = {counts: new Float64Array(length), lows: new Uint32Array(length), highs: new Uint32Array(length)}
  for (let bucket = 0; bucket < length; bucket++) {
    partial.counts[bucket] = words[BUCKET_WORDS * bucket]
    partial.lows[bucket] = ~words[BUCKET_WORDS * bucket + 1]
    partial.highs[bucket] = words[BUCKET_WORDS * bucket + 2]
  }
  return partial
}
