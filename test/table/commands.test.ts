import {readdirSync, readFileSync} from 'node:fs'
import {gunzipSync, gzipSync} from 'node:zlib'
import {parse} from 'csv-parse/sync'
import {describe, expect, it, vi} from 'vitest'
import {convertTable} from '../../src/table/convert.ts'
import {generateBlobs} from '../../src/table/generate/blobs.ts'
import {inflateTable} from '../../src/table/generate/inflate.ts'
import {readTable} from '../formats/support.ts'
import {gpumine, gpumineJson, repositoryPath, scratchFolder, startGpumine} from '../support/cli.ts'

const scratch = scratchFolder()
const iris = repositoryPath('datasets/iris.csv')
const fixture = (name: string) => repositoryPath(`test/fixtures/tables/${name}`)
const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length
const deviation = (values: number[], centre = mean(values)) =>
  Math.sqrt(mean(values.map((value) => (value - centre) ** 2)))

describe('inspect', () => {
  it('names the label that bayes train would take, before an empty last column', async () => {
    const {columns} = await gpumineJson(['inspect'], {stdin: 'x,class,remark\n1,a,\n2,b,\n3,a,\n'})
    expect(columns.findIndex(({bayes}) => bayes === 'label')).toBe(1)
  })

  const messy =
    'Survey\nid;height;town;day;kind\n1;1,5;Köln;2024-01-02;a\n2;;Bonn;2024-01-03;b\n3;tall;Bonn;2024-01-04;a\n4;1\n5;2,25;;2024-01-05;a\n'

  it('reports the dialect, and counts gaps, stray cells and bad rows', async () => {
    const report = await gpumineJson(['inspect'], {stdin: gzipSync(Buffer.from(messy, 'latin1'))})
    const dialect = {
      format: 'csv',
      compression: 'gzip',
      encoding: 'windows-1252',
      delimiter: ';',
      decimal: ',',
      header: true,
      skip: 1,
    }
    expect(report).toMatchObject({files: [{path: '-', ...dialect, rows: 4}], rows: 4, badRows: 1})
    expect(report.columns).toMatchObject([
      {name: 'id', identifier: true, kmeans: 'skipped', bayes: 'skipped'},
      {type: 'number', min: 1.5, max: 2.25, missing: 1, unreadable: 1, kmeans: 'feature', bayes: 'gaussian'},
      {type: 'text', distinct: 2, missing: 1, kmeans: 'skipped', bayes: 'categorical'},
      {type: 'date', bayes: 'skipped'},
      {bayes: 'label'},
    ])
  })

  it('lets no control character of a file reach the terminal', async () => {
    const {stdout, stderr} = await gpumine(['inspect'], {stdin: 'a\x1b[2J,b\n1,2\n'})
    expect(stdout).toMatch(/^1 +a\\u001b\[2J +number +1 to 1/m)
    expect(stdout + stderr).not.toContain('\x1b')
  })
})

describe('convert', () => {
  it.each(['out.csv', 'out.csv.gz', 'out.parquet'])('writes %s, which reads back equal', async (name) => {
    for (const input of ['mixed.csv', 'zstd.parquet']) {
      await convertTable(fixture(input), {output: scratch.path(name)})
      const written = await readTable(scratch.path(name))
      // Only Parquet declares its types.
      for (const column of written.schema.columns) {
        expect(column.type !== undefined).toBe(name.endsWith('.parquet'))
        delete column.type
      }
      expect(written).toEqual(await readTable(fixture('mixed.csv')))
    }
  })

  it('writes the bytes that NumPy does', async () => {
    const input = scratch.write('counts.csv', 'a,t,b,c\n0,x,1,2\n3,x,4,5\n6,y,7,8\n9,y,10,11\n')
    for (const [float32, name] of [
      [false, 'f8.npy'],
      [true, 'f4.npy'],
    ] as const) {
      await convertTable(input, {output: scratch.path(name), float32})
      expect(readFileSync(scratch.path(name))).toEqual(readFileSync(fixture(name)))
    }
  })

  it('gives the model of the CSV from Parquet, and its centroids from .npy, also through a pipe', async () => {
    const {centroids, inertia} = await gpumineJson(['kmeans', iris, '-k', 3])
    for (const name of ['iris.parquet', 'iris.npy']) {
      expect((await gpumine(['convert', iris, '--output', scratch.path(name)])).status).toBe(0)
      expect(await gpumineJson(['kmeans', '-k', 3], {stdin: readFileSync(scratch.path(name))})).toMatchObject({
        centroids,
        inertia,
      })
    }
  })

  it('respells numbers and missing cells, and keeps every digit and text', async () => {
    const stdin = 'zip;n;t\n007;1.234,50;a,b\n12345678901234567890;-;-\nshort\n8;−1,5;c\n'
    const {stdout} = await gpumine(['convert', '--output', '-', '--na', '-', '--on-bad-row', 'skip'], {stdin})
    expect(stdout).toBe('zip,n,t\n007,1234.50,"a,b"\n12345678901234567890,NA,NA\n8,-1.5,c\n')
  })

  it('keeps a row whose chosen cells are all empty', async () => {
    const {stdout} = await gpumine(['convert', '--output', '-', '--columns', 'b,c'], {stdin: 'a,b,c\n1,,\n2,3,4\n'})
    expect(stdout).toBe('b,c\nNA,\n3,4\n')
  })

  it.each(['kept.csv', 'kept.csv.gz', 'kept.parquet', 'kept.npy'])(
    'leaves an earlier %s intact on bad input',
    async (name) => {
      const output = scratch.write(name, 'earlier')
      const {status, stderr} = await gpumine(['convert', '--output', output], {stdin: `${'1,2\n'.repeat(5000)}3\n`})
      expect({status, stderr}).toEqual({
        status: 2,
        stderr: expect.stringContaining('error: stdin:5001: this row has 1 cell'),
      })
      expect(readFileSync(output, 'utf8')).toBe('earlier')
      expect(readdirSync(scratch.folder).filter((file) => file.endsWith('.tmp'))).toEqual([])
    },
  )
})

describe('--guard-formulas', () => {
  const risky = '@name,x,class\n=1+1,-1,+cmd\n"-2,""a""",-1.5,+cmd\nplain,10,b\nplain,11,b\n'
  const guarded = [
    ["'@name", 'x', 'class'],
    ["'=1+1", '-1', "'+cmd"],
    ['\'-2,"a"', '-1.5', "'+cmd"],
  ]

  it('marks the cells that a spreadsheet would run, and only on request', async () => {
    const path = scratch.write('risky.csv', risky)
    const cellsOf = async (args) => parse((await gpumine(args)).stdout).slice(0, 3)
    const model = scratch.path('risky.json')
    await gpumine(['bayes', 'train', path, '--columns', 'x', '--model', model])
    for (const args of [
      ['convert', path, '--output', '-'],
      ['kmeans', path, '-k', 2, '--assignments', '-', '--append'],
      ['bayes', 'predict', model, path, '--append'],
    ]) {
      expect((await cellsOf([...args, '--guard-formulas'])).map((cells) => cells.slice(0, 3))).toEqual(guarded)
      expect((await cellsOf(args))[1].slice(0, 3)).toEqual(['=1+1', '-1', '+cmd'])
    }
    expect((await cellsOf(['bayes', 'predict', model, path, '--guard-formulas']))[1]).toEqual(["'+cmd"])
  })
})

describe('pipes', () => {
  it('predicts rows from a pipe that is still open', async () => {
    const model = scratch.path('pipe.json')
    await gpumine(['kmeans', '-k', 2, '--init', scratch.write('start.csv', '0\n10\n'), '--model', model], {
      stdin: 'x\n0\n1\n10\n11\n',
    })
    const {child, output, ended} = startGpumine(['kmeans', 'predict', model])
    child.stdin.write('x\n0\n11\n1')
    await vi.waitFor(() => expect(output.stdout).toBe('cluster\n0\n1\n'), 60_000)
    child.stdin.end('0\n')
    expect(await ended).toMatchObject({status: 0, stdout: 'cluster\n0\n1\n1\n'})
  })

  it('reads a large pipe twice, through a temporary file that it leaves no trace of', async () => {
    const filler = 'x'.repeat(4000)
    const stdin = `id,v,t\n${Array.from({length: 10_000}, (_, row) => `${row},${row % 2},${filler}\n`).join('')}`
    const before = readdirSync(scratch.folder)
    const args = ['kmeans', '-k', 2, '--assignments', '-', '--keep', 'id']
    const rows = parse((await gpumine(args, {stdin, env: {TMPDIR: scratch.folder}})).stdout, {from: 2})
    expect(rows).toHaveLength(10_000)
    expect(rows.every(([id, cluster], row) => id === String(row) && cluster === rows[row % 2][1])).toBe(true)
    expect(readdirSync(scratch.folder)).toEqual(before)
  })

  it('gives a slow reader all of its output, and ends quietly when the reader leaves', async () => {
    const slow = startGpumine(['generate', 'blobs', '--rows', 100_000])
    slow.child.stdout.on('data', () => setTimeout(() => slow.child.stdout.resume(), 5) && slow.child.stdout.pause())
    expect((await slow.ended).stdout.split('\n')).toHaveLength(100_002)
    const {child, ended} = startGpumine(['generate', 'blobs', '--size', '1TB'])
    child.stdout.once('data', () => child.stdout.destroy())
    expect(await ended).toMatchObject({status: 0, stderr: ''})
  })

  it('keeps the earlier file on Ctrl-C', async () => {
    const output = scratch.write('stopped.csv', 'earlier')
    const {child, ended} = startGpumine(['generate', 'blobs', '--size', '1TB', '--threads', 1, '--output', output])
    const drafts = () => readdirSync(scratch.folder).filter((name) => name.startsWith('.stopped'))
    await vi.waitFor(() => expect(drafts()).toHaveLength(1), 60_000)
    child.kill('SIGINT')
    expect((await ended).status).toBe(130)
    expect([readFileSync(output, 'utf8'), drafts()]).toEqual(['earlier', []])
  })
})

describe('generate', () => {
  const output = scratch.path('generated.csv')
  const written = async (work: Promise<void>) => work.then(() => readFileSync(output, 'latin1'))

  it('writes blobs of deviation 1, with a Gaussian tail', async () => {
    const rows = parse(await written(generateBlobs({rows: 30_000, features: 2, k: 3, labels: true, output})), {from: 2})
    for (const blob of ['b0', 'b1', 'b2']) {
      const values = rows.filter((row) => row[2] === blob).map((row) => Number(row[1]))
      const centre = mean(values)
      // Each bound is about four standard errors.
      expect(Math.abs(values.length - 10_000)).toBeLessThan(330)
      expect(Math.abs(deviation(values) - 1)).toBeLessThan(0.03)
      expect(Math.abs(mean(values.map((value) => Number(Math.abs(value - centre) > 2))) - 0.0455)).toBeLessThan(0.009)
    }
  })

  it('writes the same bytes on any number of threads, and other bytes for another seed', async () => {
    const blobs = (options) => written(generateBlobs({sizeBytes: 20e6, features: 8, output, ...options}))
    const text = await blobs({threads: 1})
    expect(text === (await blobs({threads: 2}))).toBe(true)
    expect(text.slice(0, 999)).not.toBe((await blobs({sizeBytes: 999, seed: 1})).slice(0, 999))
    expect(text.length).toBeGreaterThanOrEqual(20e6)
    expect(text.lastIndexOf('\n', text.length - 2) + 1).toBeLessThan(20e6)
  })

  it('ends well when it stops threads that still have rows to give', async () => {
    for (let attempt = 0; attempt < 3; attempt++) {
      const args = ['generate', 'blobs', '--size', '20MB', '--features', 32, '--threads', 2, '--output', output]
      expect(await gpumine(args)).toMatchObject({status: 0, stderr: ''})
    }
  })

  it("repeats a table's rows with noise of 1% of each column's deviation", async () => {
    const source = parse(readFileSync(iris))
    await gpumine(['generate', 'inflate', iris, '--rows', 15_007, '--exclude', '2', '--output', `${output}.gz`])
    const [header, ...rows] = parse(gunzipSync(readFileSync(`${output}.gz`)))
    const originalOf = (row: number) => source[1 + (row % 150)]
    expect([header, rows.length]).toEqual([source[0], 15_007])
    expect(rows.every((cells, row) => cells[1] === originalOf(row)[1] && cells[4] === originalOf(row)[4])).toBe(true)
    const noise = rows.map((cells, row) => Number(cells[2]) - Number(originalOf(row)[2]))
    const spread = deviation(source.slice(1).map((cells) => Number(cells[2])))
    expect(deviation(noise, 0) / spread).toBeCloseTo(0.01, 3)
  })

  it('writes six significant digits at every size, and keeps gaps and quoted text', async () => {
    const values = [0, 1, -1.5, 999_999.6, 100_000, 123_456.7, 1e-4, 9.999_999_6e-5, 1.25e-5, -1e100, 3.141_592_65e-123]
    for (let power = -30; power < 30; power++) values.push(Math.E * 10 ** power)
    const input = scratch.write('constants.csv', `"a,""b""\n",${values.join()},\n`.concat(`x,${values.join()},5\n`))
    const rows = parse(await written(inflateTable(input, {rows: 3, header: false, output})))
    expect(rows.map((cells) => [cells[0], cells.at(-1)])).toEqual([
      ['a,"b"\n', 'NA'],
      ['x', '5'],
      ['a,"b"\n', 'NA'],
    ])
    expect(rows[2].slice(1, -1).map(Number)).toEqual(values.map((value) => Number(value.toPrecision(6))))
    expect(rows[2].slice(1, 12).join(' ')).toBe(
      '0 1 -1.5 1e+06 100000 123457 0.0001 0.0001 1.25e-05 -1e+100 3.14159e-123',
    )
  })

  it('asks for a size', async () => {
    expect(await gpumine(['generate', 'blobs'])).toMatchObject({status: 2, stderr: expect.stringContaining('--rows')})
  })
})
