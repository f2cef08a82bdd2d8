import {Flags} from '@oclif/core'
import {GpumineCommand} from '../shared/command.ts'
import {fileArgument, formatFlags, formatOptions} from '../shared/table-flags.ts'
import {generateFlags, generateOptions, wantsNoBar} from './flags.ts'

export class GenerateInflate extends GpumineCommand {
  static override summary = "Write seeded test data: a table's rows, repeated with noise."
  static override description =
    "Each number gets Gaussian noise of 1% of its column's standard deviation, and six significant digits."
  static override examples = ['gpumine generate inflate datasets/wine.csv --size 2MB --exclude 14 --output more.csv']
  static override args = {file: fileArgument}
  static override flags = {
    exclude: Flags.string({helpValue: 'LIST', summary: 'Numeric columns to keep as they are.'}),
    ...generateFlags,
    ...formatFlags,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(GenerateInflate)
    const {inflateTable} = await import('../../src/table/generate/inflate.ts')
    const options = {...generateOptions(flags), ...formatOptions(flags), exclude: flags.exclude}
    await inflateTable(args.file ?? [], {...options, ...this.runOptions(wantsNoBar(flags))})
  }
}
