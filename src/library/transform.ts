import {ALL_KERNELS} from '../algorithms/index.ts'
import type {Input} from '../core/table.ts'
import {withFleet} from '../fleet/job.ts'
import {withReport} from '../output/targets.ts'
import {type TransformOptions, type TransformReport, transformOn} from '../primitives/steps/transform.ts'

async function pageOf(report: TransformReport): Promise<string> {
  const [{page}, {number}] = await Promise.all([
    import('../output/report/page.ts'),
    import('../output/report/format.ts'),
  ])
  const facts = {Rows: number(report.rows), Columns: number(report.columns.length)}
  return page({title: 'Transformed table', report, facts, sections: false})
}

export const transform = (input: Input, options: TransformOptions): Promise<TransformReport> =>
  withReport(
    options,
    () => withFleet(ALL_KERNELS, options, (fleet, run) => transformOn(fleet, run, input, options)),
    pageOf,
  )
