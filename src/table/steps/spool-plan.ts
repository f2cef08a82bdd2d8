// How one block's rows reach the pile: merged into groups, or as they are and with the least work for DuckDB.
import type {Spooling, SqlInput, SqlStage} from '../../core/stages.ts'

/** A block's groups are merged at once only if that shrinks it this many times. Otherwise the work would be done twice. */
const LEAST_ROWS_PER_GROUP = 4
/** Counting a block's groups takes as long as its steps, so the answer stands for the blocks after it. */
const BLOCKS_PER_TRIAL = 32

/** This thread's latest grouping. */
let trial = {select: '', blockCount: 0, merges: false}

export type Way = 'trial' | 'merged' | 'rows'

export function nextWay({groups}: Spooling): Way {
  if (!groups) return 'rows'
  if (trial.select !== groups.select) trial = {select: groups.select, blockCount: 0, merges: false}
  return trial.blockCount++ % BLOCKS_PER_TRIAL === 0 ? 'trial' : trial.merges ? 'merged' : 'rows'
}

/** Whether to merge this block and the next ones. */
export const judgeTrial = (rowCount: number, groupCount: number): boolean =>
  (trial.merges = rowCount >= LEAST_ROWS_PER_GROUP * groupCount)

/** By spooled column: the input of doubles that it only copies. */
export function copiedInputs({inputs}: SqlStage, {columns}: Spooling): (SqlInput | undefined)[] {
  const doubles = new Map(inputs.flatMap((own) => (own.isNumber && own.type === 'DOUBLE' ? [[own.id, own]] : [])))
  return columns.map(({id, copies}) => doubles.get(copies?.id ?? id))
}

/** The stage without the inputs that no expression needs. */
export function leanStage(stage: SqlStage, spooling: Spooling): SqlStage {
  const copied = copiedInputs(stage, spooling)
  const layers = copied.includes(undefined) ? stage.layers : stage.layers.slice(0, -1)
  const named = new Set(
    [spooling.tail, ...layers.flatMap(({before, after}) => [before, after])].join().match(/"#\d+"/g),
  )
  const absent = new Set(copied.filter((own) => own && !named.has(own.id)))
  return {...stage, inputs: stage.inputs.map((own) => (absent.has(own) ? {...own, isAbsent: true} : own))}
}
