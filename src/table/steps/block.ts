// Takes one parsed block through the stages, in the thread that parsed it.
import {discard} from '../../core/discard.ts'
import type {Staging} from '../../core/stages.ts'
import type {StepCount} from '../../core/steps.ts'
import type {ParsedBlock} from '../../formats/block-builder.ts'
import {blockOf, type TypedJob, typedMissingTexts} from '../../formats/columnar.ts'
import {USUAL_MISSING_TEXTS} from '../../formats/missing.ts'
import type {Task} from '../../formats/pieces.ts'
import type {Spooled} from '../../formats/source.ts'
import {runComputeStage} from './compute-stage.ts'
import {Frame, RowFault} from './frame.ts'
import {needsOf} from './needs.ts'

function missingTextsOf({piece, job: {na, plan}}: Task): readonly string[] {
  if (piece.format !== 'csv') return typedMissingTexts(na)
  // A respelled cell that the user calls missing comes as NA, or empty.
  return !na ? USUAL_MISSING_TEXTS : plan.respells ? [plan.carriesTypes ? '' : 'NA'] : na
}

/** `task` gave the raw block, and `job` says what is wanted after the stages. */
export async function runStages(
  raw: ParsedBlock,
  task: Task,
  staging: Staging,
  job: TypedJob,
  firstRow: number,
): Promise<ParsedBlock> {
  if (raw.fault) return {...raw, tracks: undefined}
  const needs = needsOf(staging, job.plan)
  const frame = new Frame(raw, needs[0], task.job.plan.carry ?? [], missingTextsOf(task))
  const stepCounts: StepCount[] = []
  let spooled: Spooled | undefined
  try {
    for (const [at, stage] of staging.stages.entries()) {
      const startedMs = performance.now()
      let counts: Omit<StepCount, 'ms'>[] = [{rowsIn: frame.rowCount, rowsOut: frame.rowCount}]
      if (stage.kind === 'compute') await runComputeStage(stage, frame, needs[at + 1], job)
      else {
        const {runSqlStage} = await import('./sql-stage.ts')
        ;({counts, spooled} = await runSqlStage(stage, frame, needs[at + 1], {job, folder: staging.folder, firstRow}))
      }
      // The steps of a stage are one query, so they share its time.
      const ms = (performance.now() - startedMs) / counts.length
      stepCounts.push(...counts.map((count) => ({...count, ms})))
    }
  } catch (error) {
    if (error instanceof RowFault) return {...raw, tracks: undefined, fault: error.fault}
    throw error
  }
  const stretch = {rows: frame.typedRows(job.plan.fields, job.plan.carry), from: 0, to: frame.rowCount}
  const isSpooling = staging.stages.some((stage) => stage.kind === 'sql' && stage.spooling)
  const block = blockOf(job, isSpooling ? [] : [stretch], raw.start, raw.end, raw.lineCount)
  discard((raw.values as Float64Array).buffer)
  return {
    ...block,
    skippedCount: raw.skippedCount + block.skippedCount,
    firstSkipped: [raw.firstSkipped, block.firstSkipped]
      .filter((fault) => fault !== undefined)
      .sort((left, right) => left.lineOffset - right.lineOffset)[0],
    remarks: [...raw.remarks, ...block.remarks],
    stepCounts,
    spooled,
  }
}
