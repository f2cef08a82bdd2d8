// A table in one of our databases, read as if it were a file.
import type {LoadPlan} from '../../core/table.ts'
import type {TypedJob} from '../columnar.ts'
import {headRowCount} from '../limits.ts'
import {MissingCells} from '../missing.ts'
import {headCellAt, headExpression, kindOf} from '../parquet/file.ts'
import {blockBytesOf, type Cut, type TableFile} from '../table-file.ts'
import type {HeldPiece} from './held-piece.ts'
import type {Database} from './open.ts'
import {type ColumnSql, queryOf, type Selection, selectionFor} from './selection.ts'
import type {Batch} from './vectors.ts'

/** Doubles are left for the threads to spell, which do it several times faster than DuckDB, and side by side. */
function selectionsFor(job: TypedJob, columns: ColumnSql[]): Pick<HeldPiece, 'selection' | 'carried'> {
  const {fields, carry = []} = job.plan
  const select = (part: Pick<LoadPlan, 'fields' | 'carry'>): Selection =>
    selectionFor({...job, plan: {...job.plan, ...part}}, columns.length, (position) => columns[position])
  const selection = select({fields, carry: []})
  const carried = carry.map((column) => {
    const {value, type} = columns[job.positions[column]]
    const [cell] = type === 'DOUBLE' ? [{sql: value, type} as const] : select({fields: [], carry: [column]}).expressions
    return selection.expressions.push(cell) - 1
  })
  return {selection, carried}
}

async function* piecesOf(
  database: Database,
  file: TableFile,
  columns: ColumnSql[],
  cut: Cut,
): AsyncGenerator<HeldPiece> {
  const {path: table, estimatedRowCount: rowCount, sizeBytes} = file
  const {selection, carried} = selectionsFor(cut.job, columns)
  const step = Math.ceil((rowCount * blockBytesOf(cut)) / sizeBytes)
  const held: Batch[] = []
  let [start, firstRow, endRow] = [0, 0, 0]
  for await (const batch of database.stream(queryOf(selection.expressions, table))) {
    held.push(structuredClone(batch))
    endRow += batch.rowCount
    while (start < rowCount && Math.min(start + step, rowCount) <= endRow) {
      const bounds = [start, (start = Math.min(start + step, rowCount))]
      const piece = {bounds, selection, carried, batches: [...held], firstRow, sizeBytes: (step * sizeBytes) / rowCount}
      yield {format: 'held', blockCount: 1, ...piece}
      while (held.length > 0 && firstRow + held[0].rowCount <= start) firstRow += held.splice(0, 1)[0].rowCount
    }
  }
}

/** The table's name is the file's path. */
export async function openHeld(database: Database, table: string, names: string[]): Promise<TableFile> {
  const described = await database.rows<{column_name: string; column_type: string}>(`DESCRIBE ${table}`)
  const columns = described.map(({column_name: value, column_type: type}) => ({value, type}))
  const [{rowCount}] = await database.rows<{rowCount: number}>(`SELECT count(*) AS rowCount FROM ${table}`)
  const missing = new MissingCells([''])
  const first = queryOf(columns.map(headExpression), `${table} WHERE rowid < ${headRowCount(names.length)}`)
  const head = await database.withBatches(first, (batches) =>
    batches.flatMap((batch) =>
      Array.from({length: batch.rowCount}, (_, row) => batch.columns.map((own) => headCellAt(own, row, missing))),
    ),
  )
  const headBytes = head
    .flat()
    .reduce<number>(
      (sum, cell) => sum + 8 + (typeof cell === 'number' ? 0 : cell.length * (Array.isArray(cell) ? 4 : 1)),
      0,
    )
  const file: TableFile = {
    path: table,
    format: {format: 'matrix'},
    names,
    columnCount: names.length,
    declared: columns.map(({type}) => ({kind: kindOf(type), type})),
    head,
    estimatedRowCount: rowCount,
    sizeBytes: rowCount && Math.ceil((rowCount * headBytes) / head.length),
    pieces: (cut) => piecesOf(database, file, columns, cut),
    lineAt: (row) => row + 1,
  }
  return file
}
