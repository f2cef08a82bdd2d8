// The work that naive Bayes asks of a backend. reference.ts defines each result. Passes skip rows that have no label.
import type {Chunk} from '../../core/backend.ts'
import type {Pass, RowMap} from '../../core/pass.ts'
import {addTotals, createTotals, TOTAL_WORDS, type Totals} from '../../primitives/fixed-point.ts'
import type {TextSlot} from '../../primitives/texts/texts.ts'
import type {Scorer} from './scorer.ts'

/** A slot whose values are summed as the whole numbers nearest to value × 2^exponent, ties to even. */
export interface FixedSlot {
  slot: number
  exponent: number
}

/** Fixed-point values stay below 2 to these powers. */
export const COARSE_BITS = 29
export const FINE_BITS = 60
export const WEIGHT_BITS = 45

export const labelCountOf = (chunk: Chunk, {slot}: TextSlot): number => chunk.dictionaries[slot]?.length ?? 0

export interface MomentsParameters {
  labels: TextSlot
  columns: FixedSlot[]
}

export interface CoarseMomentsParameters extends MomentsParameters {
  /** A promise that no cell of these columns is missing, which spares a kernel the test. */
  isComplete?: boolean
}

export interface FineMomentsParameters extends MomentsParameters {
  /** Every row weighs 1 without it. */
  weights?: FixedSlot
}

/** Σw, Σwv and Σwv² over the cells that are present, each [class][column]. */
export interface MomentsPartial {
  wordCount: number
  weights: Totals
  sums: Totals
  squares: Totals
}

export interface CoarseMomentsPartial extends MomentsPartial {
  /** By column: 1 if fixed point changed any value. */
  rounded: Uint8Array
}

function emptyMoments({labels, columns}: MomentsParameters, wordCount: number): MomentsPartial {
  const totals = (): Totals => createTotals(labels.texts.length * columns.length, wordCount)
  return {wordCount, weights: totals(), sums: totals(), squares: totals()}
}

/** Enough for the fine moments of 2^37 rows. */
export const FINE_WORDS = 7

export const emptyFineMoments = (parameters: MomentsParameters): MomentsPartial => emptyMoments(parameters, FINE_WORDS)

export const emptyCoarseMoments = (parameters: MomentsParameters): CoarseMomentsPartial => ({
  ...emptyMoments(parameters, TOTAL_WORDS),
  rounded: new Uint8Array(parameters.columns.length),
})

const addMoments = (left: MomentsPartial, right: MomentsPartial): MomentsPartial => ({
  wordCount: left.wordCount,
  weights: addTotals(left.weights, right.weights, left.wordCount),
  sums: addTotals(left.sums, right.sums, left.wordCount),
  squares: addTotals(left.squares, right.squares, left.wordCount),
})

/** The fast path: values of COARSE_BITS, no weights. */
export const SUM_MOMENTS: Pass<CoarseMomentsParameters, CoarseMomentsPartial> = {
  name: 'bayes.sumMoments',
  combine: (left, right) => ({
    ...addMoments(left, right),
    rounded: left.rounded.map((flag, column) => flag | right.rounded[column]),
  }),
}

/** Values of FINE_BITS and weights of WEIGHT_BITS. */
export const SUM_FINE_MOMENTS: Pass<FineMomentsParameters, MomentsPartial> = {
  name: 'bayes.sumFineMoments',
  combine: addMoments,
}

/** A numeric slot cut at ascending keys. With no edge it counts the cells that are present. */
export interface BinnedSlot {
  slot: number
  edges: Uint32Array
}

export type CountedSlot = TextSlot | BinnedSlot

export interface CountParameters {
  labels: TextSlot
  columns: CountedSlot[]
  weights?: FixedSlot
}

export const valueCountOf = (column: CountedSlot): number =>
  'texts' in column ? column.texts.length : column.edges.length + 1

export const emptyCounts = ({labels, columns}: CountParameters): Totals[] =>
  columns.map((column) => createTotals(labels.texts.length * valueCountOf(column)))

/** By column, the weight of the rows as [class][value]. */
export const COUNT_VALUES: Pass<CountParameters, Totals[]> = {
  name: 'bayes.countValues',
  combine: (left, right) => left.map((totals, column) => addTotals(totals, right[column])),
}

export interface ClassifyParameters {
  scorer: Scorer
  /** A text slot to return beside the predictions. */
  labelSlot?: number
}

/** Cells whose term was left out of their row's scores. */
export interface SkippedCells {
  missingCount: number
  unseenCount: number
}

export interface Predictions extends SkippedCells {
  /** By row, the class with the highest f64 score. Ties go to the lower index. */
  classes: Uint32Array
  /** f64[row][class] */
  probabilities?: Float64Array
  labels?: {codes: Uint32Array; texts: readonly string[]}
}

export const CLASSIFY: RowMap<ClassifyParameters, Predictions> = {name: 'bayes.classify'}

/** The same with probabilities. An f32 score leaves them three or four digits, so every row is scored in f64. */
export const ESTIMATE_PROBABILITIES: RowMap<ClassifyParameters, Predictions> = {name: 'bayes.estimateProbabilities'}
