// Adds up what the blocks say of each step, for the report.
import {UserError} from '../../core/errors.ts'
import type {Run} from '../../core/run.ts'
import type {StepCount, StepReport} from '../../core/steps.ts'
import {countOf, printableLine} from '../../core/terminal-text.ts'

export function noRowsLeft(step: string, rowsIn: number): UserError {
  return new UserError(`${printableLine(step)} leaves no rows: it was given ${countOf(rowsIn, 'row')}.`, {
    code: 'no-rows',
    cure: 'Loosen the step. To see the rows that reach it, give the steps before it to gpumine transform.',
  })
}

/** A later read may stop early, at a --limit, and must not be remarked on with other counts. */
const remarked = new WeakSet<StepReport>()

/** Of one whole read. */
export class Tally {
  private readonly reports: readonly StepReport[]
  private readonly totals: Required<StepCount>[]

  /** One report for each step of the stages. */
  constructor(reports: readonly StepReport[]) {
    this.reports = reports
    this.totals = reports.map(() => ({rowsIn: 0, rowsOut: 0, unmatched: 0, ms: 0}))
  }

  get rowCount(): number {
    return this.totals.at(-1)?.rowsOut ?? 0
  }

  add(counts: readonly StepCount[] = []): void {
    for (const [at, count] of counts.entries())
      for (const key of ['rowsIn', 'rowsOut', 'unmatched', 'ms'] as const) this.totals[at][key] += count[key] ?? 0
  }

  settle(run: Run): void {
    for (const [at, {rowsIn, rowsOut, unmatched, ms}] of this.totals.entries()) {
      const report = this.reports[at]
      const {step} = Object.assign(report, {rowsIn, rowsOut, ms: Math.round(1000 * (report.ms + ms)) / 1000})
      if (rowsOut === 0) throw noRowsLeft(step, rowsIn)
      if (unmatched === 0 || remarked.has(report)) continue
      remarked.add(report)
      if (step.startsWith('--one-hot'))
        run.note(
          'unseen-values',
          `${step} gives only zeros to ${countOf(unmatched, 'row')} with a value that training did not see.`,
        )
      else if (unmatched === rowsIn)
        run.warn(
          'join-unmatched',
          `${step} matches none of the ${countOf(rowsIn, 'row')}. Check that both tables spell the keys alike.`,
        )
      else
        run.note(
          'join-unmatched',
          `${step} finds no match for ${countOf(unmatched, 'row')} of ${rowsIn.toLocaleString('en')}, whose new cells are empty.`,
        )
    }
  }
}
