// Reads every column of one file into blocks, in a fresh process, so that starting threads and compiling count.

import {Run} from '../../src/core/run.ts'
import type {Field} from '../../src/core/table.ts'
import type {SourceBlock} from '../../src/formats/source.ts'
import {wholeColumns, withPlaces} from '../../src/table/columns.ts'
import {openSource} from '../../src/table/open.ts'

const startedMs = performance.now()
const source = await openSource(process.argv[2], {}, new Run(), {reads: 'many'})
const {schema} = source
const fields = withPlaces(schema, wholeColumns(schema)).map(
  (column): Field =>
    schema.columns[column].kind === 'number'
      ? {kind: 'number', column, missing: 'error', offset: 0, scale: 1}
      : {kind: 'text', column, missing: 'error'},
)
const blocks: SourceBlock[] = []
for await (const block of source.read({fields}, {readAheadBytes: 384 << 20})) blocks.push(block)
const ms = performance.now() - startedMs
await source.close()

let [rows, sum] = [0, 0]
for (const {rowCount, cells} of blocks) {
  rows += rowCount
  for (let at = 0; at < cells.length; at += fields.length) sum += Math.abs(cells[at])
}
console.log(JSON.stringify({ms, rows, sum}))
