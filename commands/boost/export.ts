import {Flags} from '@oclif/core'
import {GpumineCommand} from '../shared/command.ts'
import {reportFlags} from '../shared/job-flags.ts'
import {modelArgument} from '../shared/table-flags.ts'

export class BoostExport extends GpumineCommand {
  static override summary = "Write boosted trees in XGBoost's JSON format."
  static override description = 'XGBoost then gives the same predictions, with categories and missing cells too.'
  static override examples = ['gpumine boost export trees.json --output xgboost.json']
  static override args = {model: modelArgument}
  static override flags = {
    output: Flags.string({helpGroup: 'OUTPUT', helpValue: 'OUT.json', summary: 'Write here in place of stdout.'}),
    ...reportFlags,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(BoostExport)
    const {output = '-'} = flags
    this.requireFileWithJson(flags.json, output, 'the model', '--output')
    const {exportBoost} = await import('../../src/algorithms/boost/library.ts')
    const {report} = await exportBoost(args.model, {...this.runOptions(flags), output})
    if (flags.json) await this.printJson(report)
  }
}
