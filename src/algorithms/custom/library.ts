import {jobReport} from '../../core/job.ts'
import type {Input} from '../../core/table.ts'
import {type TableOutput, withTableOutput} from '../../formats/writing/table-output.ts'
import {type ReportOptions, type Target, withReport} from '../../output/targets.ts'
import {userFault} from '../../primitives/user-code/module.ts'
import type {CarryOptions} from '../../table/columns.ts'
import {writeByRow} from './by-row.ts'
import {plainResult, writeResult} from './result-text.ts'
import * as custom from './run.ts'

export interface JobOutputs extends ReportOptions, CarryOptions {
  /** Where to write the result: a list of records as a table, text as it is, and anything else as JSON. */
  output?: Target
  /** Where to write what the job gave to `table.output`. Without it, that takes the place of an absent result. */
  byRow?: Target
}

export interface RunJobOptions extends custom.RunJobOptions, JobOutputs {}

type Finish<Result> = (job: custom.FinishedJob) => Promise<custom.RunJobReport<Result>>

export function deliverJob<Result>(
  file: string,
  options: JobOutputs,
  start: (finish: Finish<Result>) => Promise<custom.RunJobReport<Result>>,
): Promise<custom.RunJobReport<Result>> {
  const finishing =
    (output?: TableOutput, byRow?: TableOutput): Finish<Result> =>
    async (job) => {
      const {result, columns, passes, asked, fleet, run, dataset} = job
      if (byRow && !asked) {
        throw userFault(
          file,
          undefined,
          'the job gives no output by row.',
          'Call `table.output`, or leave out --by-row.',
        )
      }
      const rows = asked && (byRow ?? (result === null ? output : undefined))
      if (rows) await writeByRow(rows, asked, job, {...options, keep: job.keep ?? options.keep})
      else if (options.append)
        run.warn('no-rows-written', '--append adds to output by row. Pass --by-row OUT for that.')
      if (output && output !== rows) await writeResult(output, plainResult(result))
      return {result: result as Result, columns, passes, ...jobReport(fleet, run, dataset)}
    }
  return withReport(
    options,
    () =>
      withTableOutput(options.output, options, (output) =>
        withTableOutput(options.byRow, options, (byRow) => start(finishing(output, byRow))),
      ),
    async (report) => (await import('./page.ts')).jobPage(file, report),
  )
}

export function runJob<Result = unknown>(
  file: string,
  input: Input,
  options: RunJobOptions = {},
): Promise<custom.RunJobReport<Result>> {
  return deliverJob<Result>(file, options, (finish) => custom.runJob(file, input, options, finish))
}
