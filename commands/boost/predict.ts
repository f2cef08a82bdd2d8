import {Flags} from '@oclif/core'
import {decisionFlags} from '../shared/classifier-flags.ts'
import {GpumineCommand} from '../shared/command.ts'
import {jobFlags, jobOptions} from '../shared/job-flags.ts'
import {standardizeFlag} from '../shared/standardize-flag.ts'
import {carryFlags, fileArgument, formatFlags, formatOptions, modelArgument, outputFlag} from '../shared/table-flags.ts'

export class BoostPredict extends GpumineCommand {
  static override summary = "Predict each row's class or number with boosted trees."
  static override description = "Prints CSV with one line for each input record, in the input's order."
  static override examples = [
    'gpumine boost predict trees.json datasets/iris.csv --proba',
    'gpumine boost predict alcohol.json datasets/wine.csv --keep alcohol --output predictions.csv',
  ]
  static override args = {model: modelArgument, file: fileArgument}
  static override flags = {
    ...decisionFlags,
    proba: Flags.boolean({helpGroup: 'OUTPUT', summary: "Add each class's probability."}),
    ...carryFlags,
    output: outputFlag,
    ...formatFlags,
    standardize: standardizeFlag,
    ...jobFlags,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(BoostPredict)
    const {proba, positive, threshold, append, keep, output = '-'} = flags
    this.requireFileWithJson(flags.json, output, 'the predictions', '--output')
    const {predictBoost} = await import('../../src/algorithms/boost/library.ts')
    const {report} = await predictBoost(args.model, args.file ?? [], {
      ...jobOptions(flags),
      ...formatOptions(flags),
      standardize: flags.standardize,
      ...this.runOptions(flags),
      proba,
      positive,
      threshold,
      append,
      keep,
      guardFormulas: flags['guard-formulas'],
      output: this.csvTarget(output),
    })
    if (flags.json) await this.printJson(report)
  }
}
