import {evaluateFlags, evaluateOptions} from '../shared/classifier-flags.ts'
import {GpumineCommand} from '../shared/command.ts'
import {jobFlags, jobOptions} from '../shared/job-flags.ts'
import {standardizeFlag} from '../shared/standardize-flag.ts'
import {fileArgument, formatFlags, formatOptions, modelArgument} from '../shared/table-flags.ts'

const PIPE_WIDTH = 120

export class BayesEvaluate extends GpumineCommand {
  static override summary = 'Score a naive Bayes model on rows whose classes are known.'
  static override description =
    'Prints the accuracy, the log loss, for two classes the AUC, the scores of each class, and the confusion matrix.'
  static override examples = [
    'gpumine bayes evaluate iris.json datasets/iris.csv',
    "gpumine bayes evaluate iris.json datasets/iris.csv --label-map 'Iris-setosa=setosa' --report scores.html",
  ]
  static override args = {model: modelArgument, file: fileArgument}
  static override flags = {
    ...evaluateFlags,
    ...formatFlags,
    standardize: standardizeFlag,
    ...jobFlags,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(BayesEvaluate)
    const {evaluateBayes} = await import('../../src/algorithms/bayes/library.ts')
    const {classScoresText} = await import('../../src/primitives/classifiers/score-text.ts')
    const evaluation = await evaluateBayes(args.model, args.file ?? [], {
      ...jobOptions(flags),
      ...formatOptions(flags),
      standardize: flags.standardize,
      ...this.runOptions(flags),
      ...evaluateOptions(flags),
    })
    if (flags.json) await this.printJson(evaluation)
    else await this.print(classScoresText(evaluation, evaluation.rows, process.stdout.columns || PIPE_WIDTH))
  }
}
