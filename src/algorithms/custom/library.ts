import type {Input} from '../../core/table.ts'
import {withTableOutput} from '../../formats/writing/table-output.ts'
import {type ReportOptions, type Target, withReport} from '../../output/targets.ts'
import {plainResult, writeResult} from './result-text.ts'
import * as custom from './run.ts'

export interface JobOutputs extends ReportOptions {
  /** Where to write the result: a list of records as a table, text as it is, and anything else as JSON. */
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
    withTableOutput(options.output, options, async (output) => {
      const report = await job()
      if (output) await writeResult(output, plainResult(report.result))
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
