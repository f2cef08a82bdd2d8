// The fixtures were written by pyarrow and NumPy: see test/fixtures/tables/make.py.
import {readFileSync} from 'node:fs'
import {gzipSync} from 'node:zlib'
import fc from 'fast-check'

import {describe, expect, it} from 'vitest'
import {UserError} from '../../src/core/errors.ts'
import {repositoryPath, scratchFolder} from '../support/cli.ts'
import {writeQuery} from './duckdb.ts'
import {
  blocksOf,
  carriedOf,
  failureOf,
  numberField,
  planOfAll,
  readTable,
  rowsOf,
  textField,
  withSource,
} from './support.ts'

const scratch = scratchFolder()
const fixture = (name: string) => repositoryPath(`test/fixtures/tables/${name}`)
const numRuns = 150 * Number(process.env.GPUMINE_FUZZ ?? 1)

describe('Parquet', () => {
  it.each(['none', 'snappy', 'gzip', 'zstd', 'brotli', 'lz4', 'pages-v2'])(
    'reads %s equal to its CSV',
    async (name) => {
      const {names, rows, schema} = await readTable(fixture('mixed.csv'))
      for (const minBlockCount of [1, 7]) {
        const table = await readTable(fixture(`${name}.parquet`), {}, {minBlockCount})
        expect(table.rows).toEqual(rows)
        expect(table.names).toEqual(names)
        expect(table.schema).toMatchObject(schema)
      }
    },
  )

  it('reads row groups on threads, and only the blocks that are wanted', async () => {
    const read = async (source) => ({
      all: await blocksOf(source, planOfAll(source), {minBlockCount: 8}),
      odd: await blocksOf(source, planOfAll(source), {minBlockCount: 8, wanted: (id) => id % 2 === 1}),
    })
    const {all, odd} = await withSource(fixture('snappy.parquet'), {}, read, {threads: 2, bytesPerThread: 1})
    expect(rowsOf(all)).toEqual(rowsOf((await withSource(fixture('mixed.csv'), {}, read)).all))
    // A text's code depends on the blocks that were read before.
    const contentOf = (block) => [block.trace, rowsOf([block])]
    expect(odd.length).toBeGreaterThan(1)
    expect(odd.map(contentOf)).toEqual(all.filter(({id}) => id % 2 === 1).map(contentOf))
  })

  it('shares a large row group out in pieces, with gaps and a dictionary', async () => {
    const rows = Array.from({length: 300_000}, (_, row) => [row % 1000 === 7 ? null : row / 2, `t${row % 3}`])
    const query = "SELECT CASE WHEN range % 1000 != 7 THEN range / 2 END, 't' || range % 3 FROM range(300000)"
    const table = await readTable(await writeQuery(scratch.path('large.parquet'), query, 'ROW_GROUP_SIZE 290000'))
    expect(JSON.stringify(table.rows) === JSON.stringify(rows)).toBe(true)
  })

  it('decodes a large row group of a nested column in one go', async () => {
    const query = 'SELECT range AS x, [range::VARCHAR] AS tags, repeat([0]::TINYINT[], 900) AS bulk FROM range(20000)'
    const path = await writeQuery(scratch.path('bulky.parquet'), query)
    const read = (source) => blocksOf(source, {fields: [numberField(0)], carry: [1]})
    const blocks = await withSource(path, {}, read, {threads: 2, bytesPerThread: 1})
    const rows = Array.from({length: 20_000}, (_, row) => row)
    expect(rowsOf(blocks).join()).toBe(rows.join())
    expect(carriedOf(blocks).join()).toBe(rows.map((row) => `"[""${row}""]"`).join())
  })

  it('fails only the job that uses a damaged column, and one whose file changes', async () => {
    const bytes = readFileSync(fixture('snappy.parquet')).fill(255, 5, 24)
    const path = scratch.write('partly.parquet', bytes)
    await withSource(path, {}, async (source, run) => {
      expect(run.warnings).toMatchObject([{code: 'column-unreadable', message: expect.stringContaining('"double"')}])
      expect(rowsOf(await blocksOf(source, {fields: [numberField(1)]}))).toHaveLength(40)
      expect(await failureOf(blocksOf(source, {fields: [numberField(0)]}))).toMatchObject({code: 'bad-parquet'})
      scratch.write('partly.parquet', readFileSync(fixture('zstd.parquet')))
      expect(await failureOf(blocksOf(source, {fields: [textField(5)]}))).toMatchObject({code: 'file-changed'})
    })
  })

  it('copies cells through, and names the row of a bad one', async () => {
    await withSource(fixture('snappy.parquet'), {}, async (source) => {
      const blocks = await blocksOf(source, {fields: [textField(3)], carry: [2, 5, 8]})
      expect(carriedOf(blocks).slice(0, 3)).toEqual([
        ',,2024-01-01',
        '100000000000,é,2024-01-02',
        '200000000000,"say ""a,b""",2024-01-03',
      ])
      expect(blocks[0].dictionaries).toEqual([['-1', '0', '1']])
      const {message} = await failureOf(
        blocksOf(source, {fields: [numberField(0, {missing: 'error'})]}, {minBlockCount: 20}),
      )
      expect(message).toContain('snappy.parquet, row 4: column "double" is empty.')
    })
  })

  it('takes a nested column for text', async () => {
    expect((await readTable(fixture('nested.parquet'))).rows).toEqual([
      ['[1,2]', 1.5],
      ['[]', 2.5],
      [null, 3.5],
    ])
  })

  it('answers a damaged file with rows or a message', async () => {
    const damage = fc.tuple(fc.constantFrom('none', 'snappy', 'zstd', 'pages-v2'), fc.nat(), fc.nat(255))
    const check = async ([name, at, byte]: [string, number, number]) => {
      const bytes = readFileSync(fixture(`${name}.parquet`))
      bytes[5 + (at % (bytes.length - 5))] = byte
      await readTable(scratch.write('damaged.parquet', bytes)).catch((error) => expect(error).toBeInstanceOf(UserError))
    }
    await fc.assert(fc.asyncProperty(damage, check), {seed: 1, numRuns: numRuns / 3})
  })

  it('says that a cut-off file is one', async () => {
    const path = scratch.write('cut.parquet', readFileSync(fixture('snappy.parquet')).subarray(0, -9))
    expect(await failureOf(readTable(path))).toMatchObject({exitCode: 2, message: expect.stringContaining('cut off')})
  })
})

describe('.npy', () => {
  const counts = [0, 3, 6, 9].map((first) => [first, first + 1, first + 2])

  it.each(['f8', 'f4', 'f2', 'i8', 'u1', 'big-endian', 'fortran'])('reads %s', async (name) => {
    for (const minBlockCount of [1, 3]) {
      const read = (source) => blocksOf(source, planOfAll(source), {minBlockCount})
      expect(rowsOf(await withSource(fixture(`${name}.npy`), {}, read))).toEqual(counts)
    }
  })

  it('reads a vector as one column, and a gzipped array', async () => {
    expect((await readTable(fixture('vector.npy'))).rows).toEqual(counts.flat().map((count) => [count]))
    expect((await readTable(scratch.write('f8.npy.gz', gzipSync(readFileSync(fixture('f8.npy')))))).rows).toEqual(
      counts,
    )
  })

  it.each([
    [() => fixture('cube.npy'), 'shape (2, 2, 3)'],
    [() => fixture('strings.npy'), 'not plain numbers'],
    [() => scratch.write('cut.npy', readFileSync(fixture('f8.npy')).subarray(0, -1)), 'cut off'],
  ])('refuses what is no table of numbers (%#)', async (path, what) => {
    expect(await failureOf(readTable(path()))).toMatchObject({exitCode: 2, message: expect.stringContaining(what)})
  })

  it('answers a damaged header with rows or a message', async () => {
    const damage = fc.array(fc.tuple(fc.integer({min: 4, max: 90}), fc.integer({min: 0, max: 127})), {
      minLength: 1,
      maxLength: 2,
    })
    const check = async (changes: number[][]) => {
      const bytes = readFileSync(fixture('f4.npy'))
      for (const [at, byte] of changes) bytes[at] = byte
      const outcome = await readTable(scratch.write('damaged.npy', bytes)).then(
        ({rows}) => rows.flat().length,
        (error) => error,
      )
      if (!(outcome instanceof UserError)) expect(outcome).toBe(12)
    }
    await fc.assert(fc.asyncProperty(damage, check), {seed: 1, numRuns})
  })
})

describe('rows in memory', () => {
  const load = (values, fields, options = {}) =>
    withSource({values, columnCount: 2}, {}, (source) => blocksOf(source, {fields}, options))
  const strict = [0, 1].map((column) => numberField(column, {missing: 'error'}))

  it('gives the same blocks from f32, which is copied, as from f64, which is narrowed', async () => {
    const values = Float32Array.from({length: 20_002}, (_, index) => Math.sin(index) * index)
    const blocks = await load(values.subarray(2), strict)
    expect(blocks[0].cells).toEqual(values.subarray(2))
    expect(blocks).toEqual(await load(Float64Array.from(values.subarray(2)), strict))
  })

  it.each([Number.NaN, Infinity, -Infinity])('names the row of %d', async (bad) => {
    const error = await failureOf(load(Float32Array.of(1, 2, 3, 4, 5, bad), strict, {minBlockCount: 2}))
    expect(error).toMatchObject({exitCode: 2, line: 3, column: '2'})
  })

  it('refuses values that do not fill their rows', async () => {
    expect((await failureOf(load(Float32Array.of(1, 2, 3), strict))).message).toContain(
      '3 values do not fill rows of 2',
    )
  })
})
