import {Flags, type Interfaces} from '@oclif/core'
import type {SearchOptions} from '../../src/algorithms/neighbors/load.ts'
import {METRICS, MISSING_RULES} from '../../src/algorithms/neighbors/types.ts'
import type {JobOptions} from '../../src/core/job.ts'
import {jobFlags, jobOptions} from '../shared/job-flags.ts'
import {carryFlags, columnFlags, formatFlags, formatOptions, guardFlag, outputFlag} from '../shared/table-flags.ts'

export const searchFlags = {
  metric: Flags.option({options: METRICS})({
    default: 'euclidean',
    summary: 'cosine is 1 less the cosine, and dot is minus the product.',
  }),
  standardize: Flags.boolean({summary: 'Give every column the variance 1.'}),
  missing: Flags.option({options: MISSING_RULES})({
    default: 'error',
    summary: 'What a missing cell does: stop the job, or leave its row out.',
  }),
  ...columnFlags,
  keep: carryFlags.keep,
  'guard-formulas': guardFlag,
  output: outputFlag,
  ...jobFlags,
  ...formatFlags,
}

export function searchOptions(flags: Interfaces.InferredFlags<typeof searchFlags>): SearchOptions & JobOptions {
  const {metric, standardize, missing, columns, exclude, keep, 'guard-formulas': guardFormulas} = flags
  return {
    ...jobOptions(flags),
    ...formatOptions(flags),
    metric,
    standardize,
    missing,
    columns,
    exclude,
    keep,
    guardFormulas,
  }
}
