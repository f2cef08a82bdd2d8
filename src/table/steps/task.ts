// A piece of a file, with the stages that its rows go through in the thread that parses it.
import type {Staging} from '../../core/stages.ts'
import type {ParsedBlock} from '../../formats/block-builder.ts'
import type {TypedJob} from '../../formats/columnar.ts'
import {useDuckDbIn} from '../../formats/duckdb/library.ts'
import {mayUseDuckDb, parsePiece, type Task} from '../../formats/pieces.ts'

export interface Staged {
  staging: Staging
  /** What is wanted of the rows that leave the stages. The task's own job reads the file. */
  job: TypedJob
  /** The number of the piece's first row, where a stage needs it. */
  firstRow: number
  /** A host may be sent DuckDB after its threads have started. */
  duckDbFolder?: string
}

export interface StagedTask extends Task {
  staged?: Staged
}

export const taskMayUseDuckDb = ({piece, staged}: StagedTask): boolean => staged !== undefined || mayUseDuckDb(piece)

export async function performTask({staged, ...task}: StagedTask): Promise<ParsedBlock[]> {
  const blocks = await parsePiece(task)
  if (!staged || task.skims) return blocks
  if (staged.duckDbFolder) useDuckDbIn(staged.duckDbFolder)
  const {runStages} = await import('./block.ts')
  const results: ParsedBlock[] = []
  let {firstRow} = staged
  for (const block of blocks) {
    results.push(await runStages(block, task, staged.staging, staged.job, firstRow))
    firstRow += block.rowCount
  }
  return results
}
