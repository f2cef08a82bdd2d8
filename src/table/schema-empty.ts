// The first rows say nothing of a column that is empty in all of them, so later rows are asked.
import {UserError} from '../core/errors.ts'
import {Run} from '../core/run.ts'
import type {Field} from '../core/table.ts'
import {looksNumeric, type NumberStyle, parseNumber} from '../formats/csv/numbers.ts'
import {HEAD_ROW_COUNT} from '../formats/limits.ts'
import {MissingCells} from '../formats/missing.ts'
import type {Source} from '../formats/source.ts'
import {describeColumn} from './schema.ts'

/** So that a column that is empty throughout costs a large table little. */
const MOST_CELL_COUNT = 2 ** 25

/** Gives such columns of the source's schema the kind of their first values, or marks them as empty. */
export async function describeEmptyColumns(source: Source, na: string[] | undefined, run: Run): Promise<void> {
  const {heads, schema} = source
  const empty = heads.flatMap((head, column) =>
    schema.columns[column].distinctShare === 0 &&
    head.placeOf === undefined &&
    head.kind !== 'vector' &&
    head.cells.every(Number.isNaN)
      ? [column]
      : [],
  )
  if (empty.length === 0) return
  const missing = new MissingCells(na)
  const found = empty.map(() => new Set<string>())
  const fields = empty.map((column): Field => ({kind: 'text', column, missing: 'keep'}))
  let [cellCount, isWhole] = [0, true]
  try {
    for await (const {rowCount, dictionaries} of source.read({fields}, {run: new Run({signal: run.signal})})) {
      for (const [slot, texts] of found.entries()) {
        for (const text of dictionaries[slot] ?? [])
          if (texts.size < HEAD_ROW_COUNT && !missing.hasGap(text)) texts.add(text)
      }
      cellCount += rowCount * heads.length
      isWhole = cellCount < MOST_CELL_COUNT && found.some(({size}) => size < HEAD_ROW_COUNT)
      if (!isWhole) break
    }
  } catch (error) {
    // The job's own read reports it.
    if (!(error instanceof UserError)) throw error
    isWhole = false
  }
  const style: NumberStyle = {decimal: source.formats[0].decimal === ',' ? ',' : '.', groups: true}
  const numberOf = (text: string): number => parseNumber(text, style)
  for (const [slot, column] of empty.entries()) {
    const cells = Array.from(found[slot], (text) => (looksNumeric(text) ? numberOf(text) : text))
    const {kind, isFreeText, narrowing} = describeColumn({...heads[column], cells}, run)
    Object.assign(schema.columns[column], {kind, isFreeText, isEmpty: isWhole && cells.length === 0})
    if (narrowing.fallback || narrowing.isCoarse) schema.columns[column].narrowing = narrowing
  }
}
