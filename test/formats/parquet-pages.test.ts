// Our own decoder of numeric pages, against DuckDB's, on files that pyarrow writes in every usual way.
import {readFileSync, statSync} from 'node:fs'
import fc from 'fast-check'
import {beforeAll, describe, expect, it} from 'vitest'
import {readingDatabase} from '../../src/formats/duckdb/reader.ts'
import {readFooter} from '../../src/formats/parquet/footer.ts'
import {readChunk} from '../../src/formats/parquet/pages.ts'
import {wholeColumns, withPlaces} from '../../src/table/columns.ts'
import {scratchFolder} from '../support/cli.ts'
import {needsPython} from '../support/needs.ts'
import {hasPython, python} from '../support/python.ts'
import {blocksOf, failureOf, numberField, withSource} from './support.ts'

const scratch = scratchFolder()
const ROW_COUNT = 40_000

const WAYS = {
  'by DuckDB': {compression: 'gzip'},
  snappy: {compression: 'snappy', dictionary_pagesize_limit: 30_000, row_group_size: 25_000},
  'uncompressed, version 2': {compression: 'none', data_page_version: '2.0', data_page_size: 5000},
  zstd: {compression: 'zstd'},
  'zstd with no dictionary, in large pages': {
    compression: 'zstd',
    use_dictionary: false,
    compression_level: 3,
    max_rows_per_page: 1e6,
  },
  'zstd at its highest': {
    compression: 'zstd',
    use_dictionary: false,
    compression_level: 19,
    data_page_version: '2.0',
    max_rows_per_page: 1e6,
  },
  'zstd in tiny pages and groups': {
    compression: 'zstd',
    compression_level: 9,
    max_rows_per_page: 100,
    row_group_size: 3000,
  },
}

const WRITE = `
import json, sys, numpy as np, pyarrow as pa, pyarrow.parquet as pq
rows, random = ${ROW_COUNT}, np.random.default_rng(1)
gaps = random.random(rows) < 0.1
columns = {
    "floats": random.standard_normal(rows, dtype=np.float32),
    "prices": pa.array(random.gamma(2, 30, rows).round(2), mask=gaps),
    "counts": random.poisson(3, rows).astype(np.int16) - 2,
    "rising": np.cumsum(random.integers(0, 2**46, rows)) - 2**60,
    "repeating": np.tile(random.standard_normal(rows // 8), 8),
    "constant": np.full(rows, 7, np.int32),
    "absent": pa.nulls(rows, pa.float32()),
    "vector": pa.FixedSizeListArray.from_arrays(pa.array(random.random(3 * rows, np.float32), mask=np.tile(gaps, 3)), 3),
}
table = pa.table(columns)
table = table.cast(table.schema.set(0, table.schema[0].with_nullable(False)))
for name, options in json.loads(sys.argv[2]).items():
    pq.write_table(table, f"{sys.argv[1]}/{name}", **{key: int(value) if key.endswith("page") else value for key, value in options.items()})
pq.write_table(pa.table({"v": [[1.0, 2.0]] * 2000 + [[3.0], [4.0, 5.0, 6.0]]}), f"{sys.argv[1]}/ragged")
print(1)`

const valuesOf = (name: string, options = {}) =>
  withSource(scratch.path(name), {}, async (source) => {
    const fields = withPlaces(source.schema, wholeColumns(source.schema)).map((column) => numberField(column))
    const blocks = await blocksOf(source, {fields}, {exact: 'strict', ...options})
    return Float64Array.from(blocks.flatMap(({values}) => [...values]))
  })

const fileOf = (path: string) => ({path, handle: path, sizeBytes: statSync(path).size})

async function chunksOf(name: string) {
  const {columns, groups} = await readFooter(await readingDatabase(), fileOf(scratch.path(name)))
  return columns.flatMap(({leaf}) => groups.map(({chunks}) => ({leaf, chunk: chunks[leaf.index]})))
}

describe('numeric pages', () => {
  needsPython()
  let expected: Float64Array
  beforeAll(async () => {
    if (!hasPython()) return
    python(WRITE, scratch.folder, JSON.stringify(WAYS))
    expected = await valuesOf('by DuckDB')
  })

  it.each(Object.keys(WAYS).slice(1))('%s', async (name) => {
    const values = await valuesOf(name)
    expect(values.length).toBe(10 * ROW_COUNT)
    expect(values.findIndex((value, at) => !Object.is(value, expected[at]))).toBe(-1)
    // DuckDB stands in for a page that fails, so equal values alone would prove nothing.
    for (const {leaf, chunk} of await chunksOf(name)) {
      const [whole, middle] = [new Float64Array(chunk.valueCount), new Float64Array(chunk.valueCount >> 2)]
      expect(readChunk(fileOf(scratch.path(name)), leaf, chunk, 0, whole)).toBe(true)
      expect(readChunk(fileOf(scratch.path(name)), leaf, chunk, 501, middle)).toBe(true)
      expect(middle.every((value, at) => Object.is(value, whole[501 + at]))).toBe(true)
    }
  })

  it('leave lists of unequal lengths to DuckDB, though their total fits', async () => {
    expect(await failureOf(valuesOf('ragged'))).toMatchObject({line: 2001, column: 'v'})
  })

  it.each(['snappy', 'zstd at its highest'])('end at once where %s is damaged', async (name) => {
    const [chunks, sound] = [await chunksOf(name), readFileSync(scratch.path(name))]
    let refusalCount = 0
    const damage = fc.tuple(fc.constantFrom(...chunks), fc.nat(300), fc.nat(255))
    const check = ([{leaf, chunk}, at, byte]) => {
      const bytes = Buffer.from(sound.subarray(0, chunk.end))
      bytes[chunk.start + (at % (chunk.end - chunk.start))] = byte
      if (!readChunk(fileOf(scratch.write('damaged', bytes)), leaf, chunk, 0, new Float64Array(chunk.valueCount)))
        refusalCount++
    }
    fc.assert(fc.property(damage, check), {seed: 1, numRuns: 300 * Number(process.env.GPUMINE_FUZZ ?? 1)})
    expect(refusalCount).toBeGreaterThan(30)
  })
})
