// The functions that the library exports, and what they take.
import {COLUMN, COLUMNS, INPUT, kind, MODEL, NUMBER, SHARES, SWITCH, TARGET} from '../../core/option-kinds.ts'
import {publicFunction} from '../../core/public-function.ts'
import {DECISION_OPTIONS, EVALUATE_OPTIONS, VALIDATION_OPTIONS} from '../../primitives/classifiers/option-kinds.ts'
import {
  CALL_OPTIONS,
  CARRY_OPTIONS,
  COLUMN_OPTIONS,
  RUN_OPTIONS,
  TABLE_JOB_OPTIONS,
} from '../../primitives/shared-options.ts'
import * as bayes from './library.ts'

const FIT = {
  ...CALL_OPTIONS,
  ...COLUMN_OPTIONS,
  ...VALIDATION_OPTIONS,
  alpha: NUMBER,
  varSmoothing: NUMBER,
  bins: NUMBER,
  priors: SHARES,
  text: COLUMNS,
  ngrams: NUMBER,
  minCount: NUMBER,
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
  options: {...TABLE_JOB_OPTIONS, ...CARRY_OPTIONS, ...DECISION_OPTIONS, proba: SWITCH, output: TARGET},
})

/** `gpumine bayes evaluate` */
export const evaluateBayes: typeof bayes.evaluateBayes = publicFunction('evaluateBayes', bayes.evaluateBayes, {
  arguments: {model: MODEL, input: INPUT},
  options: {...TABLE_JOB_OPTIONS, ...EVALUATE_OPTIONS},
})

const INTO = kind(
  'a Uint8Array or a Uint32Array',
  (value) => value instanceof Uint8Array || value instanceof Uint32Array,
)

export const BAYES_METHODS = {
  trainBayes: {options: FIT},
  predictBayes: {arguments: {model: MODEL}, options: {...RUN_OPTIONS, into: INTO}},
}
