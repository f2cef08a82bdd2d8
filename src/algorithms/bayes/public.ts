// The functions that the library exports, and what they take.
import {
  COLUMN,
  COLUMNS,
  either,
  INPUT,
  MODEL,
  NUMBER,
  parsing,
  RECORD,
  SHARES,
  STRINGS,
  SWITCH,
  TARGET,
} from '../../core/option-kinds.ts'
import {publicFunction} from '../../core/public-function.ts'
import {CALL_OPTIONS, CARRY_OPTIONS, COLUMN_OPTIONS, TABLE_JOB_OPTIONS} from '../../primitives/shared-options.ts'
import * as bayes from './library.ts'

const FIT = {
  ...CALL_OPTIONS,
  ...COLUMN_OPTIONS,
  alpha: NUMBER,
  varSmoothing: NUMBER,
  bins: NUMBER,
  priors: SHARES,
  model: TARGET,
}

/** `gpumine bayes train` */
export const trainBayes: typeof bayes.trainBayes = publicFunction('trainBayes', bayes.trainBayes, {
  arguments: {input: INPUT},
  options: {...TABLE_JOB_OPTIONS, ...FIT, label: COLUMN, categorical: COLUMNS, multinomial: COLUMNS, weights: COLUMN},
})

/** `gpumine bayes predict` */
export const predictBayes: typeof bayes.predictBayes = publicFunction('predictBayes', bayes.predictBayes, {
  arguments: {model: MODEL, input: INPUT},
  options: {...TABLE_JOB_OPTIONS, ...CARRY_OPTIONS, proba: SWITCH, output: TARGET},
})

/** `gpumine bayes evaluate` */
export const evaluateBayes: typeof bayes.evaluateBayes = publicFunction('evaluateBayes', bayes.evaluateBayes, {
  arguments: {model: MODEL, input: INPUT},
  options: {
    ...TABLE_JOB_OPTIONS,
    label: COLUMN,
    labelMap: either(
      RECORD,
      parsing(STRINGS, (pair) => [pair]),
    ),
  },
})

export const BAYES_METHODS = {trainBayes: {options: FIT}}
