// The work that training asks of a backend. reference.ts defines each result. Passes skip rows that have no label.
import type {Chunk} from '../../core/backend.ts'
import type {Pass} from '../../core/pass.ts'
import type {Folds} from '../../primitives/classifiers/folds.ts'
import {addTotals, createTotals, subtractTotals, TOTAL_WORDS, type Totals} from '../../primitives/fixed-point.ts'
import type {TextSlot} from '../../primitives/texts/texts.ts'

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

export interface Fold {
  folds: Folds
  index: number
}

export interface SumParameters {
  labels: TextSlot
  columns: {slot: number}[]
  /** Every row weighs 1 without it. */
  weights?: FixedSlot
  /** Only this fold's rows count. */
  fold?: Fold
}

export interface SumPass<Parameters, Result> extends Pass<Parameters, Result> {
  /** It may reuse `part`'s memory. */
  subtract(whole: Result, part: Result): Result
}

export interface MomentsParameters extends SumParameters {
  columns: FixedSlot[]
}

export interface CoarseMomentsParameters extends MomentsParameters {
  /** A promise that no cell of these columns is missing, which spares a kernel the test. */
  isComplete?: boolean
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

const joinMoments = (join: typeof addTotals, left: MomentsPartial, right: MomentsPartial): MomentsPartial => ({
  wordCount: left.wordCount,
  weights: join(left.weights, right.weights, left.wordCount),
  sums: join(left.sums, right.sums, left.wordCount),
  squares: join(left.squares, right.squares, left.wordCount),
})

/** The fast path: values of COARSE_BITS, no weights. */
export const SUM_MOMENTS: SumPass<CoarseMomentsParameters, CoarseMomentsPartial> = {
  name: 'bayes.sumMoments',
  combine: (left, right) => ({
    ...joinMoments(addTotals, left, right),
    rounded: left.rounded.map((flag, column) => flag | right.rounded[column]),
  }),
  subtract: (whole, part) => ({...joinMoments(subtractTotals, whole, part), rounded: whole.rounded}),
}

/** Values of FINE_BITS and weights of WEIGHT_BITS. */
export const SUM_FINE_MOMENTS: SumPass<MomentsParameters, MomentsPartial> = {
  name: 'bayes.sumFineMoments',
  combine: (left, right) => joinMoments(addTotals, left, right),
  subtract: (whole, part) => joinMoments(subtractTotals, whole, part),
}

/** A numeric slot cut at ascending keys. With no edge it counts the cells that are present. */
export interface BinnedSlot {
  slot: number
  edges: Uint32Array
}

export type CountedSlot = TextSlot | BinnedSlot

export interface CountParameters extends SumParameters {
  columns: CountedSlot[]
}

export const valueCountOf = (column: CountedSlot): number =>
  'texts' in column ? column.texts.length : column.edges.length + 1

export const emptyCounts = ({labels, columns}: CountParameters): Totals[] =>
  columns.map((column) => createTotals(labels.texts.length * valueCountOf(column)))

/** By column, the weight of the rows as [class][value]. */
export const COUNT_VALUES: SumPass<CountParameters, Totals[]> = {
  name: 'bayes.countValues',
  combine: (left, right) => left.map((totals, column) => addTotals(totals, right[column])),
  subtract: (whole, part) => whole.map((totals, column) => subtractTotals(totals, part[column])),
}
