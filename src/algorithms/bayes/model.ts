import type {Narrowing} from '../../core/table.ts'
import type {Remembered} from '../../primitives/steps/stored.ts'

export const MODEL_FORMAT = 'gpumine-bayes'
/** A model is of version 1 unless it has words, which a gpumine that reads only that version must not pass over. */
export const WORDS_VERSION = 2
/** Likewise for steps. */
export const STEPS_VERSION = 3

/** By class, in the file's own units. The variances include `epsilon`. */
export interface GaussianFeature extends Narrowing {
  name: string
  kind: 'gaussian'
  means: number[]
  variances: number[]
}

export interface CategoricalFeature {
  name: string
  kind: 'categorical'
  values: string[]
  /** [class][value], before smoothing. */
  counts: number[][]
}

export interface BinnedFeature extends Narrowing {
  name: string
  kind: 'binned'
  /** Bin i holds the values above edge i − 1, up to and including edge i. */
  edges: number[]
  /** [class][bin], before smoothing. */
  counts: number[][]
}

/** A model's multinomial features together are one distribution. */
export interface MultinomialFeature {
  name: string
  kind: 'multinomial'
  scale: number
  /** By class, the sum of the column before smoothing. */
  counts: number[]
}

/** Each such feature is a distribution of its own. */
export interface WordsFeature {
  name: string
  kind: 'words'
  /** A run of up to this many words is a word too. */
  ngrams: number
  /** Sorted. */
  words: string[]
  /** By class, the ascending places of the words that it holds, and the count of each before smoothing. */
  places: number[][]
  counts: number[][]
}

/** A feature whose cell is one number or code. */
export type CellFeature = GaussianFeature | CategoricalFeature | BinnedFeature | MultinomialFeature

export type Feature = CellFeature | WordsFeature

export interface BayesModel extends Remembered {
  format: typeof MODEL_FORMAT
  version: 1 | typeof WORDS_VERSION | typeof STEPS_VERSION
  label: string
  /** Every column of the training table, to match a table that has no header. */
  inputColumns: string[]
  /** The cells that meant "missing", where they were not the default. */
  na?: string[]
  /** Sorted as text. Everything that is listed by class follows this order. */
  classes: string[]
  /** Rows, or their total weight. */
  classCounts: number[]
  priors: number[]
  alpha: number
  epsilon: number
  features: Feature[]
}
