// Rows on their way from the threads' databases to the one that finishes a step.
import {afterAll, describe, expect, it} from 'vitest'
import {connect} from '../../src/formats/duckdb/open.ts'
import {Pile} from '../../src/table/steps/pile.ts'
import {writeQuery} from '../formats/duckdb.ts'
import {scratchFolder} from '../support/cli.ts'
import {cellsOf, plainDuckDb, transformed} from './support.ts'

const scratch = scratchFolder()
const [reader, finisher] = [await connect(), await connect({threads: 2})]
afterAll(() => [reader, finisher].forEach((database) => database.close()))

const textsOf = (database: typeof reader, from: string) =>
  database.rows(`SELECT x::VARCHAR AS text, typeof(x) AS type FROM ${from}`)

describe('a pile', () => {
  it.each([
    'n % 2 = 0',
    'n::SMALLINT',
    '(n / 3)::FLOAT',
    // These fit an INTEGER in the first and the last block, and not between.
    'CASE WHEN n = 3000 THEN -0e0 ELSE n END',
    "CASE WHEN n = 3000 THEN 'nan'::DOUBLE ELSE -n END",
    'CASE WHEN n = 3000 THEN 2147483648 ELSE -n END',
    'CASE WHEN n = 3000 THEN 1::HUGEINT << 100 ELSE -n END',
    '(n / 7)::DECIMAL(9, 2)',
    '(n / 7)::DECIMAL(30, 9)',
    "TIMESTAMPTZ '2024-01-01' + to_seconds(n)",
    'to_days(n)',
    'md5(n::VARCHAR)::UUID',
    "repeat('é', n % 20)",
    "repeat('\\xFF', n % 20)::BLOB",
    "(CASE WHEN n % 2 = 0 THEN 'a' ELSE 'b' END)::ENUM('a', 'b')",
    'range(n % 9)',
    'range(n // 5000)',
    '[n, NULL, n / 2]::DOUBLE[3]',
    "{a: n, b: [repeat('text ', n % 5), NULL], c: MAP {n: [n]}}",
    'union_value(a := n)::UNION(a BIGINT, b VARCHAR)',
    '{a: n, b: md5(n::VARCHAR)}::VARIANT',
  ])('keeps every value of %s, in the order of the blocks', async (value) => {
    const rowsOf = (from: number, to: number) =>
      `(SELECT first(${value}) FILTER (n % 11 > 0) AS x FROM range(${from}, ${to}) AS own(n) GROUP BY n ORDER BY n)`
    const wanted = await textsOf(reader, rowsOf(0, 7500))
    const [{type}] = wanted as {type: string}[]
    const pile = new Pile(Promise.resolve(finisher), {columns: [{id: 'x', type}], tail: ''})
    for (const block of [2, 1, 0])
      await pile.add(
        {rows: await reader.packed(`FROM ${rowsOf(2500 * block, 2500 * block + 2500)}`), isMerged: false},
        block,
      )
    const {rows} = await pile.gathered()
    expect(await textsOf(finisher, `(SELECT x::${type} AS x FROM ${rows})`)).toEqual(wanted)
    await pile.close()
  })
})

describe('a grouping', () => {
  it('gives the same groups from an array as from a hash table, where only some blocks merge', async () => {
    const rows = `SELECT CASE WHEN range < 100000 THEN range % 5 WHEN range % 999 > 0 THEN (hash(range) % 50000)::BIGINT - 9 END AS k,
      CASE WHEN range < 300000 THEN range % 7 ELSE range / 8 END AS x, repeat('.', 20) AS pad FROM range(400000)`
    const path = await writeQuery(scratch.path('keys.csv'), rows)
    const aggregate = ['n = count(*)', 's = sum(x)', 'm = max(x)']
    const {text} = await transformed(path, [{groupBy: 'k', aggregate}])
    // Eighths add up exactly in any order.
    const wanted = await plainDuckDb(`SELECT k, count(*), sum(x), max(x) FROM (${rows}) GROUP BY k ORDER BY k`)
    const numbersOf = (cells: string[][]) => cells.slice(1).map((row) => row.map(Number.parseFloat))
    expect(numbersOf(cellsOf(text))).toEqual(numbersOf(wanted))
    const halves = [{derive: 'k = k + 0.5'}, {groupBy: 'k', aggregate}, {derive: 'k = k - 0.5'}]
    expect(numbersOf(cellsOf((await transformed(path, halves)).text))).toEqual(numbersOf(wanted))
  })

  it.each([
    ['many groups', 150_000, ['median(x)', 'stddev(x ORDER BY id)', 'last(x ORDER BY id)']],
    ['two large ones', 2, ['stddev(x ORDER BY id)', 'corr(x, id ORDER BY id)']],
  ])('keeps aggregates that do not merge within the memory limit: %s', async (name, count, calls) => {
    const rows = `SELECT range AS id, range % ${count} AS k, sin(range) AS x FROM range(2000000)`
    const path = await writeQuery(scratch.path(`${name}.parquet`), rows)
    const aggregate = calls.map((call, at) => `a${at} = ${call.replace(' ORDER BY id', '')}`)
    const {text} = await transformed(path, [{groupBy: 'k', aggregate}], {stepMemory: '48MB'})
    const wanted = await plainDuckDb(`SELECT k, ${calls.join()} FROM (${rows}) GROUP BY k ORDER BY k`)
    const numbersOf = (cells: string[][]) => cells.slice(1).map((row) => row.map(Number).join())
    expect(numbersOf(cellsOf(text))).toEqual(numbersOf(wanted))
  })
})
