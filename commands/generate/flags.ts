import type {Interfaces} from '@oclif/core'
import type {GenerateOptions} from '../../src/table/generate/repeat.ts'
import {countFlag, sizeFlag} from '../shared/flag-values.ts'
import {reportFlags, seedFlag} from '../shared/job-flags.ts'
import {outputFlag, threadsFlag} from '../shared/table-flags.ts'

export const generateFlags = {
  rows: countFlag({min: 1, summary: 'How many rows to write, such as 5000 or 16M.'}),
  size: sizeFlag({summary: 'How much text to write, such as 1GB, in place of --rows.'}),
  seed: seedFlag,
  threads: threadsFlag,
  output: outputFlag,
  quiet: reportFlags.quiet,
}

export function generateOptions(flags: Interfaces.InferredFlags<typeof generateFlags>): GenerateOptions {
  const {rows, size: sizeBytes, seed, threads, output = '-'} = flags
  return {rows, sizeBytes, seed, threads, output}
}

/** Rows that scroll past on a terminal are their own progress. */
export const wantsNoBar = ({quiet, output = '-'}: {quiet?: boolean; output?: string}): {quiet?: boolean} => ({
  quiet: quiet || (output === '-' && process.stdout.isTTY),
})
