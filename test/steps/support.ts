import {DuckDBInstance} from '@duckdb/node-api'
import {parse} from 'csv-parse/sync'
import {expect} from 'vitest'
import {transform} from '../../src/index.ts'

/** The CSV that the steps give, and the report. */
export async function transformed(input, steps, options = {}) {
  let text = ''
  const output = (data) => void (text += Buffer.from(data).toString())
  const report = await transform(input, {steps, output, ...options})
  return {text, report}
}

export const linesOf = async (input, steps, options = {}) =>
  (await transformed(input, steps, options)).text.trimEnd().split('\n')

export const cellsOf = (text: string): string[][] => parse(text)

/** Equal texts, and numbers within 1e-9. A row of empty cells is written with NA in front. */
export function expectSameTable(found: string[][], wanted: string[][]) {
  const isSame = (cell: string, other = '') =>
    cell === other ||
    (cell === 'NA' && other === '') ||
    (cell !== '' && other !== '' && Math.abs(Number(cell) - Number(other)) <= 1e-9)
  const nearest = found.map((row, at) =>
    row.map((cell, column) => (isSame(cell, wanted[at]?.[column]) ? wanted[at]?.[column] : cell)),
  )
  expect(nearest).toEqual(wanted)
}

let instance: Promise<DuckDBInstance> | undefined

/** A query's header and rows as text, from DuckDB's own client and with no code of ours. */
export async function plainDuckDb(query: string): Promise<string[][]> {
  instance ??= DuckDBInstance.create(':memory:', {threads: '1', autoinstall_known_extensions: 'false'})
  const connection = await (await instance).connect()
  const result = await connection.runAndReadAll(`SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM (${query})`)
  const names = (await connection.runAndReadAll(`DESCRIBE ${query}`)).getRows().map(([name]) => name)
  connection.closeSync()
  return [names, ...result.getRows()] as string[][]
}
