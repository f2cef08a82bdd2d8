import {Args, Flags, type Interfaces} from '@oclif/core'
import type {FormatOptions} from '../../src/core/table.ts'
import {countFlag} from './flag-values.ts'
import {stepFlags} from './step-flags.ts'

export const fileArgument = Args.string({
  description: 'Tables to read: files, globs or - for stdin. Stdin by default.',
  ignoreStdin: true,
  multiple: true,
})

export const modelArgument = Args.string({
  description: 'A model file, or - for stdin.',
  ignoreStdin: true,
  required: true,
})

const helpGroup = 'FORMAT'

export const formatFlags = {
  ...stepFlags,
  delimiter: Flags.string({helpGroup, helpValue: 'CHAR', summary: 'What separates cells. Guessed by default.'}),
  quote: Flags.string({
    helpGroup,
    helpValue: 'CHAR|none',
    summary: 'What encloses a cell, or backslash for \\". Guessed by default.',
  }),
  header: Flags.boolean({helpGroup, allowNo: true, summary: 'Whether the first row holds names. Guessed by default.'}),
  skip: countFlag({helpGroup, summary: 'Lines to skip at the top of each file.'}),
  decimal: Flags.string({helpGroup, helpValue: 'CHAR', summary: 'The decimal mark: . or , Guessed by default.'}),
  encoding: Flags.string({helpGroup, helpValue: 'NAME', summary: 'Such as utf-8 or shift_jis. Guessed by default.'}),
  names: Flags.string({helpGroup, helpValue: 'LIST', summary: "Names for the columns, in place of the header's."}),
  na: Flags.string({
    helpGroup,
    helpValue: 'LIST',
    summary: 'Cells that mean "missing", in place of ,NA,N/A,NaN,null,?,\\N',
  }),
  'on-bad-row': Flags.option({options: ['error', 'skip'] as const})({
    helpGroup,
    default: 'error',
    summary: 'What to do with a row that cannot be read.',
  }),
}

/** `GpumineCommand.parse` adds `steps`, as only it sees the order of the flags. */
export function formatOptions(
  flags: Interfaces.InferredFlags<typeof formatFlags> & Pick<FormatOptions, 'steps'>,
): FormatOptions {
  return {
    steps: flags.steps,
    stepMemoryBytes: flags['step-memory'],
    delimiter: flags.delimiter,
    quote: flags.quote,
    header: flags.header,
    skip: flags.skip,
    decimal: flags.decimal,
    encoding: flags.encoding,
    names: flags.names?.split(',').map((name) => name.trim()),
    na: flags.na?.split(',').map((text) => text.trim()),
    onBadRow: flags['on-bad-row'],
  }
}

export const columnFlags = {
  columns: Flags.string({
    helpGroup: 'COLUMN',
    helpValue: 'LIST',
    summary: 'Columns to use: names, 1-based positions and ranges, such as age,5-9.',
  }),
  exclude: Flags.string({helpGroup: 'COLUMN', helpValue: 'LIST', summary: 'Columns to leave out.'}),
}

export const guardFlag = Flags.boolean({
  helpGroup: 'OUTPUT',
  summary: "Put ' before each cell that a spreadsheet would run as a formula.",
})

export const carryFlags = {
  append: Flags.boolean({helpGroup: 'OUTPUT', exclusive: ['keep'], summary: 'Put the whole input row in front.'}),
  keep: Flags.string({
    helpGroup: 'OUTPUT',
    helpValue: 'LIST',
    summary: 'Put these cells in front. They are never features.',
  }),
  'guard-formulas': guardFlag,
}

export const outputFlag = Flags.string({
  helpGroup: 'OUTPUT',
  helpValue: 'OUT',
  summary: 'Write to this file in place of stdout. A table may be .csv, .tsv, .jsonl, .parquet or .npy.',
})

export const threadsFlag = countFlag({min: 1, summary: 'Threads to use. All cores by default.'})
