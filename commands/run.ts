import {guardAgainstEndlessCode} from './shared/signals.ts'
import {Args, Flags} from '@oclif/core'
import {UserError} from '../src/core/errors.ts'
import {GpumineCommand} from './shared/command.ts'
import {jobFlags, jobOptions} from './shared/job-flags.ts'
import {standardizeFlag} from './shared/standardize-flag.ts'
import {carryFlags, columnFlags, fileArgument, formatFlags, formatOptions, outputFlag} from './shared/table-flags.ts'

function splitSetting(text: string): [string, string] {
  const at = text.indexOf('=')
  if (at > 0) return [text.slice(0, at), text.slice(at + 1)]
  throw new UserError(`--set takes NAME=VALUE, but got "${text}".`, {
    code: 'bad-flag',
    cure: 'For example: --set bins=20',
  })
}

export class RunJob extends GpumineCommand {
  static override summary = 'Run a job of your own on a table.'
  static override description =
    'A list of records that the job returns is printed as CSV, text as it is, and anything else as JSON.'
  static override examples = [
    'gpumine run examples/jobs/statistics.ts datasets/wine.csv --set bins=5',
    'gpumine run examples/jobs/pca.ts datasets/iris.csv --workers 2 --by-row scores.csv',
    'gpumine run examples/jobs/logistic.ts datasets/wine.csv --label cultivar --output fit.json',
  ]
  static override args = {
    job: Args.string({description: 'A JavaScript or TypeScript job file.', ignoreStdin: true, required: true}),
    file: fileArgument,
  }
  static override flags = {
    set: Flags.string({
      helpValue: 'NAME=VALUE',
      multiple: true,
      multipleNonGreedy: true,
      summary: "Change one of the job's settings. Repeatable.",
    }),
    label: Flags.string({helpValue: 'COLUMN', summary: 'The class column, if the job reads one. The last by default.'}),
    missing: Flags.option({options: ['error', 'drop'] as const})({
      summary: "What a missing cell does to its row. The job's own rule by default.",
    }),
    ...columnFlags,
    'by-row': Flags.string({
      helpGroup: 'OUTPUT',
      helpValue: 'OUT',
      summary: "Write the job's output by row to this file, or - for stdout.",
    }),
    ...carryFlags,
    output: outputFlag,
    ...jobFlags,
    ...formatFlags,
    standardize: standardizeFlag,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(RunJob)
    const {runJob} = await import('../src/algorithms/custom/library.ts')
    const {plainResult} = await import('../src/algorithms/custom/result-text.ts')
    const {columns, exclude, label, missing, append, keep, 'by-row': byRow} = flags
    if (byRow !== undefined) this.requireFileWithJson(flags.json ?? false, byRow, 'the output by row', '--by-row')
    const settings = Object.fromEntries(flags.set?.map(splitSetting) ?? [])
    const options = {
      ...jobOptions(flags),
      ...formatOptions(flags),
      standardize: flags.standardize,
      columns,
      exclude,
      label,
      missing,
      settings,
    }
    const {output: path = '-'} = flags
    const output = (flags.json || byRow === '-') && path === '-' ? undefined : this.csvTarget(path)
    const guardFormulas = flags['guard-formulas']
    const terminal = this.runOptions(flags)
    await guardAgainstEndlessCode()
    const report = await runJob(args.job, args.file ?? [], {
      ...options,
      ...terminal,
      output,
      byRow: this.csvTarget(byRow),
      append,
      keep,
      guardFormulas,
    })
    if (flags.json) await this.printJson({...report, result: plainResult(report.result)})
  }
}
