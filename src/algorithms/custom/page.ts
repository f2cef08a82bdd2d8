import {number} from '../../output/report/format.ts'
import {page, section, table, verbatim} from '../../output/report/page.ts'
import {plainResult, resultText, tableOf} from './result-text.ts'
import type {RunJobReport} from './run.ts'

export function jobPage(file: string, report: RunJobReport): string {
  const result = plainResult(report.result)
  const [names, ...rows] = tableOf(result) ?? []
  const body = names ? table(names, rows) : verbatim(resultText(result))
  return page({
    title: file,
    report,
    facts: {Rows: number(report.rows), Columns: number(report.columns.length), Passes: number(report.passes)},
    sections: section('Result', 'What the job returned.', body, true),
  })
}
