// The functions that the library exports, and what they take.
import {COLUMNS, INPUT, NUMBER, oneOf, SWITCH, TARGET} from '../../core/option-kinds.ts'
import {publicFunction} from '../../core/public-function.ts'
import {CALL_OPTIONS, COLUMN_OPTIONS, TABLE_JOB_OPTIONS} from '../../primitives/shared-options.ts'
import * as searching from './library.ts'
import {METRICS, MISSING_RULES} from './types.ts'

const SEARCH = {
  ...CALL_OPTIONS,
  ...COLUMN_OPTIONS,
  within: NUMBER,
  metric: oneOf(METRICS),
  standardize: SWITCH,
  missing: oneOf(MISSING_RULES),
  keep: COLUMNS,
  guardFormulas: SWITCH,
  output: TARGET,
}
const NEIGHBORS = {...SEARCH, k: NUMBER, query: INPUT}
const DEDUPE = {...SEARCH, drop: SWITCH}

/** `gpumine neighbors` */
export const findNeighbors: typeof searching.findNeighbors = publicFunction('findNeighbors', searching.findNeighbors, {
  arguments: {input: INPUT},
  options: {...TABLE_JOB_OPTIONS, ...NEIGHBORS},
})

/** `gpumine dedupe` */
export const dedupe: typeof searching.dedupe = publicFunction('dedupe', searching.dedupe, {
  arguments: {input: INPUT},
  options: {...TABLE_JOB_OPTIONS, ...DEDUPE},
  required: ['within'],
})

export const NEIGHBORS_METHODS = {findNeighbors: {options: NEIGHBORS}, dedupe: {options: DEDUPE, required: ['within']}}
