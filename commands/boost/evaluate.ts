import {evaluateFlags, evaluateOptions} from '../shared/classifier-flags.ts'
import {GpumineCommand} from '../shared/command.ts'
import {jobFlags, jobOptions} from '../shared/job-flags.ts'
import {standardizeFlag} from '../shared/standardize-flag.ts'
import {fileArgument, formatFlags, formatOptions, modelArgument} from '../shared/table-flags.ts'

const PIPE_WIDTH = 120

export class BoostEvaluate extends GpumineCommand {
  static override summary = 'Score boosted trees on rows whose answers are known.'
  static override description =
    'Prints the accuracy, the log loss, the AUC of two classes and the confusion matrix; for a number, the RMSE, MAE and R².'
  static override examples = ['gpumine boost evaluate trees.json datasets/iris.csv --report scores.html']
  static override args = {model: modelArgument, file: fileArgument}
  static override flags = {...evaluateFlags, ...formatFlags, standardize: standardizeFlag, ...jobFlags}

  async run(): Promise<void> {
    const {args, flags} = await this.parse(BoostEvaluate)
    const {evaluateBoost} = await import('../../src/algorithms/boost/library.ts')
    const {classScoresText, numberScoresText} = await import('../../src/primitives/classifiers/score-text.ts')
    const options = {
      ...jobOptions(flags),
      ...formatOptions(flags),
      standardize: flags.standardize,
      ...this.runOptions(flags),
      ...evaluateOptions(flags),
    }
    const evaluation = await evaluateBoost(args.model, args.file ?? [], options)
    if (flags.json) await this.printJson(evaluation)
    else if ('rmse' in evaluation) await this.print(numberScoresText(evaluation, evaluation.rows))
    else await this.print(classScoresText(evaluation, evaluation.rows, process.stdout.columns || PIPE_WIDTH))
  }
}
