import {Flags} from '@oclif/core'
import {DEFAULTS, MOST_ROUNDS} from '../../src/algorithms/boost/defaults.ts'
import {labelFlags, validationFlags} from '../shared/classifier-flags.ts'
import {GpumineCommand} from '../shared/command.ts'
import {countFlag, numberFlag} from '../shared/flag-values.ts'
import {checkpointFlags, checkpointOptions, jobFlags, jobOptions} from '../shared/job-flags.ts'
import {standardizeFlag} from '../shared/standardize-flag.ts'
import {columnFlags, fileArgument, formatFlags, formatOptions} from '../shared/table-flags.ts'

export class BoostTrain extends GpumineCommand {
  static override summary = 'Train boosted trees that predict a class or a number.'
  static override description =
    'Numbers, categories and missing cells are taken as they are. Prints the model as JSON. The defaults are those of XGBoost.'
  static override examples = [
    'gpumine boost train datasets/iris.csv --cv 5 --model trees.json',
    'gpumine boost train datasets/wine.csv --label alcohol --regress --early-stop 10 --model alcohol.json',
  ]
  static override args = {file: fileArgument}
  static override flags = {
    ...labelFlags,
    regress: Flags.boolean({summary: 'Predict the label as a number, in place of a class.'}),
    categorical: Flags.string({helpValue: 'LIST', summary: 'Columns whose values are categories, even if numeric.'}),
    trees: countFlag({
      min: 1,
      max: MOST_ROUNDS,
      default: DEFAULTS.trees,
      summary: 'Trees; with over two classes, for each class.',
    }),
    depth: countFlag({min: 1, default: DEFAULTS.depth, summary: 'The most splits from the root of a tree to a leaf.'}),
    'learning-rate': numberFlag({
      default: DEFAULTS.learningRate,
      helpValue: 'X',
      summary: "The share of each tree's step that is taken.",
    }),
    l2: numberFlag({
      min: 0,
      default: DEFAULTS.l2,
      helpValue: 'X',
      summary: "Added to a leaf's weight, which shrinks its value.",
    }),
    'min-child-weight': numberFlag({
      min: 0,
      default: DEFAULTS.minChildWeight,
      helpValue: 'X',
      summary: "The least sum of a leaf's hessians.",
    }),
    bins: countFlag({min: 2, max: 256, default: DEFAULTS.bins, summary: 'The most quantile bins of a numeric column.'}),
    subsample: numberFlag({
      default: DEFAULTS.subsample,
      helpValue: 'FRACTION',
      summary: 'The share of the rows that each tree sees.',
    }),
    'column-sample': numberFlag({
      default: DEFAULTS.columnSample,
      helpValue: 'FRACTION',
      summary: 'The share of the columns that each tree may use.',
    }),
    ...validationFlags,
    'early-stop': countFlag({
      min: 1,
      helpValue: 'ROUNDS',
      summary: 'Stop once so many trees have not helped the rows kept aside (a tenth by default).',
    }),
    model: Flags.string({helpGroup: 'OUTPUT', helpValue: 'OUT', summary: 'Write the model here in place of stdout.'}),
    ...columnFlags,
    ...formatFlags,
    standardize: standardizeFlag,
    ...jobFlags,
    ...checkpointFlags,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(BoostTrain)
    if (flags.model === '-') this.requireFileWithJson(flags.json, flags.model, 'the model', '--model')
    const {trainBoost} = await import('../../src/algorithms/boost/library.ts')
    const {label, weights, regress, categorical, columns, exclude, trees, depth, l2, bins, subsample, holdout, cv} =
      flags
    const {model, report} = await trainBoost(args.file ?? [], {
      ...jobOptions(flags),
      ...formatOptions(flags),
      standardize: flags.standardize,
      ...checkpointOptions(flags),
      ...this.runOptions(flags),
      label,
      weights,
      regress,
      categorical,
      columns,
      exclude,
      trees,
      depth,
      l2,
      bins,
      subsample,
      holdout,
      cv,
      learningRate: flags['learning-rate'],
      minChildWeight: flags['min-child-weight'],
      columnSample: flags['column-sample'],
      earlyStop: flags['early-stop'],
      model: flags.model ?? (flags.json ? undefined : this.print),
    })
    // With no file to go to, the model travels inside the report.
    if (flags.json) await this.printJson(flags.model === undefined ? {...report, model} : report)
  }
}
