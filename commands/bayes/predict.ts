import {Flags} from '@oclif/core'
import {decisionFlags} from '../shared/classifier-flags.ts'
import {GpumineCommand} from '../shared/command.ts'
import {jobFlags, jobOptions} from '../shared/job-flags.ts'
import {standardizeFlag} from '../shared/standardize-flag.ts'
import {carryFlags, fileArgument, formatFlags, formatOptions, modelArgument, outputFlag} from '../shared/table-flags.ts'

export class BayesPredict extends GpumineCommand {
  static override summary = "Predict each row's class with a naive Bayes model."
  static override description = "Prints CSV with one line for each input record, in the input's order."
  static override examples = [
    'gpumine bayes predict iris.json datasets/iris.csv --proba',
    'gpumine bayes predict wine.json datasets/wine.csv --keep cultivar --output predictions.csv',
  ]
  static override args = {model: modelArgument, file: fileArgument}
  static override flags = {
    proba: Flags.boolean({helpGroup: 'OUTPUT', summary: "Add each class's probability."}),
    ...decisionFlags,
    ...carryFlags,
    output: outputFlag,
    ...formatFlags,
    standardize: standardizeFlag,
    ...jobFlags,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(BayesPredict)
    const {proba, positive, threshold, append, keep, output = '-'} = flags
    this.requireFileWithJson(flags.json, output, 'the predictions', '--output')
    const {predictBayes} = await import('../../src/algorithms/bayes/library.ts')
    const options = {
      ...jobOptions(flags),
      ...formatOptions(flags),
      standardize: flags.standardize,
      ...this.runOptions(flags),
      proba,
      append,
      keep,
    }
    const {report} = await predictBayes(args.model, args.file ?? [], {
      ...options,
      positive,
      threshold,
      guardFormulas: flags['guard-formulas'],
      output: this.csvTarget(output),
    })
    if (flags.json) await this.printJson(report)
  }
}
