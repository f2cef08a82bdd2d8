import {Errors, Flags} from '@oclif/core'
import {GpumineCommand} from '../shared/command.ts'
import {jobFlags, jobOptions} from '../shared/job-flags.ts'
import {fileArgument, formatFlags, formatOptions, modelArgument} from '../shared/table-flags.ts'

const PIPE_WIDTH = 120

const pairFlag = Flags.custom<string>({
  parse: async (text) => {
    if (text.includes('=')) return text
    throw new Errors.CLIError(`Expected FROM=TO, but got "${text}".`)
  },
})

export class BayesEvaluate extends GpumineCommand {
  static override summary = 'Score a naive Bayes model on rows whose classes are known.'
  static override description = 'Prints the accuracy, the precision and recall of each class, and the confusion matrix.'
  static override examples = [
    'gpumine bayes evaluate iris.json datasets/iris.csv',
    "gpumine bayes evaluate iris.json datasets/iris.csv --label-map 'Iris-setosa=setosa' --report scores.html",
  ]
  static override args = {model: modelArgument, file: fileArgument}
  static override flags = {
    label: Flags.string({helpValue: 'COLUMN', summary: 'The column of true classes. As in training by default.'}),
    'label-map': pairFlag({
      multiple: true,
      multipleNonGreedy: true,
      helpValue: 'FROM=TO',
      summary: 'Read the label FROM as the class TO. Repeatable.',
    }),
    ...formatFlags,
    ...jobFlags,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(BayesEvaluate)
    const {evaluateBayes} = await import('../../src/algorithms/bayes/library.ts')
    const {evaluationText} = await import('../../src/algorithms/bayes/evaluation-text.ts')
    const evaluation = await evaluateBayes(args.model, args.file ?? [], {
      ...jobOptions(flags),
      ...formatOptions(flags),
      ...this.runOptions(flags),
      label: flags.label,
      labelMap: flags['label-map'],
    })
    if (flags.json) await this.printJson(evaluation)
    else await this.print(evaluationText(evaluation, process.stdout.columns || PIPE_WIDTH))
  }
}
