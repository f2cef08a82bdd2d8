import type {Input} from '../../core/table.ts'
import {type ReportOptions, withReport} from '../../output/targets.ts'
import * as custom from './run.ts'

export interface RunJobOptions extends custom.RunJobOptions, ReportOptions {}

/** `gpumine run`: a job of your own, from a JavaScript or TypeScript file. */
export function runJob<Result = unknown>(
  file: string,
  input: Input,
  options: RunJobOptions = {},
): Promise<custom.RunJobReport<Result>> {
  return withReport(
    options,
    () => custom.runJob<Result>(file, input, options),
    async (report) => (await import('./page.ts')).jobPage(file, report),
  )
}
