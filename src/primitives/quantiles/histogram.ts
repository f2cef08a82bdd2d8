// The one pass that quantiles need, and its layout as the flat words that the WGSL and WebAssembly kernels share.
import type {Pass, WarmUp} from '../../core/pass.ts'

/** Keys `low` to `high`, both included, in buckets of 2^shift keys from `firstBucket` on. */
export interface KeyRange {
  low: number
  high: number
  shift: number
  firstBucket: number
}

export interface HistogramParameters {
  /** A column's ranges ascend and do not overlap. */
  columns: {slot: number; ranges: KeyRange[]}[]
  bucketCount: number
}

/** By bucket: its cells, and its lowest and highest key (2^32 − 1 and 0 when it is empty). */
export interface HistogramPartial {
  counts: Float64Array
  lows: Uint32Array
  highs: Uint32Array
}

export const COUNT_KEYS: Pass<HistogramParameters, HistogramPartial> = {
  name: 'quantiles.countKeys',
  combine(left, right) {
    for (let bucket = 0; bucket < left.counts.length; bucket++) {
      left.counts[bucket] += right.counts[bucket]
      left.lows[bucket] = Math.min(left.lows[bucket], right.lows[bucket])
      left.highs[bucket] = Math.max(left.highs[bucket], right.highs[bucket])
    }
    return left
  },
}

export const QUANTILES_WARM_UP: WarmUp = {name: 'quantiles.warmUp'}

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
