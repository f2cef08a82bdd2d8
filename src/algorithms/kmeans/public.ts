// The functions that the library exports, and what they take.
import {
  COLUMN,
  either,
  INPUT,
  kind,
  MODEL,
  NUMBER,
  oneOf,
  parsing,
  RECORD,
  renamed,
  SWITCH,
  TARGET,
  TEXT,
} from '../../core/option-kinds.ts'
import {publicFunction} from '../../core/public-function.ts'
import {parseScaled} from '../../core/quantities.ts'
import {
  CALL_OPTIONS,
  CARRY_OPTIONS,
  CHECKPOINT_OPTIONS,
  COLUMN_OPTIONS,
  TABLE_JOB_OPTIONS,
} from '../../primitives/shared-options.ts'
import * as fitting from './library.ts'
import * as predicting from './library-predict.ts'
import * as ranging from './library-range.ts'
import {METRICS, MISSING_RULES} from './types.ts'

const K_RANGE = parsing({...RECORD, expected: "{from, to}, or text such as '2..8'"}, (text) => {
  const [from, to] = text.split('..').map(parseScaled)
  return to === undefined ? undefined : {from, to}
})

const FIT = {
  ...CALL_OPTIONS,
  ...COLUMN_OPTIONS,
  ...CARRY_OPTIONS,
  ...CHECKPOINT_OPTIONS,
  k: NUMBER,
  clusters: renamed('k', NUMBER),
  init: either(TEXT, kind('a list of centroids', Array.isArray)),
  maxIter: NUMBER,
  tol: NUMBER,
  restarts: NUMBER,
  standardize: SWITCH,
  metric: oneOf(METRICS),
  missing: oneOf(MISSING_RULES),
  model: TARGET,
  assignments: either(TARGET, SWITCH),
  distance: SWITCH,
  examples: NUMBER,
  output: TARGET,
}
const RANGE = {...FIT, k: K_RANGE, clusters: renamed('k', K_RANGE)}
const READING = {...TABLE_JOB_OPTIONS, weights: COLUMN}

/** `gpumine kmeans` */
export const kmeans: typeof fitting.kmeans = publicFunction('kmeans', fitting.kmeans, {
  arguments: {input: INPUT},
  options: {...READING, ...FIT},
})

/** `gpumine kmeans -k A..B`: reads the table once, scores each k and suggests one. */
export const chooseK: typeof ranging.chooseK = publicFunction('chooseK', ranging.chooseK, {
  arguments: {input: INPUT},
  options: {...READING, ...RANGE},
  required: ['k'],
})

/** `gpumine kmeans predict` */
export const predictKMeans: typeof predicting.predictKMeans = publicFunction(
  'predictKMeans',
  predicting.predictKMeans,
  {
    arguments: {model: MODEL, input: INPUT},
    options: {...TABLE_JOB_OPTIONS, ...CARRY_OPTIONS, distance: SWITCH, outliers: either(NUMBER, TEXT), output: TARGET},
  },
)

export const KMEANS_METHODS = {kmeans: {options: FIT}, chooseK: {options: RANGE, required: ['k']}}
