// `gpumine transform`: only the steps, and then the table as it stands.
import type {Fleet} from '../../core/fleet.ts'
import {type JobOptions, type JobReport, jobReport} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import type {FormatOptions, Input} from '../../core/table.ts'
import {withTableOutput} from '../../formats/writing/table-output.ts'
import type {ReportOptions, TableTarget} from '../../output/targets.ts'
import {allNames, type ColumnOptions} from '../../table/columns.ts'
import {writeCells} from '../../table/convert.ts'
import {openStepped} from './open.ts'
import {writeComponents} from './write-components.ts'

export interface TransformOptions extends JobOptions, FormatOptions, ColumnOptions, ReportOptions {
  /** A path, `-` for stdout, or a function that takes CSV. */
  output: TableTarget
  guardFormulas?: boolean
}

export interface TransformReport extends JobReport {
  columns: string[]
}

export function transformOn(fleet: Fleet, run: Run, input: Input, options: TransformOptions): Promise<TransformReport> {
  return withTableOutput(options.output, options, async (output) => {
    const {table, options: chosen} = await openStepped(fleet, input, options, run, {reads: 'once', writesAll: true})
    const extent = await writeComponents(table, output, chosen, run)
    if (extent) return {...jobReport(fleet, run, extent), columns: allNames(table.schema)}
    const rows = table.carried()
    const columns = await run.stage('write', () =>
      writeCells({schema: table.schema, read: rows.read}, output, {...chosen, onBadRow: undefined}, run),
    )
    return {...jobReport(fleet, run, rows.extent), columns}
  })
}
