import {GpumineCommand} from './shared/command.ts'
import {reportFlags} from './shared/job-flags.ts'
import {columnFlags, fileArgument, formatFlags, formatOptions, threadsFlag} from './shared/table-flags.ts'

export class Inspect extends GpumineCommand {
  static override summary = 'Show how a table is read, and what its columns hold.'
  static override examples = ['gpumine inspect datasets/iris.csv', 'gpumine inspect datasets/wine.csv --json']
  static override args = {file: fileArgument}
  static override flags = {...columnFlags, ...reportFlags, threads: threadsFlag, ...formatFlags}

  async run(): Promise<void> {
    const {args, flags} = await this.parse(Inspect)
    const {inspectTable} = await import('../src/table/inspect.ts')
    const {inspectText} = await import('../src/table/inspect-text.ts')
    const {columns, exclude, threads} = flags
    const options = {...formatOptions(flags), ...this.runOptions(flags), columns, exclude, threads}
    const report = await inspectTable(args.file ?? [], options)
    await (flags.json ? this.printJson(report) : this.print(inspectText(report)))
  }
}
