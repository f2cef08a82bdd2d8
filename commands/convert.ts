import {Flags} from '@oclif/core'
import {TABLE_FORMATS} from '../src/output/table-file.ts'
import {GpumineCommand} from './shared/command.ts'
import {reportFlags} from './shared/job-flags.ts'
import {columnFlags, fileArgument, formatFlags, formatOptions, guardFlag, threadsFlag} from './shared/table-flags.ts'

const helpGroup = 'OUTPUT'

export class Convert extends GpumineCommand {
  static override summary = 'Write a table as clean CSV, TSV, JSON Lines, Parquet or .npy.'
  static override description = 'A .npy file loads fastest, and holds the numeric columns only.'
  static override examples = [
    'gpumine convert datasets/wine.csv --output wine.parquet',
    'gpumine convert datasets/iris.csv --columns 1-4 --float32 --output iris.npy',
  ]
  static override args = {file: fileArgument}
  static override flags = {
    output: Flags.string({
      helpGroup,
      helpValue: 'OUT',
      required: true,
      summary: 'A name that ends in .csv, .tsv, .jsonl (each also with .gz), .parquet or .npy, or - for stdout.',
    }),
    to: Flags.option({options: TABLE_FORMATS})({helpGroup, summary: 'The format, where the name does not give it.'}),
    float32: Flags.boolean({helpGroup, summary: 'Store numbers in half the space, with about seven digits.'}),
    'guard-formulas': guardFlag,
    quiet: reportFlags.quiet,
    ...columnFlags,
    threads: threadsFlag,
    ...formatFlags,
  }
  protected override readonly rewritesRows = true

  async run(): Promise<void> {
    const {args, flags} = await this.parse(Convert)
    const {convertTable} = await import('../src/table/convert.ts')
    const {output, to, float32, columns, exclude, threads} = flags
    const options = {output, to, float32, columns, exclude, threads, guardFormulas: flags['guard-formulas']}
    await convertTable(args.file ?? [], {...options, ...formatOptions(flags), ...this.runOptions(flags)})
  }
}
