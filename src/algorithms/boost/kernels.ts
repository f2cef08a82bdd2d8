// The work that boosting asks of a backend.
import type {Chunk} from '../../core/backend.ts'
import type {Broadcast} from '../../core/broadcast.ts'
import type {Pass, RowMap, WarmUp} from '../../core/pass.ts'
import type {Narrowing} from '../../core/table.ts'
import type {Folds} from '../../primitives/classifiers/folds.ts'
import type {ClassPredictions, Decision, Judge, JudgedRows} from '../../primitives/classifiers/judge.ts'
import type {PredictedNumbers} from '../../primitives/classifiers/scores.ts'
import type {Respelling} from '../../primitives/classifiers/spellings.ts'
import {addTotals, type Totals} from '../../primitives/fixed-point.ts'
import type {Binning} from './binning.ts'
import type {BoostModel} from './model.ts'

/** Weights and losses are totalled in this many parts of 1. A row's loss counts for at most MOST_LOSS. */
export const TOTAL_ONE = 2 ** 41
export const MOST_LOSS = 64
/** The most histograms of one pass. */
export const MOST_NODES = 256

export interface KeptAside {
  folds: Folds
  fold: number
}

/** What a fit learns from. The factors are powers of two that bring labels and weights within ±1. */
export interface Labels {
  slot: number
  /** Absent for a number, which counts as cell × factor − centre. */
  classes?: string[]
  factor: number
  centre: number
  weights?: {slot: number; factor: number}
  aside?: KeptAside
  /** Present where each tree takes a sample of the rows: [block id, first row] for every block. */
  sampling?: {seed: number; blocks: [number, number][]}
}

/** A tree as `packTree` lays it out. */
export interface PackedTree {
  words: Uint32Array
  depth: number
}

export interface Forest {
  binning: Broadcast<Binning>
  base: number[]
  /** Whole rounds. */
  trees: Broadcast<PackedTree[]>
}

/** A fit so far. `labels` names it: a kernel keeps each row's scores under that handle, and adds the new trees. */
export interface FitSoFar extends Forest {
  labels: Broadcast<Labels>
}

export const FIT_WARM_UP: WarmUp = {name: 'boost.warmUp'}

/** For each class of the training rows: rows, weight, and with a numeric label Σ weight × label. */
export const TALLY: Pass<Broadcast<Labels>, Totals> = {name: 'boost.tally', combine: addTotals}

export interface Losses {
  /** Σ weight × loss and Σ weight of the training rows, then of those kept aside. */
  totals: Totals
  /** With a numeric label, the largest weight × |error| of a training row. */
  peak: number
}

const combineLosses = (left: Losses, right: Losses): Losses => ({
  totals: addTotals(left.totals, right.totals),
  peak: Math.max(left.peak, right.peak),
})

export const MEASURE: Pass<FitSoFar, Losses> = {name: 'boost.measure', combine: combineLosses}

/** What stays the same while one tree grows. */
export interface Growth {
  /** The score that the tree adds to. */
  output: number
  /** Powers of two. They multiply what shaders/boost/gradients.wgsl works out, before it is rounded. */
  gradientScale: number
  hessianScale: number
  /** A row is in the sample if a hash of its key and `sampleKey` is at most `sampleLimit`. */
  sampleKey: number
  sampleLimit: number
}

export interface HistogramRequest extends FitSoFar {
  growth: Growth
  /** The tree so far. A leaf's payload is its place among the histograms wanted, or `nodeCount`. */
  tree: PackedTree
  nodeCount: number
  /** Counts this tree's passes from 0. From one to the next, no row's leaf moves down more than a level. */
  step: number
  /** Spares a pass of MEASURE. */
  withLosses?: boolean
}

export interface GradientSums {
  /**
   * f64[node][bin][gradient, hessian]. They are integers below 2^53, so they add up exactly. A kernel may use this memory
   * again for the fit's next pass.
   */
  sums: Float64Array
  losses?: Losses
}

export const SUM_GRADIENTS: Pass<HistogramRequest, GradientSums> = {
  name: 'boost.sumGradients',
  combine({sums, losses}, right) {
    for (let at = 0, added = right.sums; at < sums.length; at++) sums[at] += added[at]
    return {sums, losses: losses && right.losses && combineLosses(losses, right.losses)}
  },
}

/** Frees what the passes keep by row. */
export const FORGET: Pass<null, null> = {name: 'boost.forget', combine: () => null}

export const FIT_CACHES = {bins: 'boost.bins', scores: 'boost.scores', level: 'boost.level'}

export function forgetFit(chunk: Chunk): null {
  for (const name of Object.values(FIT_CACHES)) chunk.forget(name)
  return null
}

export interface Prediction extends Forest, Pick<BoostModel, 'regression'> {
  decision?: Decision
  withProbabilities?: boolean
}

export interface Predicted extends Gaps, ClassPredictions {
  /** Of a model of numbers, whose `classes` are empty. */
  numbers?: Float64Array
}

/** Cells that went the way of missing ones, and one that was taken for a category of another spelling. */
export interface Gaps {
  missingCount: number
  unseenCount: number
  respelling?: Respelling
}

export const PREDICT: RowMap<Prediction, Predicted> = {name: 'boost.predict'}

/** A prediction to hold against the labels in a slot. With `aside`, only those rows count. */
export interface Trial extends Prediction {
  label: {slot: number} & Narrowing
  aside?: KeptAside
}

export const JUDGE_CLASSES: RowMap<Trial & {judge: Judge}, JudgedRows & Gaps> = {name: 'boost.judgeClasses'}
export const JUDGE_NUMBERS: RowMap<Trial, PredictedNumbers & Gaps> = {name: 'boost.judgeNumbers'}
