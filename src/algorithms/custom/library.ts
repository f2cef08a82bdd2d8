import type {Input} from '../../core/table.ts'
import {guardingFormulas} from '../../output/csv.ts'
import {type ReportOptions, type Target, withReport, withTarget} from '../../output/targets.ts'
import {plainResult, resultText} from './result-text.ts'
import * as custom from './run.ts'

export interface JobOutputs extends ReportOptions {
  /** Where to write the result: a list of records as CSV, text as it is, and anything else as JSON. */
  output?: Target
  guardFormulas?: boolean
}

export interface RunJobOptions extends custom.RunJobOptions, JobOutputs {}

export function deliverJob<Result>(
  file: string,
  job: () => Promise<custom.RunJobReport<Result>>,
  options: JobOutputs,
): Promise<custom.RunJobReport<Result>> {
  const jobWithOutput = (): Promise<custom.RunJobReport<Result>> =>
    withTarget(options.output, async (write) => {
      const report = await job()
      if (!write) return report
      const {text, isCsv} = resultText(plainResult(report.result))
      await guardingFormulas(write, isCsv && options.guardFormulas)(text)
      return report
    })
  return withReport(options, jobWithOutput, async (report) => (await import('./page.ts')).jobPage(file, report))
}

export function runJob<Result = unknown>(
  file: string,
  input: Input,
  options: RunJobOptions = {},
): Promise<custom.RunJobReport<Result>> {
  return deliverJob(file, () => custom.runJob<Result>(file, input, options), options)
}
