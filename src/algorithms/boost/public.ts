// The functions that the library exports, and what they take.
import {COLUMN, COLUMNS, INPUT, MODEL, NUMBER, SWITCH, TARGET} from '../../core/option-kinds.ts'
import {publicFunction} from '../../core/public-function.ts'
import {DECISION_OPTIONS, EVALUATE_OPTIONS, VALIDATION_OPTIONS} from '../../primitives/classifiers/option-kinds.ts'
import {
  CALL_OPTIONS,
  CARRY_OPTIONS,
  CHECKPOINT_OPTIONS,
  COLUMN_OPTIONS,
  RUN_OPTIONS,
  TABLE_JOB_OPTIONS,
} from '../../primitives/shared-options.ts'
import * as boost from './library.ts'

const FIT = {
  ...CALL_OPTIONS,
  ...COLUMN_OPTIONS,
  ...CHECKPOINT_OPTIONS,
  ...VALIDATION_OPTIONS,
  regress: SWITCH,
  trees: NUMBER,
  depth: NUMBER,
  learningRate: NUMBER,
  l2: NUMBER,
  minChildWeight: NUMBER,
  bins: NUMBER,
  subsample: NUMBER,
  columnSample: NUMBER,
  earlyStop: NUMBER,
  model: TARGET,
}

/** `gpumine boost train` */
export const trainBoost: typeof boost.trainBoost = publicFunction('trainBoost', boost.trainBoost, {
  arguments: {input: INPUT},
  options: {...TABLE_JOB_OPTIONS, ...FIT, label: COLUMN, categorical: COLUMNS, weights: COLUMN},
})

/** `gpumine boost predict` */
export const predictBoost: typeof boost.predictBoost = publicFunction('predictBoost', boost.predictBoost, {
  arguments: {model: MODEL, input: INPUT},
  options: {...TABLE_JOB_OPTIONS, ...CARRY_OPTIONS, ...DECISION_OPTIONS, proba: SWITCH, output: TARGET},
})

/** `gpumine boost evaluate` */
export const evaluateBoost: typeof boost.evaluateBoost = publicFunction('evaluateBoost', boost.evaluateBoost, {
  arguments: {model: MODEL, input: INPUT},
  options: {...TABLE_JOB_OPTIONS, ...EVALUATE_OPTIONS},
})

/** `gpumine boost export` */
export const exportBoost: typeof boost.exportBoost = publicFunction('exportBoost', boost.exportBoost, {
  arguments: {model: MODEL},
  options: {...RUN_OPTIONS, output: TARGET},
})

export const BOOST_METHODS = {trainBoost: {options: FIT}}
