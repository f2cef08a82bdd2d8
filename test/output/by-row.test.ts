import {readdirSync, readFileSync} from 'node:fs'
import {gunzipSync} from 'node:zlib'
import {parse} from 'csv-parse/sync'
import fc from 'fast-check'
import {describe, expect, it} from 'vitest'
import {Run} from '../../src/core/run.ts'
import {CarriedRecords} from '../../src/formats/writing/carried-records.ts'
import {cellsAt, packed, recordsOfLines} from '../../src/formats/writing/cells.ts'
import {withTableOutput} from '../../src/formats/writing/table-output.ts'
import {chooseK, convertTable, generateBlobs, kmeans, predictBayes, predictKMeans, trainBayes} from '../../src/index.ts'
import {csvCell, csvLine} from '../../src/output/csv.ts'
import {scratchFolder} from '../support/cli.ts'

const scratch = scratchFolder()
const read = (name: string) => readFileSync(scratch.path(name), 'utf8')
const init = scratch.write('start.csv', 'x\n0\n10\n')
const gaps = scratch.write('gaps.csv', 'name,x\n"a,b",0\n=c,2\nd,NA\n"say ""e""",10\n')
const assign = (assignments, more = {}, input = gaps) =>
  kmeans(input, {init, columns: 'x', missing: 'drop', assignments, ...more})

const cell = fc.string({unit: fc.constantFrom(...'ab1.-+=@e ,;"\t\r\né\u00a0'.split('')), maxLength: 5})
const table = fc
  .integer({min: 1, max: 3})
  .chain((width) => fc.array(fc.array(cell, {minLength: width, maxLength: width}), {minLength: 1}))

describe('output by row', () => {
  it('has a line for each record, in CSV, TSV and gzip', async () => {
    for (const name of ['a.csv', 'a.TSV', 'a.csv.gz', 'a.txt'])
      await assign(scratch.path(name), {append: true, distance: true})
    expect(read('a.csv')).toBe('name,x,cluster,distance\n"a,b",0,0,1\n=c,2,0,1\nd,NA,,\n"say ""e""",10,1,0\n')
    expect(read('a.TSV')).toBe(
      'name\tx\tcluster\tdistance\na,b\t0\t0\t1\n=c\t2\t0\t1\nd\tNA\t\t\n"say ""e"""\t10\t1\t0\n',
    )
    expect(gunzipSync(readFileSync(scratch.path('a.csv.gz'))).toString()).toBe(read('a.csv'))
    expect(read('a.txt')).toBe(read('a.csv'))
  })

  it('has one for a row of delimiters alone, so that paste lines up', async () => {
    const input = scratch.write('blank.csv', 'name,x\na,0\n,\nb,10\n')
    await assign(scratch.path('b.csv'), {}, input)
    await assign(scratch.path('c.csv'), {append: true}, input)
    expect([read('b.csv'), read('c.csv')]).toEqual(['cluster\n0\n""\n1\n', 'name,x,cluster\na,0,0\n,,\nb,10,1\n'])
  })

  it('never repeats a name', async () => {
    const input = scratch.write(
      'names.csv',
      'size,cluster,cluster_2,distance,prediction,proba_a\n0,7,7,7,a,7\n10,7,7,7,b,7\n',
    )
    const outputs = {assignments: scratch.path('a.csv'), output: scratch.path('b.csv')}
    await kmeans(input, {k: 2, columns: 'size', append: true, distance: true, ...outputs})
    const {model} = await trainBayes(input, {columns: 'size', label: 'prediction'})
    await predictBayes(model, input, {keep: 'prediction,proba_a', proba: true, output: scratch.path('c.csv')})
    expect(['a.csv', 'b.csv', 'c.csv'].map((name) => read(name).split('\n')[0])).toEqual([
      'size,cluster,cluster_2,distance,prediction,proba_a,cluster_3,distance_2',
      'cluster,size,size_2',
      'prediction,proba_a,prediction_2,proba_a_2,proba_b',
    ])
  })

  it('gives a function whole records that it may keep, as bytes or strings as released', async () => {
    const pieces: unknown[] = []
    await assign(async (piece) => void pieces.push(piece))
    await assign(async (piece) => void pieces.push(piece), {distance: true})
    expect(pieces).toEqual([Buffer.from('cluster\n0\n0\n""\n1\n'), 'cluster,distance\n0,1\n0,1\n,\n1,0\n'])
  })

  it('gives a terminal its cells', async () => {
    const shown: unknown[] = []
    const showRows = async (...parts) => void shown.push(...parts)
    await assign(
      Object.assign(async () => {}, {showRows}),
      {keep: 'name', distance: true},
    )
    const rows = [
      ['name', 'cluster', 'distance'],
      ['a,b', '0', '1'],
      ['=c', '0', '1'],
      ['d', '', ''],
      ['say "e"', '1', '0'],
    ]
    expect(shown).toEqual([rows, [false, true, true]])
  })

  it('is the same bytes from threads and from several workers, gzipped too', async () => {
    const input = scratch.path('blobs.csv')
    await generateBlobs({rows: 60_000, features: 8, labels: true, output: input})
    const {model} = await kmeans(input, {k: 3, maxIter: 2})
    const options = {append: true, distance: true}
    await predictKMeans(model, input, {...options, threads: 1, output: scratch.path('one.tsv.gz')})
    await predictKMeans(model, input, {...options, threads: 2, workers: 2, output: scratch.path('many.tsv.gz')})
    const [one, many] = ['one', 'many'].map((name) => readFileSync(scratch.path(`${name}.tsv.gz`)))
    expect(many.equals(one)).toBe(true)
    const carried = gunzipSync(many)
      .toString()
      .replace(/(\t[^\t]+){2}\n/g, '\n')
      .replaceAll('\t', ',')
    expect(carried === read('blobs.csv')).toBe(true)
  })

  it('comes in small pieces however wide it is', async () => {
    const lines = (count: number, line) => Array.from({length: count}, (_, row) => `${line(row)}\n`).join('')
    const training = scratch.write(
      'wide.csv',
      `x,y\n${lines(2000, (row) => `${(row % 1000) + 300 * (row >= 1000)},c${row % 1000}`)}`,
    )
    const {model} = await trainBayes(training)
    const sizes: number[] = []
    const output = async (piece) => void sizes.push(piece.split('\n').length - 1)
    await predictBayes(model, scratch.write('x.csv', `x\n${lines(1500, (row) => 100 + (row % 900))}`), {
      proba: true,
      output,
    })
    expect(sizes.reduce((sum, size) => sum + size)).toBe(1501)
    expect(Math.max(...sizes)).toBeLessThan(300)
  })
})

describe('a name that cannot be honoured', () => {
  it('is refused where text is bound for .npy, and leaves nothing', async () => {
    const failure = {exitCode: 2, column: 'name', message: expect.stringContaining('numbers only')}
    await expect(assign(scratch.path('no.npy'), {append: true})).rejects.toMatchObject(failure)
    const {model} = await trainBayes(gaps, {label: 'name'})
    await expect(predictBayes(model, gaps, {output: scratch.path('no.npy')})).rejects.toMatchObject({
      column: 'prediction',
    })
    const stray = scratch.write('stray.csv', 'id2,x\n1,0\n2,1\n3,2\nfour,10\n')
    await expect(assign(scratch.path('no.npy'), {keep: 'id2'}, stray)).rejects.toThrow('"id2" holds "four"')
    expect(readdirSync(scratch.folder).filter((name) => name.includes('no.npy'))).toEqual([])
  })

  it('is refused where a late cell of JSON Lines does not fit its column', async () => {
    const input = scratch.write('late.jsonl', `${'{"v":[1.5,2]}\n'.repeat(3000)}{"v":"oops"}\n`)
    const failure = {exitCode: 2, column: 'v', message: expect.stringContaining('"oops"')}
    await expect(convertTable(input, {output: scratch.path('late.parquet')})).rejects.toMatchObject(failure)
  })

  it('draws a warning where it promises a format that is not written', async () => {
    const codes: string[] = []
    await convertTable(init, {output: scratch.path('a.xlsx'), onWarning: ({code}) => codes.push(code)})
    expect([codes, read('a.xlsx')]).toEqual([['written-as-csv'], 'x\n0\n10\n'])
  })
})

describe('a small table', () => {
  it('is written by its name too', async () => {
    await chooseK(scratch.write('four.csv', 'x\n0\n1\n10\n11\n'), {
      k: {from: 1, to: 2},
      output: scratch.path('k.jsonl'),
    })
    expect(
      read('k.jsonl')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toMatchObject([
      {k: 1, inertia: 101, silhouette: null},
      {k: 2, inertia: 1},
    ])
  })

  it('reads back equal from CSV and TSV, whatever its cells, and is guarded on request', async () => {
    const guarded = (text: string) =>
      /^(\s*[-+=@]|[\t\r])/.test(text) && !/^[-+][\d.,]+(e[-+]?\d+)?$/i.test(text) ? `'${text}` : text
    const property = fc.asyncProperty(
      table,
      fc.constantFrom('csv', 'tsv'),
      fc.boolean(),
      async (rows, format, guardFormulas) => {
        let text = ''
        const columns = rows[0].map((_, at) => ({name: `=${at}`}))
        const write = async (piece) => void (text += piece)
        await withTableOutput(write, {guardFormulas}, (output) => output.writeTable({columns, rows}, new Run()), {
          format,
        })
        const expected = [columns.map(({name}) => name), ...rows].map((row) => (guardFormulas ? row.map(guarded) : row))
        expect(parse(text, {delimiter: format === 'csv' ? ',' : '\t'})).toEqual(expected)
      },
    )
    await fc.assert(property, {numRuns: 300})
  })
})

describe('carried records', () => {
  it('are found in lines of CSV, and give back their cells', () => {
    const property = fc.property(table, (rows) => {
      const records = recordsOfLines(Buffer.from(rows.map(csvLine).join('')))
      expect(Array.from(records.ends, (_, record) => cellsAt(records, record))).toEqual(rows)
    })
    fc.assert(property)
  })

  it('keep their order wherever the two reads were cut', async () => {
    const property = fc.asyncProperty(fc.array(fc.array(cell)), fc.array(fc.nat(9)), async (blocks, counts) => {
      async function* source() {
        for (const texts of blocks) yield {carried: packed(texts.map(csvCell))}
      }
      const [records, left] = [new CarriedRecords(source()), blocks.flat()]
      for (const count of counts) expect(await records.take(count)).toEqual(packed(left.splice(0, count).map(csvCell)))
    })
    await fc.assert(property)
  })
})
