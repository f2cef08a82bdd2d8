// What gpumine writes, as pyarrow and NumPy read it.
import {mkdirSync, readFileSync} from 'node:fs'
import {gunzipSync} from 'node:zlib'
import {describe, expect, it} from 'vitest'
import {convertTable, generateBlobs, inflateTable, kmeans, predictBayes, trainBayes} from '../../src/index.ts'
import {scratchFolder} from '../support/cli.ts'
import {needsPython} from '../support/needs.ts'
import {python} from '../support/python.ts'

const scratch = scratchFolder()
const convert = async (input: string, name: string, more = {}) => {
  await convertTable(input, {output: scratch.path(name), ...more})
  return scratch.path(name)
}

/** For each file: by column its type and then its cells, or for .npy its type, shape and items. */
const contentsOf = (...paths: string[]) =>
  python(
    `import json, sys, numpy, pyarrow, pyarrow.parquet as pq
def show(path):
    if path.endswith(".npy"):
        array = numpy.load(path)
        return [str(array.dtype), array.shape, " ".join(map(str, array.ravel()))]
    table = pq.read_table(pyarrow.OSFile(path))
    return {f.name: [str(f.type)] + [x if x is None else str(x) for x in c.to_pylist()] for f, c in zip(table.schema, table.columns)}
print(json.dumps([show(path) for path in sys.argv[1:]]))`,
    ...paths,
  )

const WRITE_TYPED = `import sys, datetime as dt, pyarrow as pa, pyarrow.parquet as pq
from decimal import Decimal
def column(type, *cells): return pa.array([*cells, None], type)
pq.write_table(pa.table({
    "x": pa.array([0.0, 1.0, 10.0]),
    "id": column(pa.int64(), 2**60 + 1, -2**63),
    "unsigned": column(pa.uint64(), 2**64 - 1, 0),
    "small": column(pa.int8(), -128, 127),
    "float": column(pa.float32(), 0.1, float("nan")),
    "double": column(pa.float64(), 5e-324, float("-inf")),
    "price": column(pa.decimal128(30, 4), Decimal("12345678901234567890123456.7891"), Decimal("-0.0100")),
    "flag": column(pa.bool_(), True, False),
    "text": column(pa.string(), "", "NA"),
    "odd, \\"name\\"": column(pa.string(), ' a,"b"\\r\\n東 ', "00501"),
    "day": column(pa.date32(), dt.date(2024, 2, 29), dt.date(1, 1, 1)),
    "time": column(pa.time64("us"), dt.time(1, 2, 3), dt.time(23, 59, 59, 999999)),
    "local": column(pa.timestamp("us"), 1704103200000250, -1),
    "nanos": column(pa.timestamp("ns"), 1704103200000000001, 0),
    "zoned": column(pa.timestamp("us", "UTC"), 1704103200000750, 0),
    "bytes": column(pa.binary(), b"\\xff\\x01", b"\\xfe\\x01"),
    "vector": column(pa.list_(pa.float32()), [0.1, 1e-30], [3.0, -2.5]),
    "words": column(pa.list_(pa.string()), ["a,b", None, "NULL"], []),
    "nested": column(pa.struct({"id": pa.int64(), "tag": pa.string()}), {"id": 2**60 + 1, "tag": "it's"}, {"id": None, "tag": ""}),
    "map": column(pa.map_(pa.string(), pa.int64()), [("k", 2**60 + 3)], []),
}), sys.argv[1])
print(0)`

/** The columns whose type or cells differ. Arrow prints both exactly, and NaN as itself. */
const DIFFERENCES = `import json, sys, pyarrow.parquet as pq
first, *others = map(pq.read_table, sys.argv[1:])
show = lambda column: [str(column.type), column.combine_chunks().to_string()]
print(json.dumps([[show(first[name]), show(other[name])] for other in others for name in first.column_names if show(first[name]) != show(other[name])]))`

describe('other programs', () => {
  needsPython()

  it('read every type of a Parquet file back equal, converted or carried', async () => {
    const input = scratch.path('typed.parquet')
    python(WRITE_TYPED, input)
    const assignments = scratch.path('carried.parquet')
    await kmeans(input, {k: 2, columns: 'x', append: true, assignments})
    expect(python(DIFFERENCES, input, await convert(input, 'again.parquet'), assignments)).toEqual([])

    const columns = 'id,float,price,text,time,local,zoned,bytes,vector,nested'
    expect(readFileSync(await convert(input, 'typed.csv', {columns}), 'utf8').split('\n')[1]).toBe(
      '1152921504606846977,0.1,12345678901234567890123456.7891,,01:02:03,2024-01-01T10:00:00.000250,' +
        '2024-01-01T10:00:00.000750Z,\\xff01,"[0.1,1e-30]","{""id"":1152921504606846977,""tag"":""it\'s""}"',
    )
    const lines = gunzipSync(readFileSync(await convert(input, 'typed.jsonl.gz', {columns})))
      .toString()
      .split('\n')
    expect(lines[0]).toBe(
      '{"id":1152921504606846977,"float":0.1,"price":12345678901234567890123456.7891,"text":"","time":"01:02:03",' +
        '"local":"2024-01-01T10:00:00.000250","zoned":"2024-01-01T10:00:00.000750Z","bytes":"\\\\xff01",' +
        '"vector":[0.1,1e-30],"nested":{"id":1152921504606846977,"tag":"it\'s"}}',
    )
    expect(JSON.parse(lines[1])).toMatchObject({float: null, text: 'NA'})
  })

  it("get a text file's numbers in the type that keeps their digits, judged by every row", async () => {
    const columns = {
      id: ['1152921504606846977', '-9223372036854775808', 'int64'],
      huge: ['1', '9223372036854775808', 'decimal128(19, 0)'],
      zip: ['10001', '00501', 'string'],
      share: ['1', '0.30000000000000004', 'double'],
      tiny: ['1', '1e-300', 'double'],
      amount: ['0.50', '99999999999999.99', 'decimal128(16, 2)'],
      gaps: ['1', 'NA', 'int64'],
      flag: ['FALSE', 'True', 'bool'],
      text: ['a', '"b,\r\n""c"""', 'string'],
    }
    const lineOf = (at: number) =>
      `${Object.values(columns)
        .map((cells) => cells[at])
        .join()}\n`
    mkdirSync(scratch.path("it's [x]*"))
    const input = scratch.write('numbers.csv', `${Object.keys(columns).join()}\n${lineOf(0).repeat(1500)}${lineOf(1)}`)
    const german = scratch.write('german.csv', 'a;A;t\n1.234,5;-;NA\n-;2;-\n')
    const [numbers, narrow, respelled, single, empty] = contentsOf(
      await convert(input, "it's [x]*/numbers.parquet"),
      await convert(input, 'narrow.parquet', {float32: true, columns: 'id,share'}),
      await convert(german, 'german.parquet', {na: ['-']}),
      await convert(german, 'single.pq', {na: ['-'], columns: '1'}),
      await convert(german, 'empty.parquet', {onBadRow: 'skip', na: [], columns: '1,2'}),
    )
    const last = {gaps: null, text: 'b,\r\n"c"'}
    for (const [name, [, cell, type]] of Object.entries(columns)) {
      expect([name, numbers[name][0], numbers[name].at(-1)]).toEqual([name, type, name in last ? last[name] : cell])
    }
    expect([narrow.id.slice(0, 2), narrow.share[0]]).toEqual([['int64', columns.id[0]], 'float'])
    expect(respelled).toEqual({a: ['double', '1234.5', null], A_2: ['int64', null, '2'], t: ['string', 'NA', null]})
    expect(single).toEqual({a: ['double', '1234.5', null]})
    expect(empty.a).toHaveLength(1)
    expect(
      readFileSync(
        await convert(scratch.path("it's [x]*/numbers.parquet").replace(/[[*]/g, '?'), 'zip.csv', {columns: 'zip'}),
        'utf8',
      ),
    ).toMatch(/\n00501\n$/)
  })

  it('get text, with a warning, where a stray word lies among numbers, unless its row is skipped', async () => {
    const input = scratch.write('stray.csv', 'x\n1\n2\n3\nfünf\n')
    const messages: string[] = []
    const kept = await convert(input, 'stray.parquet', {onWarning: ({message}) => messages.push(message)})
    expect(contentsOf(kept, await convert(input, 'skipped.parquet', {onBadRow: 'skip'}))).toEqual([
      {x: ['string', '1', '2', '3', 'fünf']},
      {x: ['int64', '1', '2', '3']},
    ])
    expect(messages).toEqual([expect.stringMatching(/"x" is written as text.*"fünf".*--na/)])
  })

  it('get a null for a missing text, and a quoted number, that come late among plain numbers', async () => {
    const output = scratch.path('late.parquet')
    await convertTable(scratch.write('late.csv', `x,y\n${'1.5,2\n'.repeat(200_000)}?,"3"\n`), {output})
    const script =
      'import sys, json, pyarrow.parquet as p; print(json.dumps(p.read_table(sys.argv[1])[-1:].to_pylist()))'
    expect(python(script, output)).toEqual([{x: null, y: 3}])
  })

  it("read a job's results with their own types", async () => {
    const input = scratch.write('rows.csv', 'id,x,word,digit\n7,0,NA2,0\n8,2,NA2,0\n9,,b,1\n10,10,b,1\n')
    const init = scratch.write('start.csv', 'x\n0\n10\n')
    const out = scratch.path
    const options = {init, columns: 'x', missing: 'drop'} as const
    await kmeans(input, {...options, assignments: out('labels.npy'), output: out('centroids.parquet')})
    for (const name of ['kept.npy', 'kept.parquet'])
      await kmeans(input, {...options, keep: 'id', distance: true, assignments: out(name)})
    const [words, digits] = await Promise.all(
      ['word', 'digit'].map((label) => trainBayes(input, {label, columns: 'id'})),
    )
    const {report} = await predictBayes(words.model, input, {proba: true, output: out('proba.npy')})
    await predictBayes(digits.model, input, {output: out('digits.parquet')})
    const names = ['labels.npy', 'centroids.parquet', 'kept.npy', 'kept.parquet', 'proba.npy', 'digits.parquet']
    expect(contentsOf(...names.map(out))).toEqual([
      ['int64', [4], '0 0 -1 1'],
      {cluster: ['int64', '0', '1'], size: ['int64', '2', '1'], x: ['double', '1.0', '10.0']},
      ['float64', [4, 3], '7.0 0.0 1.0 8.0 0.0 1.0 9.0 nan nan 10.0 1.0 0.0'],
      {
        id: ['int64', '7', '8', '9', '10'],
        cluster: ['int64', '0', '0', null, '1'],
        distance: ['double', '1.0', '1.0', null, '0.0'],
      },
      ['float64', [4, 2], expect.stringMatching(/^0\.99999/)],
      {prediction: ['int64', '0', '0', '1', '1']},
    ])
    expect(report.warnings.map(({code}) => code)).toEqual(['text-left-out'])
  })

  it('read generated rows in every format', async () => {
    const names = ['blobs.csv', 'blobs.npy', 'blobs.parquet']
    for (const name of names) await generateBlobs({rows: 3, features: 1, output: scratch.path(name)})
    await inflateTable(scratch.write('seed.csv', 'n,t\n5,"a\nb"\n,c\n'), {
      rows: 3,
      output: scratch.path('more.parquet'),
    })
    const cells = readFileSync(scratch.path(names[0]), 'utf8').trim().split('\n').slice(1)
    expect(contentsOf(...[...names.slice(1), 'more.parquet'].map(scratch.path))).toEqual([
      ['float64', [3, 1], cells.join(' ')],
      {x1: ['double', ...cells]},
      {n: ['double', '5.0', null, '5.0'], t: ['string', 'a\nb', 'c', 'a\nb']},
    ])
  })
})
