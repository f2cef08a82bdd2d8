import type {Extent, Fleet, FleetOptions, FleetReport, InputReport} from './fleet.ts'
import type {Notice, Run, RunOptions} from './run.ts'
import type {StepReport} from './steps.ts'

export interface JobOptions extends FleetOptions, RunOptions {
  seed?: number
}

/** The fields that every report has. */
export interface JobReport extends FleetReport {
  inputs: InputReport[]
  rows: number
  rowsDropped: number
  steps: StepReport[]
  warnings: Notice[]
  notes: Notice[]
  timings: Record<string, number>
}

export function jobReport(fleet: Fleet, run: Run, extent?: Extent): JobReport {
  const report = fleet.report()
  return {
    ...report,
    reproducible: report.reproducible && run.isReproducible,
    inputs: extent?.inputs ?? [],
    rows: extent?.rowCount ?? 0,
    rowsDropped: extent?.droppedCount ?? 0,
    steps: run.steps,
    warnings: run.warnings,
    notes: run.notes,
    timings: run.timings(),
  }
}
