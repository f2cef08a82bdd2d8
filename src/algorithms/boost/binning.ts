// How cells become bytes. Bin 0 is for missing cells, and the values' bins follow it.
import type {Narrowing} from '../../core/table.ts'
import {keyOf} from '../../primitives/quantiles/keys.ts'
import {type BoostModel, branchesOf, type CategoricalFeature, type NumericFeature, VALUE_BINS} from './model.ts'

/** By feature: its slot, and for numbers the ascending keys that end each bin but the last. */
export type Binning = (((NumericFeature & {edges: Uint32Array}) | CategoricalFeature) & {slot: number})[]

/** One byte of a row. A feature with many categories has several, and each treats the others' values as missing. */
export interface ByteColumn {
  feature: number
  isCategorical: boolean
  /** The category in bin 1. */
  firstCategory: number
  /** Where its bins lie in a histogram. */
  firstBin: number
  binCount: number
}

export interface BinLayout {
  columns: ByteColumn[]
  /** By feature, its first column. */
  firstColumns: number[]
  /** A row's bins fill whole words. The columns that pad them have one bin each. */
  wordCount: number
  /** By column, padding included, and then the length of a histogram. */
  firstBins: Uint32Array
  binCount: number
}

export function layoutOf(binning: Binning): BinLayout {
  const columns: ByteColumn[] = []
  let binCount = 0
  const firstColumns = binning.map((binned, feature) => {
    const first = columns.length
    const valueCount = 'edges' in binned ? binned.edges.length + 1 : binned.values.length
    for (let firstCategory = 0; firstCategory < Math.max(1, valueCount); firstCategory += VALUE_BINS) {
      const count = 1 + Math.min(VALUE_BINS, valueCount - firstCategory)
      columns.push({feature, isCategorical: 'values' in binned, firstCategory, firstBin: binCount, binCount: count})
      binCount += count
    }
    return first
  })
  const wordCount = Math.ceil(columns.length / 4)
  const firstBins = new Uint32Array(4 * wordCount + 1).map(
    (_, column) => columns[column]?.firstBin ?? binCount + column - columns.length,
  )
  return {columns, firstColumns, wordCount, firstBins, binCount: firstBins[4 * wordCount]}
}

export const keyOfThreshold = (threshold: number, {offset, scale}: Narrowing): number =>
  keyOf((threshold - offset) * scale)

/** For a table whose slots are the model's features. The edges are the thresholds that its trees use. */
export function binningOfModel({features, trees}: BoostModel): Binning {
  const keys = features.map(() => new Set<number>())
  for (const branch of branchesOf(trees)) {
    const feature = features[branch.feature]
    if ('threshold' in branch && branch.threshold !== null && feature.kind === 'numeric') {
      keys[branch.feature].add(keyOfThreshold(branch.threshold, feature))
    }
  }
  return features.map((feature, slot) =>
    feature.kind === 'numeric' ? {...feature, slot, edges: Uint32Array.from(keys[slot]).sort()} : {...feature, slot},
  )
}
