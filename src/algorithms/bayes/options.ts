import {refuseFlag} from '../../core/errors.ts'
import {sumOf} from '../../core/numbers.ts'
import type {ValidationOptions} from '../../primitives/classifiers/folds.ts'
import type {LayoutOptions} from '../../primitives/classifiers/layout.ts'
import {checkValidation} from '../../primitives/classifiers/options.ts'
import type {ColumnList} from '../../table/columns.ts'
import type {FitSettings} from './training.ts'

export interface FitOptions extends ValidationOptions {
  /** Added to every categorical, binned and multinomial count. */
  alpha?: number
  /** This share of the widest Gaussian column's variance is added to every variance. */
  varSmoothing?: number
  /** The most bins of a binned feature. */
  bins?: number
  /** By class name, in place of the classes' shares of the rows. */
  priors?: Readonly<Record<string, number>>
  /** Count the runs of up to this many words as words too. */
  ngrams?: number
  /** Leave out the words that occur less often. */
  minCount?: number
}

export interface BayesLayoutOptions extends Omit<LayoutOptions, 'regress'> {
  /** Columns of free text, whose words are counted. */
  text?: ColumnList
}

const MOST_BINS = 4096
export const MOST_NGRAMS = 8

export const addsUpToOne = (priors: number[]): boolean => Math.abs(sumOf(priors) - 1) <= 1e-5

export function settingsOf({
  alpha = 1,
  varSmoothing = 1e-9,
  bins = 16,
  ngrams = 1,
  minCount = 1,
}: FitOptions): FitSettings {
  return {alpha, varSmoothing, bins, ngrams, minCount}
}

function checkWhole(flag: string, value: number, least: number, most = Infinity): void {
  if (Number.isInteger(value) && value >= least && value <= most) return
  refuseFlag(`${flag} is ${value}.`, `Give a whole number from ${least}${most < Infinity ? ` to ${most}` : ' on'}.`)
}

export function checkFitOptions(options: FitOptions & Pick<BayesLayoutOptions, 'text'>): void {
  const {alpha, varSmoothing, bins, ngrams, minCount} = settingsOf(options)
  checkValidation(options)
  for (const [flag, value] of Object.entries({'--alpha': alpha, '--var-smoothing': varSmoothing})) {
    if (!(value >= 0 && value <= 1e100)) refuseFlag(`${flag} is ${value}.`, 'Give a number from 0 to 1e100.')
  }
  checkWhole('--bins', bins, 2, MOST_BINS)
  checkWhole('--ngrams', ngrams, 1, MOST_NGRAMS)
  checkWhole('--min-count', minCount, 1)
  if (options.text === undefined && (ngrams > 1 || minCount > 1)) {
    refuseFlag(
      `${ngrams > 1 ? '--ngrams' : '--min-count'} is about words, and none are counted.`,
      'Name the columns of free text with --text.',
    )
  }
  const priors = Object.values(options.priors ?? {only: 1})
  if (!priors.every((prior) => prior >= 0) || !addsUpToOne(priors)) {
    refuseFlag(`--priors holds ${priors.join(', ')}.`, 'Give probabilities that are not negative and add up to 1.')
  }
}
