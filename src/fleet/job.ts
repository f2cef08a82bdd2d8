import type {Extent, Fleet, FleetOptions, FleetReport, InputReport} from '../core/fleet.ts'
import {type Notice, Run, type RunOptions} from '../core/run.ts'

export interface JobOptions extends FleetOptions, RunOptions {
  seed?: number
}

/** The fields that every report has. */
export interface JobReport extends FleetReport {
  inputs: InputReport[]
  rows: number
  rowsDropped: number
  warnings: Notice[]
  notes: Notice[]
  timings: Record<string, number>
}

export function jobReport(fleet: Fleet, run: Run, extent?: Extent): JobReport {
  return {
    ...fleet.report(),
    inputs: extent?.inputs ?? [],
    rows: extent?.rowCount ?? 0,
    rowsDropped: extent?.droppedCount ?? 0,
    warnings: run.warnings,
    notes: run.notes,
    timings: run.timings(),
  }
}

/** Opens a fleet for one job, and closes it however the job ends. */
export async function withFleet<Result>(
  options: JobOptions,
  job: (fleet: Fleet, run: Run) => Promise<Result>,
): Promise<Result> {
  const run = new Run(options)
  const {openFleet} = await import('./open.ts')
  const fleet = await openFleet(options)
  try {
    return await job(fleet, run)
  } finally {
    await fleet.close()
  }
}
