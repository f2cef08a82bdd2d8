import type {ComputeStage} from '../../core/stages.ts'
import {blockOf, type TypedJob} from '../../formats/columnar.ts'
import {csvCell} from '../../output/csv.ts'
import {cellsOf} from '../../formats/cells.ts'
import {type ComputedColumn, compute} from './computer.ts'
import {type Frame, noColumns, RowFault} from './frame.ts'
import {isWanted, type Need} from './needs.ts'
import {spelled} from './spelled.ts'

/** Gives the rows back with the missing cells of `dropped` among them. */
function spread(column: ComputedColumn, dropped: Uint32Array): ComputedColumn {
  if (dropped.length === 0) return column
  const isDropped = new Set(dropped)
  const withGaps = (values: ArrayLike<number>, gap: number): number[] => {
    let next = 0
    return Array.from({length: values.length + dropped.length}, (_, row) => (isDropped.has(row) ? gap : values[next++]))
  }
  if (!ArrayBuffer.isView(column)) return {...column, codes: Int32Array.from(withGaps(column.codes, -1))}
  return (column instanceof Float32Array ? Float32Array : Float64Array).from(withGaps(column, Number.NaN))
}

export async function runComputeStage(
  {step, columns, origins}: ComputeStage,
  frame: Frame,
  need: Need,
  job: TypedJob,
): Promise<void> {
  if (!isWanted(origins, need)) return frame.advance(origins, need, noColumns())
  const plan = {...step.plan, fixedNarrowing: true}
  const names = plan.fields.map(({column}) => columns[column].name)
  const stretch = {rows: frame.typedRows(plan.fields), from: 0, to: frame.rowCount}
  const block = blockOf({...job, plan, names, exact: undefined, seenTexts: undefined}, [stretch], 0, 0, 0)
  if (block.fault) throw new RowFault(block.fault)
  const results = await compute(step, {...block, id: 0})
  const made = noColumns()
  const each = (wanted: number[], take: (index: number, column: ComputedColumn) => unknown): void => {
    for (const at of wanted) if (origins[at] < 0) take(~origins[at], spread(results[~origins[at]], block.dropped))
  }
  each(need.numbers, (index, values) =>
    made.numbers.set(
      index,
      ArrayBuffer.isView(values) ? {kind: 'numbers', values, start: 0, step: 1} : spelled(values),
    ),
  )
  each(need.texts, (index, column) => made.texts.set(index, spelled(column)))
  each(need.carry, (index, column) => made.carry.set(index, cellsOf(spelled(column, csvCell))))
  frame.advance(origins, need, made)
}
