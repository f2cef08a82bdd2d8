// Aggregates that do not merge. DuckDB cannot spill their states, so it is given as many groups at a time as fit.
import type {Database} from '../../formats/duckdb/open.ts'
import type {Gathered, Gathering, Slicing} from './gathering.ts'
import type {Pile} from './pile.ts'
import {type Limits, setThreads} from './tuning.ts'

/** Of a call, for each group. */
const STATE_BYTES = 128
/** What a call that holds its values takes for each, beside the row's own bytes. Its lists grow by doubling. */
const HELD_BYTES = 32

/** The query of the result, whose groups may have been worked out already. */
export async function sliced(
  database: Database,
  {memoryBytes}: Limits,
  pile: Pile,
  gathered: Gathered,
  {finish, columns}: Gathering,
  {keys, callCount, holdingCount, isSerial}: Slicing,
): Promise<string> {
  const {rows, rowCount, sizeBytes} = gathered
  const hash = `hash(${keys.join()})`
  const counting = `SELECT approx_count_distinct(${hash}) AS count FROM ${rows}`
  const [{count: groupCount}] = keys.length > 0 ? await database.rows<{count: number}>(counting) : [{count: 1}]
  if (isSerial) await setThreads(database, 1)
  const stateBytes = groupCount * (2 * (sizeBytes / rowCount) + STATE_BYTES * callCount)
  const heldBytes = holdingCount * (sizeBytes + HELD_BYTES * rowCount)
  // Only with more slices than groups do a few large ones fall into different slices.
  const sliceCount = Math.min(4 * groupCount, Math.ceil((stateBytes + heldBytes) / (memoryBytes / 3)))
  if (sliceCount === 1 || keys.length === 0) return finish(gathered)
  const [name, ids] = [pile.newTable(), columns.map((_, at) => `c${at}`)]
  for (let slice = 0; slice < sliceCount; slice++) {
    const select = finish({...gathered, rows: `(FROM ${rows} WHERE (${hash} >> 24) % ${sliceCount} = ${slice})`})
    await database.run(`${slice === 0 ? `CREATE TABLE ${name}(${ids.join()}) AS` : `INSERT INTO ${name}`} ${select}`)
  }
  return `FROM ${name} ORDER BY ${keys.map((_, at) => `${ids[at]} NULLS LAST`).join()}`
}
