// The functions that the library exports, and what they take.
import {COLUMN, INPUT, oneOf, PATH, renamed, SETTINGS, TARGET} from '../../core/option-kinds.ts'
import {publicFunction} from '../../core/public-function.ts'
import {CALL_OPTIONS, CARRY_OPTIONS, COLUMN_OPTIONS, TABLE_JOB_OPTIONS} from '../../primitives/shared-options.ts'
import * as custom from './library.ts'

const RUNNING = {
  ...CALL_OPTIONS,
  ...COLUMN_OPTIONS,
  settings: SETTINGS,
  set: renamed('settings', SETTINGS),
  output: TARGET,
  byRow: TARGET,
  ...CARRY_OPTIONS,
}

/** `gpumine run`: a job of your own, from a JavaScript or TypeScript file. */
export const runJob: typeof custom.runJob = publicFunction('runJob', custom.runJob, {
  arguments: {file: PATH, input: INPUT},
  options: {...TABLE_JOB_OPTIONS, ...RUNNING, label: COLUMN, missing: oneOf(['error', 'drop', 'keep'])},
})

export const CUSTOM_METHODS = {runJob: {arguments: {file: PATH}, options: RUNNING}}
