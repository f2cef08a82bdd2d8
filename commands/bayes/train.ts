import {Errors, Flags} from '@oclif/core'
import {labelFlags, validationFlags} from '../shared/classifier-flags.ts'
import {GpumineCommand} from '../shared/command.ts'
import {countFlag, numberFlag} from '../shared/flag-values.ts'
import {jobFlags, jobOptions} from '../shared/job-flags.ts'
import {standardizeFlag} from '../shared/standardize-flag.ts'
import {columnFlags, fileArgument, formatFlags, formatOptions} from '../shared/table-flags.ts'

/** A class name may hold commas and equals signs: a pair ends where `=NUMBER` meets a comma or the end. */
const priorsFlag = Flags.custom<Record<string, number>>({
  parse: async (text) => {
    const pairs = [...text.matchAll(/(.*?)=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?:,\s*|$)/gisy)]
    const priors = Object.fromEntries(pairs.map(([, name, prior]) => [name, Number(prior)]))
    const isWhole = pairs.length > 0 && pairs.map(([pair]) => pair).join('') === text
    if (isWhole && Object.keys(priors).length === pairs.length) return priors
    throw new Errors.CLIError(`Expected each class once, as in spam=0.2,ham=0.8, but got "${text}".`)
  },
})

export class BayesTrain extends GpumineCommand {
  static override summary = 'Train a naive Bayes classifier on numbers, categories, words and gaps.'
  static override description =
    'Unless they are listed, numeric columns are Gaussian and text columns categorical. Prints the model as JSON.'
  static override examples = [
    'gpumine bayes train datasets/iris.csv --cv 5 --model iris.json',
    'gpumine bayes train datasets/iris.csv | gpumine bayes predict - datasets/iris.csv',
    'gpumine bayes train datasets/wine.csv --label cultivar --bins 8 --hosts hosts.json --model wine.json',
  ]
  static override args = {file: fileArgument}
  static override flags = {
    ...labelFlags,
    categorical: Flags.string({helpValue: 'LIST', summary: 'Columns whose values are categories, even if numeric.'}),
    multinomial: Flags.string({helpValue: 'LIST', summary: 'Columns of counts that make up one distribution.'}),
    text: Flags.string({helpValue: 'LIST', summary: 'Columns of free text, whose words are counted.'}),
    ngrams: countFlag({min: 1, default: 1, summary: 'Count the runs of up to N words too.'}),
    'min-count': countFlag({min: 1, default: 1, summary: 'Leave out the words that occur fewer than N times.'}),
    bins: countFlag({min: 2, summary: 'Cut numeric columns into at most N quantile bins, in place of Gaussians.'}),
    alpha: numberFlag({min: 0, default: 1, helpValue: 'X', summary: 'Added to every count.'}),
    'var-smoothing': numberFlag({
      min: 0,
      default: 1e-9,
      helpValue: 'X',
      summary: "The share of the widest column's variance that is added to every variance.",
    }),
    priors: priorsFlag({helpValue: 'CLASS=P,...', summary: "Priors, in place of the classes' shares of the rows."}),
    ...validationFlags,
    model: Flags.string({helpGroup: 'OUTPUT', helpValue: 'OUT', summary: 'Write the model here in place of stdout.'}),
    ...columnFlags,
    ...formatFlags,
    standardize: standardizeFlag,
    ...jobFlags,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(BayesTrain)
    if (flags.model === '-') this.requireFileWithJson(flags.json, flags.model, 'the model', '--model')
    const {trainBayes} = await import('../../src/algorithms/bayes/library.ts')
    const {serializeDocument} = await import('../../src/output/model-file.ts')
    const {label, categorical, multinomial, bins, alpha, weights, priors, columns, exclude, text, ngrams, holdout, cv} =
      flags
    const options = {
      ...jobOptions(flags),
      ...formatOptions(flags),
      standardize: flags.standardize,
      ...this.runOptions(flags),
      label,
      categorical,
      multinomial,
      bins,
      alpha,
      weights,
      priors,
      columns,
      exclude,
      text,
      ngrams,
      holdout,
      cv,
      minCount: flags['min-count'],
      varSmoothing: flags['var-smoothing'],
    }
    const {model, report} = await trainBayes(args.file ?? [], {...options, model: flags.model})
    // With no file to go to, the model travels inside the report.
    if (flags.json) await this.printJson(flags.model === undefined ? {...report, model} : report)
    else if (flags.model === undefined) await this.print(serializeDocument(model))
  }
}
