// The library's options that mean the same everywhere. commands/shared/ has their flags.
import {BACKEND_NAMES} from '../core/backend.ts'
import {DATA_MODES} from '../core/fleet.ts'
import {
  CALLBACK,
  COLUMNS,
  duration,
  either,
  kind,
  NUMBER,
  oneOf,
  PATH,
  parsing,
  renamed,
  SIZE,
  STRINGS,
  SWITCH,
  TEXT,
  TEXTS,
} from '../core/option-kinds.ts'
import {STEPS} from '../core/step-kinds.ts'
import {splitWords} from '../core/shell-words.ts'

export const RUN_OPTIONS = {
  signal: kind('an AbortSignal', (value) => value instanceof AbortSignal),
  onProgress: CALLBACK,
  onWarning: CALLBACK,
  onNote: CALLBACK,
  quiet: SWITCH,
  // A function gives its report in any case.
  json: SWITCH,
}

export const FLEET_OPTIONS = {
  ...RUN_OPTIONS,
  hosts: PATH,
  skipUnreachable: SWITCH,
  acceptNewHostKeys: SWITCH,
  ...duration('hostTimeout'),
  workDir: PATH,
  workers: NUMBER,
  gpus: either(NUMBER, oneOf(['all'])),
  slurm: NUMBER,
  slurmArgs: parsing(STRINGS, (text) => splitWords(text, 'slurmArgs')),
  listen: TEXT,
  ...duration('queueTimeout'),
  data: oneOf(DATA_MODES),
  backend: oneOf(['auto', ...BACKEND_NAMES]),
  requireGpu: SWITCH,
  checksIndices: SWITCH,
  threads: NUMBER,
  gpuMemoryBytes: SIZE,
  gpuMemory: renamed('gpuMemoryBytes', SIZE),
}

/** Of any job, on a loaded table too. */
export const CALL_OPTIONS = {...RUN_OPTIONS, seed: NUMBER, report: PATH}

export const JOB_OPTIONS = {...FLEET_OPTIONS, ...CALL_OPTIONS}

export const FORMAT_OPTIONS = {
  delimiter: TEXT,
  quote: TEXT,
  header: SWITCH,
  skip: NUMBER,
  decimal: TEXT,
  encoding: TEXT,
  onBadRow: oneOf(['error', 'skip']),
  na: TEXTS,
  names: TEXTS,
  knownNames: TEXTS,
  steps: STEPS,
  standardize: SWITCH,
  stepMemoryBytes: SIZE,
  stepMemory: renamed('stepMemoryBytes', SIZE),
}

export const TABLE_JOB_OPTIONS = {...JOB_OPTIONS, ...FORMAT_OPTIONS}
export const COLUMN_OPTIONS = {columns: COLUMNS, exclude: COLUMNS}
export const CARRY_OPTIONS = {append: SWITCH, keep: COLUMNS, guardFormulas: SWITCH}
export const CHECKPOINT_OPTIONS = {checkpoint: PATH, ...duration('checkpointInterval')}
