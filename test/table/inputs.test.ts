// What people bring: typed files, folders, vectors, and a program's own values.
import {createReadStream, mkdirSync, readFileSync} from 'node:fs'
import {dirname} from 'node:path'
import {Readable} from 'node:stream'
import {describe, expect, it} from 'vitest'
import {splitWords} from '../../src/core/shell-words.ts'
import {convertTable, inspectTable, kmeans, openFleet, predictKMeans, trainBayes, UserError} from '../../src/index.ts'
import {writeQuery} from '../formats/duckdb.ts'
import {failureOf, readTable} from '../formats/support.ts'
import {gpumine, repositoryPath, scratchFolder} from '../support/cli.ts'

const scratch = scratchFolder()
const fixture = (name: string) => repositoryPath(`test/fixtures/tables/${name}`)
const cpu = {backend: 'cpu'} as const
const twoMeans = (input, options = {}) =>
  kmeans(input, {k: 2, ...cpu, ...options}).then(({model, report}) => ({...report, model}))
const centroidsOf = ({centroids}) =>
  centroids
    .map((centroid) => centroid.map((value) => Number(value.toFixed(4))))
    .sort((left, right) => left[0] - right[0])
const codesOf = (notices) => notices.map(({code}) => code)

async function asCsv(input, options = {}) {
  await convertTable(input, {output: scratch.path('out.csv'), ...options})
  return readFileSync(scratch.path('out.csv'), 'utf8').trimEnd().split('\n')
}

function writeFiles(files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(scratch.path(name)), {recursive: true})
    scratch.write(name, text)
  }
}

describe('Parquet', () => {
  it.each(['interval', 'lz4-nulls'])('clusters x beside the odd column of %s', async (name) => {
    expect(centroidsOf(await twoMeans(fixture(`${name}.parquet`), {columns: 'x'}))).toEqual([[1.5], [9.5]])
    expect((await inspectTable(fixture(`${name}.parquet`))).rows).toBe(4)
  })

  it('keeps nulls, the digits and zones of times, bytes and nested integers', async () => {
    expect(await asCsv(fixture('lz4-nulls.parquet'))).toEqual(['x,note', '1,', '2,', '9,', '10,'])
    expect(await asCsv(fixture('time-digits.parquet'))).toEqual([
      'at,x',
      '2024-01-01T10:00:00.000250,1',
      '2024-01-01T10:00:00.000750,2',
    ])
    const cells = [
      [`TIMESTAMPTZ '2024-01-01 10:00:00+02'`, '2024-01-01T08:00:00.000Z'],
      [`TIMESTAMP_NS '2024-01-01 10:00:00.000000001'`, '2024-01-01T10:00:00.000000001'],
      [`TIME '01:02:03'`, '01:02:03'],
      [`unhex('ff01')`, '\\xff01'],
      ['{id: 1152921504606846977}', '"{""id"":1152921504606846977}"'],
      ['12345678901234567890.120::DECIMAL(38, 3)', '12345678901234567890.120'],
      ['[0.1, 1, NULL]::FLOAT[]', '"[0.1,1,null]"'],
    ]
    const path = await writeQuery(
      scratch.path('types.parquet'),
      `SELECT ${cells.map(([sql], at) => `${sql} AS c${at}`).join()}`,
    )
    expect((await asCsv(path))[1]).toBe(cells.map(([, text]) => text).join())
  })

  it('warns when it copies a decimal that is too long to keep', async () => {
    const codesWhenCopying = async (columns: string) => {
      const warnings = []
      await asCsv(fixture('long-decimal.parquet'), {columns, onWarning: (warning) => warnings.push(warning)})
      return codesOf(warnings)
    }
    expect([await codesWhenCopying('x'), await codesWhenCopying('amount')]).toEqual([[], ['digits-lost']])
  })

  it("takes pandas' index for neither label nor feature", async () => {
    for (const name of ['default-label', 'index']) {
      const {model} = await trainBayes(fixture(`${name}.parquet`), cpu)
      expect(model).toMatchObject({label: 'y', classes: ['a', 'b'], features: [{name: 'x'}]})
    }
    expect((await twoMeans(fixture('index.parquet'))).model.columns).toEqual(['x'])
  })

  it('takes the string NA for a class, unless --na lists it', async () => {
    expect((await trainBayes(fixture('na-class.parquet'), cpu)).model).toMatchObject({
      classes: ['APAC', 'EU', 'NA'],
      classCounts: [2, 2, 2],
    })
    expect((await trainBayes(fixture('na-class.parquet'), {...cpu, na: ['NA']})).model.classes).toEqual(['APAC', 'EU'])
  })

  it('counts booleans as 1 and 0', async () => {
    const path = await writeQuery(
      scratch.path('flags.parquet'),
      'SELECT range % 2 * 0.2 + 0.1 AS x, range < 2 AS a FROM range(4)',
    )
    expect(
      (
        await twoMeans(path, {
          init: [
            [0.2, 1],
            [0.2, 0],
          ],
        })
      ).centroids
        .map(([, flag]) => flag)
        .sort((left, right) => left - right),
    ).toEqual([0, 1])
  })

  it('tells apart names that differ only in case, and else ignores case', async () => {
    expect(await asCsv(fixture('names.parquet'), {columns: 'X,File_Row_Number'})).toEqual([
      'X,file_row_number',
      '30,5',
      '40,6',
    ])
    expect((await trainBayes(repositoryPath('datasets/iris.csv'), {...cpu, label: 'Species'})).model.label).toBe(
      'species',
    )
  })

  it('reads a file whose name looks like a glob or SQL, and one from a stream', async () => {
    const bytes = readFileSync(fixture('names.parquet'))
    scratch.write("a'1.parquet", readFileSync(fixture('index.parquet')))
    for (const input of [scratch.write("a'[1].parquet", bytes), bytes, createReadStream(fixture('names.parquet'))])
      expect((await readTable(input)).rows).toEqual([
        [1, 30, 5],
        [2, 40, 6],
      ])
  })
})

describe('vectors', () => {
  const path = fixture('vector-column.parquet')
  const CENTROIDS = [
    [0.0667, 0.0667],
    [0.9667, 0.9667],
  ]

  it('are chosen by name, or where nothing else can be', async () => {
    for (const options of [{columns: 'embedding'}, {exclude: 'tokens'}, {columns: 'embedding[0],embedding[1]'}]) {
      const report = await twoMeans(path, options)
      expect([centroidsOf(report), report.sizes, report.model.columns]).toEqual([
        CENTROIDS,
        [3, 3],
        ['embedding[0]', 'embedding[1]'],
      ])
    }
  })

  it('draw a warning where they are passed over', async () => {
    const {model, warnings} = await twoMeans(path)
    expect(model.columns).toEqual(['tokens'])
    expect(warnings).toMatchObject([{code: 'vector-skipped', message: expect.stringContaining('--columns embedding')}])
    expect((await failureOf(twoMeans([{a: [1], b: [2]}]))).cure).toContain('--columns a')
  })

  it('are one column to inspect and to copy, and fit the model of a bare array', async () => {
    expect((await inspectTable(path)).columns[2]).toMatchObject({type: 'vector', length: 2, min: 0, max: 1})
    expect((await asCsv(path)).slice(0, 2)).toEqual(['id,tokens,embedding', '0,10,"[0,0.1]"'])
    const {model} = await twoMeans(
      [
        [0, 0],
        [1, 1],
      ],
      {
        init: [
          [0, 0],
          [1, 1],
        ],
      },
    )
    const {clusters} = await predictKMeans(model, path, cpu)
    expect([...clusters].map((cluster) => model.centroids[cluster][0])).toEqual([0, 0, 0, 1, 1, 1])
  })

  it('are chosen by name in a loaded dataset too', async () => {
    const fleet = await openFleet(cpu)
    try {
      const dataset = await fleet.load(path, {columns: 'tokens,embedding'})
      expect(centroidsOf((await dataset.kmeans({k: 2, columns: 'embedding'})).report)).toEqual(CENTROIDS)
    } finally {
      await fleet.close()
    }
  })

  it("may be Spark ML's, dense or sparse", async () => {
    const vectors = ['1, NULL, NULL, [1, 0, 2]', '0, 3, [0, 2], [3, 4]', '0, 3, [1], [20]', '1, NULL, NULL, [0, 22, 0]']
    const type = 'STRUCT(type TINYINT, size INTEGER, indices INTEGER[], "values" DOUBLE[])'
    const query = vectors.map((parts) => `SELECT row(${parts})::${type} AS features`).join(' UNION ALL ')
    const spark = await writeQuery(scratch.path('spark.parquet'), query)
    expect(centroidsOf(await twoMeans(spark)).join(' ')).toBe('0,21,0 2,0,3')
  })

  it('in a CSV are refused with a cure that works', async () => {
    const text = scratch.write('lists.csv', 'my list\n"[1, 2]"\n"[9, 8]"\n')
    const {cure} = await failureOf(twoMeans(text, {columns: 'my list'}))
    const words = splitWords(cure.split('add ')[1], 'cure')
    const {stdout} = await gpumine(['kmeans', text, '-k', 2, '--columns', 'my list', '--json', ...words])
    expect(centroidsOf(JSON.parse(stdout)).join(' ')).toBe('1,2 9,8')
  })

  it('are never the label', async () => {
    const records = [0, 1, 2, 3].map((row) => ({kind: 'aabb'[row], embedding: [row, row % 2]}))
    expect((await trainBayes(records, cpu)).model).toMatchObject({
      label: 'kind',
      features: [{name: 'embedding[0]'}, {name: 'embedding[1]'}],
    })
  })
})

describe('folders', () => {
  it("give Spark's parts, and not its markers", async () => {
    const report = await twoMeans(fixture('folder.parquet'))
    expect([report.rows, centroidsOf(report), report.warnings]).toEqual([
      4,
      [
        [1.1, 2.1],
        [9.1, 8.1],
      ],
      [],
    ])
  })

  it('give key=value as a column, named as a folder, a glob or files', async () => {
    const files = ['no', 'yes'].map((value) => fixture(`hive/churn=${value}/part-0.parquet`))
    for (const input of [fixture('hive'), fixture('hive/**/*.parquet'), files]) {
      const {model} = await trainBayes(input, {...cpu, label: 'churn'})
      expect(model).toMatchObject({classes: ['no', 'yes'], classCounts: [2, 2]})
      expect(model.features[0].means.map((mean) => mean.toFixed(4))).toEqual(['1.1000', '9.1000'])
    }
    expect((await readTable(fixture('hive/churn=no'))).names).toEqual(['x', 'shop'])
  })

  it('do so for every format, with escapes and nulls', async () => {
    writeFiles({
      'sales/year=2023/city=New%20York/part-0.csv': 'x\n1\n',
      'sales/year=2024/city=__HIVE_DEFAULT_PARTITION__/part-0.jsonl': '{"x":2}\n',
      'sales/_temporary/part-1.csv': 'x\n9\n',
      'sales/.part-0.csv': 'x\n9\n',
      'sales/README.md': 'Sales',
    })
    const {names, rows, warnings} = await readTable(scratch.path('sales'))
    expect([names, rows, codesOf(warnings)]).toEqual([
      ['x', 'year', 'city'],
      [
        [1, 2023, 'New York'],
        [2, 2024, null],
      ],
      ['files-ignored'],
    ])
    expect(await asCsv(scratch.path('sales'))).toEqual(['x,year,city', '1,2023,New York', '2,2024,'])
  })

  it('warn of a log that is not read, and are refused when empty', async () => {
    writeFiles({'delta/_delta_log/0.json': '{}', 'delta/000000_0': 'x\n1\n', 'empty/_SUCCESS': ''})
    expect(codesOf((await readTable(scratch.path('delta'))).warnings)).toEqual(['table-log'])
    expect((await failureOf(readTable(scratch.path('empty')))).message).toContain('no table in it')
  })
})

describe("a program's values", () => {
  const rows = [
    [1, 2],
    [1.2, 2.2],
    [9, 8],
    [9.2, 8.2],
  ]
  const records = rows.map(([x, y], row) => ({id: 2n ** 60n + BigInt(row), x, y, at: new Date(0)}))

  it.each(
    Object.entries({
      'rows of numbers': () => rows,
      'typed rows': () => rows.map((row) => Float32Array.from(row)),
      'rows with a name': () => rows.map((row) => [...row, 'a']),
      records: () => records,
      'a set of maps': () => new Set(records.map((record) => new Map(Object.entries(record)))),
      'a stream of records': () => Readable.from(records),
      'a stream of text': () => Readable.from(['x,y\n', rows.join('\n')]),
      'a web stream': () => new Blob([rows.join('\n')]).stream(),
    }),
  )('may be %s', async (_, input) => {
    expect(centroidsOf(await twoMeans(input()))).toEqual([
      [1.1, 2.1],
      [9.1, 8.1],
    ])
  })

  it('keep their digits and gaps', async () => {
    expect(await asCsv([records[1], {x: Number.NaN, y: 3}])).toEqual([
      'id,x,y,at',
      '1152921504606846977,1.2,2.2,1970-01-01T00:00:00.000Z',
      ',,3,',
    ])
  })

  it.each([
    [{x: [1, 2]}, 'not a table'],
    [Promise.resolve([]), 'Promise'],
    [[1, 2, 3], 'Item 1 of the input is a number'],
    [['a.csv', {x: 1}], 'Item 1 of the input is a string'],
    [[[1, 2], [3]], 'Row 2'],
    [[{x: 1}, {x: Infinity}], 'not a finite number'],
    [{values: [1, 2], columnCount: 1}, 'Float32Array'],
  ])('draw a UserError where they are no table (%#)', async (input, what) => {
    const error = await failureOf(twoMeans(input))
    expect(error).toBeInstanceOf(UserError)
    expect(error.message).toContain(what)
  })
})
