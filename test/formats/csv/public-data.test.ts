import {readdirSync, readFileSync} from 'node:fs'
import {gunzipSync} from 'node:zlib'
import {parse} from 'csv-parse/sync'
import {describe, expect, it} from 'vitest'
import {Run} from '../../../src/core/run.ts'
import {parseRecords, readText} from '../../../src/table/records.ts'
import {needsSharedData, sharedPath} from '../../support/needs.ts'
import {blocksOf, planOfAll, readTable, rowsOf, withSource} from '../support.ts'

describe('public data sets, with nothing said about their format', () => {
  needsSharedData()

  it.each([
    ['iris.csv', 150, 1, {from: 2}],
    ['digits.csv', 1797, 0, {from: 2}],
    ['penguins.csv', 344, 3, {from: 2}],
    ['winequality-red.csv', 1599, 0, {from: 2, delimiter: ';'}],
    ['mushroom/agaricus-lepiota.data', 8124, 23, {}],
    ['adult/adult.data.gz', 32_561, 9, {}],
    ['adult/adult.test.gz', 16_281, 9, {from_line: 2}],
  ])('reads %s as csv-parse does when told the format', async (name, rowCount, textCount, options) => {
    const bytes = readFileSync(sharedPath('data', name))
    const records = parse(name.endsWith('.gz') ? gunzipSync(bytes) : bytes, {
      trim: true,
      skip_empty_lines: true,
      ...options,
    })
    const {rows, schema, warnings} = await readTable(sharedPath('data', name), {}, {minBlockCount: 7})
    const cellOf = (cell: string, column: number) =>
      cell === 'NA' || cell === '?' ? null : schema.columns[column].kind === 'number' ? Number(cell) : cell
    expect(rows).toHaveLength(rowCount)
    expect(schema.columns.filter(({kind}) => kind === 'text')).toHaveLength(textCount)
    expect(JSON.stringify(rows) === JSON.stringify(records.map((cells) => cells.map(cellOf)))).toBe(true)
    expect(warnings).toEqual([])
  })

  it('reads KDD Cup 1999 on threads', async () => {
    const read = async (source) => blocksOf(source, planOfAll(source))
    const blocks = await withSource(sharedPath('data/kdd99/kddcup.data_10_percent.gz'), {}, read, {threads: 2})
    expect(blocks.reduce((sum, {rowCount}) => sum + rowCount, 0)).toBe(494_021)
    expect(new Set(blocks.flatMap(({dictionaries}) => dictionaries[41])).size).toBe(23)
    expect(Math.max(...blocks.map(({summaries}) => summaries.maxes[4]))).toBe(Math.fround(693_375_640))
    expect(rowsOf(blocks.slice(0, 1))[0].slice(0, 6)).toEqual([0, 'tcp', 'http', 'SF', 181, 5450])
  })

  it('reads every file of csv-spectrum', async () => {
    const names = readdirSync(sharedPath('data/csv-spectrum/csvs'))
    expect(names).toHaveLength(12)
    for (const name of names) {
      const path = sharedPath('data/csv-spectrum/csvs', name)
      // The published answer for this one differs from its own CSV file.
      const expected =
        name === 'location_coordinates.csv'
          ? parse(readFileSync(path), {columns: true, relax_quotes: true})
          : JSON.parse(readFileSync(sharedPath('data/csv-spectrum/json', name.replace('.csv', '.json')), 'utf8'))
      const {names: header, rows} = await parseRecords(await readText(path), path, {}, new Run())
      const objectOf = (cells: string[]) => Object.fromEntries(header.map((key, column) => [key, cells[column]]))
      expect(
        rows.map(({cells}) => objectOf(cells)),
        name,
      ).toEqual(expected)
      const carried = await withSource(path, {}, (source) => blocksOf(source, {fields: [], carry: [...header.keys()]}))
      const lines = carried.flatMap(({carried: {bytes, ends}}) =>
        [...ends].map((end, row) => Buffer.from(bytes.subarray(ends[row - 1], end))),
      )
      expect(
        lines.map((line) => objectOf(parse(line)[0])),
        name,
      ).toEqual(expected)
    }
  })
})
