import {Flags} from '@oclif/core'
import {GpumineCommand} from '../shared/command.ts'
import {numberFlag} from '../shared/flag-values.ts'
import {fileArgument} from '../shared/table-flags.ts'
import {searchFlags, searchOptions} from './flags.ts'

export class Dedupe extends GpumineCommand {
  static override summary = 'Find the rows that nearly repeat an earlier one, exactly.'
  static override description =
    'Prints row, duplicate_of and distance as CSV, for the nearest earlier row. Rows count from 0.'
  static override examples = [
    'gpumine dedupe datasets/iris.csv --within 0.15',
    'gpumine dedupe datasets/iris.csv --within 0 --drop --output unique.csv',
  ]
  static override args = {file: fileArgument}
  static override flags = {
    within: numberFlag({
      required: true,
      helpValue: 'DISTANCE',
      summary: 'Rows that are at most this far apart are duplicates.',
    }),
    drop: Flags.boolean({
      helpGroup: 'OUTPUT',
      summary: 'Print the input without the duplicates, in place of their list.',
    }),
    ...searchFlags,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(Dedupe)
    const {within, drop, output = '-'} = flags
    this.requireFileWithJson(flags.json, output, drop ? 'the rows' : 'the duplicates', '--output')
    const {dedupe} = await import('../../src/algorithms/neighbors/library.ts')
    const options = {...searchOptions(flags), ...this.runOptions(flags), within, drop, output: this.csvTarget(output)}
    const {report} = await dedupe(args.file ?? [], options)
    if (flags.json) await this.printJson(report)
  }
}
