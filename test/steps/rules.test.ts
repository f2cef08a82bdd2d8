// What each step does with small tables whose answers are known.
import {mkdtempSync, readdirSync, readFileSync} from 'node:fs'
import {describe, expect, it, onTestFinished, vi} from 'vitest'
import {convertTable, inspectTable, kmeans, predictKMeans, solveKnapsack} from '../../src/index.ts'
import {writeQuery} from '../formats/duckdb.ts'
import {gpumine, gpumineJson, scratchFolder} from '../support/cli.ts'
import {linesOf, plainDuckDb, transformed} from './support.ts'

const scratch = scratchFolder()
const orders = scratch.write(
  'orders.csv',
  'id,shop,price,note\n1,b,1.50,"x, y"\n2,a,2.25,\n3,,4.00,"say ""hi"""\n4,b,NA,z\n',
)
const csv = (text: string) => Buffer.from(text)

describe('steps on single rows', () => {
  it('leave the cells that they only pass on as they were written', async () => {
    expect(
      await linesOf(orders, [{where: 'price > 1'}, {derive: 'id = id * 10'}, {derive: 'loud = upper(note)'}]),
    ).toEqual([
      'id,shop,price,note,loud',
      '10,b,1.50,"x, y","X, Y"',
      '20,a,2.25,,',
      '30,,4.00,"say ""hi""","SAY ""HI"""',
    ])
  })

  it('never evaluate a row that an earlier step dropped', async () => {
    const steps = [{where: 'x > 0'}, {derive: "y = if(x > 0, ln(x), error('seen'))"}, {where: 'y >= 0'}]
    const {text, report} = await transformed(csv('x\n0\n1\n0.5\n-1\n'), steps)
    expect(text).toBe('x,y\n1,0\n')
    expect(report.steps.map(({rowsIn, rowsOut}) => [rowsIn, rowsOut])).toEqual([
      [4, 2],
      [2, 2],
      [2, 1],
    ])
  })

  it('read a file by the same rules as a job without steps', async () => {
    const text = 'Sales in March\n\nshop;amount;open\n"a;b";1.234,5;true\nc;-999;false\n d ;0,25;TRUE\n'
    const steps = [
      {derive: 'twice = 2 * amount'},
      {derive: "tag = '<' || shop || '>'"},
      {where: 'open OR amount IS NULL'},
    ]
    const {columns} = await inspectTable(csv(text), {na: ['-999']})
    expect(columns.map(({name}) => name)).toEqual(['shop', 'amount', 'open'])
    expect(await linesOf(csv(text), steps, {na: ['-999'], columns: 'tag,twice'})).toEqual([
      'tag,twice',
      '"<a;b>",2469',
      '<c>,',
      '<d>,0.5',
    ])
  })

  it('take a fraction after any number of whole rows, and keep every digit of long numbers and codes', async () => {
    const late = csv(`k,x\n${'1,1\n'.repeat(3000)}1,0.5\n`)
    expect(await linesOf(late, [{groupBy: 'k', aggregate: 's = sum(x)'}])).toEqual(['k,s', '1,3000.5'])
    const long = csv('user,zip\n9007199254740993,00501\n9007199254740992,00501\n9007199254740993,10001\n')
    expect(await linesOf(long, [{groupBy: 'user,zip'}])).toEqual([
      'user,zip',
      '9007199254740992,00501',
      '9007199254740993,00501',
      '9007199254740993,10001',
    ])
  })

  it('keep names with blanks, quotes, digits alone and letter case', async () => {
    const odd = csv('unit price,"say ""x""",2017,a,A\n3,p,10,1,2\n1,q,20,1,3\n')
    const steps = [
      {derive: 'net price = "unit price" * "2017"'},
      {derive: '"a=b" = "A" + 1'},
      {groupBy: ['say "x"', '2017', 'a'], aggregate: ['all net = sum("net price")', '5 = max("a=b")']},
      {sort: 'all net, 2017 desc'},
    ]
    expect(await linesOf(odd, steps)).toEqual(['"say ""x""",2017,a,all net,5', 'q,20,1,20,4', 'p,10,1,30,3'])
  })

  it('make a 0/1 column of each value, or of the values given', async () => {
    expect(await linesOf(orders, [{oneHot: 'shop'}, {where: '"shop=b" < 2'}], {exclude: 'note,price'})).toEqual([
      'id,shop=a,shop=b',
      '1,0,1',
      '2,1,0',
      '3,0,0',
      '4,0,1',
    ])
    expect(await linesOf(orders, [{oneHot: ['id'], values: [['2', '9']]}], {columns: '1-2'})).toEqual([
      'id=2,id=9',
      '0,0',
      '1,0',
      '0,0',
      '0,0',
    ])
  })

  it('take each spelling of a letter for one value, and count the values that were not given', async () => {
    const {text, report} = await transformed(csv('k,day\n\u00e9,2024/01/31\ne\u0301,2024/02/01\nE,2024/02/02\n'), [
      {oneHot: 'k', values: [['\u00e9']]},
      {derive: 'day = month(day)'},
    ])
    expect(text).toBe('k=\u00e9,day\n1,1\n1,2\n0,2\n')
    expect(report.notes).toContainEqual({code: 'unseen-values', message: expect.stringContaining('to 1 row')})
  })

  it('join on the left, rename a clash and count the unmatched', async () => {
    const shops = scratch.write('shops.csv', 'code;note;rent\nb;big;7,5\nc;far;1\n')
    const {text, report} = await transformed(orders, [{join: shops, on: 'shop=code'}], {exclude: 'note,price'})
    expect(text).toBe('id,shop,note_2,rent\n1,b,big,7.5\n2,a,,\n3,,,\n4,b,big,7.5\n')
    expect(report.notes).toContainEqual({code: 'join-unmatched', message: expect.stringContaining('2 rows of 4')})
  })

  it('sample by seed and row number, whatever the format', async () => {
    const query = "SELECT range AS id, 'line\nbreak' AS text FROM range(60000)"
    const samples = []
    for (const format of ['csv', 'csv.gz', 'parquet', 'jsonl'])
      samples.push(
        await linesOf(await writeQuery(scratch.path(`ids.${format}`), query), [{sample: 0.1}], {columns: 'id'}),
      )
    for (const sample of samples) expect(sample).toEqual(samples[0])
    // Four standard deviations.
    expect(Math.abs(samples[0].length - 6000)).toBeLessThan(300)
    expect(await linesOf(scratch.path('ids.csv'), [{sample: 0.1}], {columns: 'id', seed: 1})).not.toEqual(samples[0])
  })
})

describe('steps on all the rows', () => {
  it('sum exactly, at any size', async () => {
    const cases = {
      cancel: [1e16, 1, -1e16],
      tiny: [1e-30, 2e-30],
      huge: [1e300, 3, -1e300],
      tenths: Array(10).fill(0.1),
      none: ['NA'],
    }
    const text = Object.entries(cases)
      .flatMap(([key, values]) => values.map((value) => `${key},${value}\n`))
      .join('')
    expect(await linesOf(csv(`k,x\n${text}`), [{groupBy: 'k', aggregate: 's = sum(x)'}])).toEqual([
      'k,s',
      'cancel,1',
      'huge,3',
      'none,',
      'tenths,1',
      `tiny,${1e-30 + 2e-30}`,
    ])
  })

  it('put empty keys last, keep ties in order, and aggregate without keys', async () => {
    expect(
      await linesOf(orders, [{groupBy: 'shop', aggregate: ['n = count(*)', "ids = string_agg(id, '+')"]}]),
    ).toEqual(['shop,n,ids', 'a,1,2', 'b,2,1+4', ',1,3'])
    expect(await linesOf(orders, [{sort: 'shop desc'}], {columns: 'id'})).toEqual(['id', '1', '4', '2', '3'])
    expect((await linesOf(orders, [{sort: 'price'}], {columns: 'shop,price'})).at(-1)).toBe('b,')
    expect(await linesOf(orders, [{aggregate: 'n = count(*)'}])).toEqual(['n', '4'])
  })

  it('run a query over other tables too, and say when it may not repeat', async () => {
    const tables = {tags: scratch.write('tags.csv', 'id,tag\n1,p\n1,q\n')}
    const {text, report} = await transformed(orders, [
      {sql: 'select shop, tag from input join tags using (id) order by tag;', tables},
      {limit: 5},
    ])
    expect([text, report.reproducible]).toEqual(['shop,tag\nb,p\nb,q\n', false])
    expect((await transformed(orders, [{sql: 'select id + 1 as next from input'}])).report.reproducible).toBe(true)
  })

  it('spill past the memory limit, and leave no file behind', async () => {
    const path = await writeQuery(
      scratch.path('many.parquet'),
      'SELECT range % 600000 AS k, range / 4 AS x FROM range(1200000)',
    )
    const temporary = mkdtempSync(scratch.path('tmp-'))
    vi.stubEnv('TMPDIR', temporary)
    onTestFinished(() => void vi.unstubAllEnvs())
    let hasSpilled = false
    const watch = setInterval(
      () => (hasSpilled ||= readdirSync(temporary, {recursive: true}).some((name) => name.includes('spill-'))),
      5,
    )
    const steps = [{groupBy: 'k', aggregate: 's = sum(x)'}, {where: 's <> k / 2 + 150000 OR k = 7'}]
    expect(await linesOf(path, steps, {stepMemory: '48MB'}).finally(() => clearInterval(watch))).toEqual([
      'k,s',
      '7,150003.5',
    ])
    expect([hasSpilled, readdirSync(temporary)]).toEqual([true, []])
  })

  it('keep the types of Parquet, and vectors', async () => {
    const query = `SELECT range::INTEGER AS id, 1.25::DECIMAL(20, 2) * id AS cost, TIMESTAMP '2024-03-01 10:00:00.5' AS at, [id, id / 4]::FLOAT[] AS v FROM range(4)`
    const [path, output] = [await writeQuery(scratch.path('typed.parquet'), query), scratch.path('sorted.parquet')]
    const steps = [{where: 'v[2] > 0'}, {sort: 'id desc'}]
    await convertTable(path, {steps, output})
    expect(await plainDuckDb(`SELECT *, typeof(COLUMNS(*)) FROM '${output}'`)).toEqual(
      await plainDuckDb(`SELECT *, typeof(COLUMNS(*)) FROM (FROM '${path}' WHERE id > 0 ORDER BY id DESC)`),
    )
    expect((await kmeans(path, {steps, k: 1, columns: 'v'})).report.centroids).toEqual([[2, 0.5]])
  })
})

describe('a derived list of numbers', () => {
  const rows = Array.from({length: 1100}, (_, row) => `${row},"[${row % 2}, 4]"\n`).join('')
  const path = scratch.write('lists.csv', `id,v\n${rows}`)
  const steps = [{derive: 'v = v::DOUBLE[]'}]

  it('is a vector, also to later steps and to a model', async () => {
    const model = scratch.path('lists.json')
    const {report} = await kmeans(path, {steps, k: 1, model})
    expect([report.columns, report.centroids]).toEqual([['v[0]', 'v[1]'], [[0.5, 4]]])
    const more = [...steps, {derive: 'v = list_append(v, "v[1]" * 2)'}, {sort: 'id'}]
    expect((await kmeans(path, {steps: more, k: 1})).report.centroids).toEqual([[0.5, 4, 8]])
    expect((await gpumine(['kmeans', 'predict', model, path])).stdout).toBe(`cluster\n${'0\n'.repeat(1100)}`)
  })

  it('must keep its length only where its places are used', async () => {
    const longer = scratch.write('longer.csv', `id,v\n${rows}7,"[1,2,3]"\n`)
    await expect(kmeans(longer, {steps, k: 1})).rejects.toThrow(
      /longer.csv:1102: .*lists of 2 numbers, but this one has 3/,
    )
    expect((await linesOf(longer, steps)).at(-1)).toBe('7,"[1,2,3]"')
  })

  it('may come from a joined table', async () => {
    const side = await writeQuery(
      scratch.path('side.parquet'),
      'SELECT range AS id, [1, range]::FLOAT[] AS w FROM range(9)',
    )
    const joined = [{join: side, on: 'id'}, {where: '"w[1]" = 3'}]
    expect(await linesOf(path, joined, {columns: 'id,w'})).toEqual(['id,w', '3,"[1,3]"'])
  })
})

describe('a job behind steps', () => {
  const points = scratch.write(
    'points.csv',
    'name,x,y\na,1,1\nb,-5,oops\nc,2,\nd,9,3\ne,10,4\n' + 'f,-1,0\n'.repeat(40),
  )
  const steps = [{where: 'x > 0'}, {derive: 'x = 2 * x'}]

  it('writes one row for each that leaves them, and minds no bad cell in the others', async () => {
    const assignments = scratch.path('assigned.csv')
    const {report, model} = await kmeans(points, {steps, k: 1, missing: 'drop', append: true, assignments})
    expect(readFileSync(assignments, 'utf8')).toBe('name,x,y,cluster\na,2,1,0\nc,4,,\nd,18,3,0\ne,20,4,0\n')
    expect([report.rows, report.rowsDropped]).toEqual([3, 1])
    const output = scratch.path('predicted.csv')
    await predictKMeans(model, points, {steps: [{where: 'x > 2'}], keep: 'name', output})
    expect(readFileSync(output, 'utf8')).toBe('name,cluster\nd,0\ne,0\n')
  })

  it('may be a search', async () => {
    const items = scratch.write('items.csv', 'name;price;grams\na;6;3000\nb;9,5;1000\nc;5;2000\n')
    const own = [{where: "name <> 'b'"}, {derive: 'weight = grams / 1000'}, {derive: 'value = price'}]
    expect(await solveKnapsack(items, {steps: own, capacity: 4, generations: 5})).toMatchObject({fitness: 6, rows: 2})
  })
})

describe('the command line', () => {
  it('runs its steps in the order written, also on stdin', async () => {
    const words = [
      '--derive',
      'x = -x',
      '--where',
      'x < -1',
      '--one-hot',
      'k',
      '--derive',
      'x = x + 1',
      '--sort',
      '-x desc',
      '--limit',
      '1',
    ]
    expect(await gpumine(['transform', ...words, '-'], {stdin: 'k,x\na,1\nb,2\nc,3\n'})).toMatchObject({
      stdout: 'k=b,k=c,x\n0,1,-2\n',
    })
  })

  it('explains where they would run, and runs none', async () => {
    const model = scratch.path('never.json')
    const words = ['--where', 'ln(id - 1) > 0', '--group-by', 'shop', '--aggregate', 'p = sum(price)', '--sort', 'p']
    const {steps} = await gpumineJson([
      'kmeans',
      orders,
      ...words,
      '--model',
      model,
      '--workers',
      2,
      '--data',
      'shared',
      '--explain',
    ])
    expect(steps.map(({ranOn}) => ranOn)).toEqual(['workers', 'workers, then combiner', 'combiner'])
    expect(readdirSync(scratch.folder)).not.toContain('never.json')
  })

  it('ends its explanation with the columns that the job may choose from', async () => {
    const words = ['--group-by', 'shop', '--aggregate', 'p = sum(price)', '--explain']
    expect((await gpumine(['kmeans', orders, ...words])).stdout).toMatch(/kmeans, given the columns "shop", "p"\n$/)
  })

  it('draws them on a page', async () => {
    const page = scratch.path('steps.html')
    expect((await gpumine(['transform', orders, '--limit', 1, '--columns', 'id', '--report', page])).stdout).toBe(
      'id\n1\n',
    )
    expect(readFileSync(page, 'utf8')).toContain('<code>--limit 1</code>')
  })

  it('checks the steps behind --pca too', async () => {
    const {stderr} = await gpumine(['transform', orders, '--pca', 1, '--where', 'pc2 > 0', '--explain'])
    expect(stderr).toMatch(/no column "pc2"/)
  })

  it('loads no DuckDB without a step', async () => {
    const probe =
      'data:text/javascript,process.on("exit",()=>console.log(process.report.getReport().sharedObjects.some(n=>/duckdb/.test(n))))'
    const loads = async (...words) =>
      (
        await gpumine(['transform', orders, ...words], {env: {NODE_OPTIONS: `--import ${probe.replaceAll('"', "'")}`}})
      ).stdout
        .trim()
        .split('\n')
        .at(-1)
    expect([await loads(), await loads('--where', 'id > 1')]).toEqual(['false', 'true'])
  })
})
