import {GpumineCommand} from './shared/command.ts'
import {jobFlags, jobOptions} from './shared/job-flags.ts'
import {standardizeFlag} from './shared/standardize-flag.ts'
import {columnFlags, fileArgument, formatFlags, formatOptions, guardFlag, outputFlag} from './shared/table-flags.ts'

export class Transform extends GpumineCommand {
  static override summary = 'Filter, derive, join, group and sort a table, and print or write it.'
  static override description = "Steps run in the order written. Expressions are DuckDB's SQL."
  static override examples = [
    "gpumine transform datasets/iris.csv --where 'petal_length > 5' --derive 'area = petal_length * petal_width'",
    "gpumine transform datasets/iris.csv --group-by species --aggregate 'n = count(*)' --output counts.parquet",
  ]
  static override args = {file: fileArgument}
  static override flags = {
    output: outputFlag,
    'guard-formulas': guardFlag,
    ...columnFlags,
    ...formatFlags,
    standardize: standardizeFlag,
    ...jobFlags,
  }
  protected override readonly rewritesRows = true

  async run(): Promise<void> {
    const {args, flags} = await this.parse(Transform)
    this.requireFileWithJson(flags.json, flags.output, 'the table', '--output')
    const {transform} = await import('../src/library/transform.ts')
    const {columns, exclude} = flags
    const report = await transform(args.file ?? [], {
      ...jobOptions(flags),
      ...formatOptions(flags),
      standardize: flags.standardize,
      ...this.runOptions(flags),
      columns,
      exclude,
      output: this.csvTarget(flags.output ?? '-') ?? '-',
      guardFormulas: flags['guard-formulas'],
    })
    if (flags.json) await this.printJson(report)
  }
}
