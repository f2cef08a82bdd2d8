import {readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {gpumine, gpumineJson, repositoryPath, scratchFolder} from '../../support/cli.ts'

const scratch = scratchFolder()
const IRIS = repositoryPath('datasets/iris.csv')
const WINE = [repositoryPath('datasets/wine.csv'), '--exclude', 'cultivar']
const GAPS = 'x,y\n0,0\n1,NA\n10,4\n,6\n12,2\n'
const near = (rows: number[][]) => rows.map((row) => row.map((value) => expect.closeTo(value, 5)))

describe('kmeans', () => {
  it('prints the centroids with the digits that they have', async () => {
    const start = scratch.write('start.csv', '0,1700000000\n10,1700000010\n')
    const stdin = 'a,"b,c"\n0.1,1700000000\n0.2,1700000001\n10,1700000010\n'
    const {stdout} = await gpumine(['kmeans', '--init', start], {stdin})
    expect(stdout).toBe('cluster,size,a,"b,c"\n0,2,0.15,1700000000.5\n1,1,10,1700000010\n')
  })

  it('counts a weight as so many copies of its row, also in standardizing', async () => {
    const rows = [
      [0, 5, 3],
      [1, 9, 1],
      [7, 2, 0],
      [10, 0, 2],
      [11, 30, 1],
      [12, 3, 4],
    ]
    const flags = ['--standardize', '--tol', 0, '--init', scratch.write('two.csv', '0,5\n12,3\n')]
    const weighted = await gpumineJson(['kmeans', '--weights', 3, ...flags], {stdin: rows.join('\n')})
    const copies = rows.map(([x, y, weight]) => `${x},${y}\n`.repeat(weight)).join('')
    const repeated = await gpumineJson(['kmeans', ...flags], {stdin: copies})
    expect(weighted.centroids).toEqual(near(repeated.centroids))
    expect(weighted.inertia).toBeCloseTo(repeated.inertia, 4)
  })

  it('clusters directions under --metric cosine', async () => {
    const stdin = '3,4\n40,30\n-1,0\n-500,0\n'
    const start = scratch.write('directions.csv', '9,9\n-2,0\n')
    const flags = [
      'kmeans',
      '--metric',
      'cosine',
      '--init',
      start,
      '--assignments',
      scratch.path('c.csv'),
      '--distance',
    ]
    expect((await gpumineJson(flags, {stdin})).centroids).toEqual(
      near([
        [Math.SQRT1_2, Math.SQRT1_2],
        [-1, 0],
      ]),
    )
    const cells = readFileSync(scratch.path('c.csv'), 'utf8')
      .trim()
      .split('\n')
      .slice(1)
      .map((line) => line.split(',').map(Number))
    const gap = 1 - 1.4 * Math.SQRT1_2
    expect(cells).toEqual(
      near([
        [0, gap],
        [0, gap],
        [1, 0],
        [1, 0],
      ]),
    )
  })

  it('names the line, the column and the flag for a missing cell', async () => {
    const {status, stderr} = await gpumine(['kmeans', scratch.write('gaps.csv', GAPS), '-k', 2])
    expect(status).toBe(2)
    expect(stderr).toMatch(/gaps\.csv:3: .*"y"[^]*--missing/)
  })

  it.each([
    {
      missing: 'drop',
      centroids: [
        [0, 0],
        [11, 3],
      ],
      lines: 'cluster\n0\n""\n1\n""\n1\n',
    },
    {
      missing: 'mean',
      centroids: [
        [0.5, 1.5],
        [9.25, 4],
      ],
      lines: 'cluster\n0\n0\n1\n1\n1\n',
    },
  ])('follows --missing $missing, and so does predict', async ({missing, centroids, lines}) => {
    const [model, assignments] = [scratch.path('gaps.json'), scratch.path('gaps-out.csv')]
    const flags = ['--missing', missing, '--init', scratch.write('gap-start.csv', '0,0\n10,4\n')]
    const report = await gpumineJson(['kmeans', ...flags, '--model', model, '--assignments', assignments], {
      stdin: GAPS,
    })
    expect(report.centroids).toEqual(near(centroids))
    expect(readFileSync(assignments, 'utf8')).toBe(lines)
    expect((await gpumine(['kmeans', 'predict', model], {stdin: GAPS})).stdout).toBe(lines)
  })

  it('leaves out rows of empty cells with a note, and keeps their lines in the output', async () => {
    const [model, start] = [scratch.path('empty.json'), scratch.write('empty-start.csv', '0,0\n9,9\n')]
    const stdin = 'x,y\n,\n0,0\n"",""\n\n9,9\n,\n'
    const trained = await gpumine(['kmeans', '--init', start, '--model', model, '--assignments', '-'], {stdin})
    expect(trained.stdout).toBe('cluster\n""\n0\n""\n1\n""\n')
    expect(trained.stderr).toContain('whose cells are all empty')
    const predicted = await gpumine(['kmeans', 'predict', model, '--append'], {stdin})
    expect(predicted.stdout).toBe('x,y,cluster\n,,\n0,0,0\n,,\n9,9,1\n,,\n')
    const {stderr} = await gpumine(['kmeans', 'predict', model], {stdin: 'x,y,"z\nz"\r\n,,\r\n\r\n1,2,3\r\n1,b,3\r\n'})
    expect(stderr).toContain('stdin:6: ')
    const inspected = await gpumine(['inspect', '--json'], {stdin})
    expect(JSON.parse(inspected.stdout)).toMatchObject({rows: 2, badRows: 0})
  })

  it('starts from its own centroids or model, and keeps their numbering', async () => {
    const [model, table] = [scratch.path('iris.json'), scratch.path('iris-centroids.csv')]
    const first = await gpumineJson(['kmeans', IRIS, '-k', 4, '--tol', 0, '--model', model, '--output', table])
    const [header, ...lines] = readFileSync(table, 'utf8').trim().split('\n')
    for (const init of [model, table, scratch.write('sorted.csv', [header, ...lines.reverse()].join('\n'))]) {
      const again = await gpumineJson(['kmeans', IRIS, '--init', init])
      expect(again).toMatchObject({k: 4, iterations: 1, sizes: first.sizes})
    }
  })

  it('never takes the cluster and size of its own centroids for coordinates', async () => {
    const start = scratch.write('two-columns.csv', 'cluster,size,a,b\n0,50,5,3\n1,100,6,3\n')
    const {status, stderr} = await gpumine(['kmeans', IRIS, '--init', start])
    expect([status, stderr]).toEqual([
      2,
      expect.stringContaining('2 values a centroid, but the job clusters 4 columns'),
    ])

    const alike = scratch.write('alike.csv', 'cluster,size\n9,9\n0,0\n')
    const {centroids} = await gpumineJson(['kmeans', '--init', alike], {stdin: 'cluster,size\n0,1\n8,9\n'})
    expect(centroids.flat()).toEqual([8, 9, 0, 1])
  })

  it.each([
    {header: 'y,x', codes: ['init-order']},
    {header: 'x,y', codes: []},
    {header: 'a,b', codes: []},
  ])('matches a start with the header $header by position', async ({header, codes}) => {
    const start = scratch.write('headed.csv', `${header}\n9,0\n0,9\n`)
    const {centroids, warnings} = await gpumineJson(['kmeans', '--init', start], {stdin: 'x,y\n0,8\n8,0\n'})
    expect(centroids.flat()).toEqual([8, 0, 0, 8])
    expect(warnings).toMatchObject(codes.map((code) => ({code})))
  })

  it('reads either the start or the rows from stdin', async () => {
    expect((await gpumineJson(['kmeans', IRIS, '--init', '-'], {stdin: '5,3,1,0\n6,3,5,2\n'})).k).toBe(2)
    expect((await gpumine(['kmeans', '--init', '-'], {stdin: '1\n2\n'})).stderr).toContain(
      'cannot both come from stdin',
    )
  })

  it('keeps the best of its restarts', async () => {
    const inertiaOf = async (restarts: number) =>
      (await gpumineJson(['kmeans', ...WINE, '-k', 12, '--init', 'random', '--restarts', restarts])).inertia
    expect(await inertiaOf(20)).toBeLessThan(await inertiaOf(1))
  })

  it('names --standardize when one column holds the variance', async () => {
    expect((await gpumine(['kmeans', ...WINE, '--quiet'])).stderr).toMatch(/"proline" holds 99\.\d%.*--standardize/)
    expect((await gpumine(['kmeans', ...WINE, '--quiet', '--standardize'])).stderr).toBe('')
  })

  it('pipes a model into predict', async () => {
    const {stdout: model} = await gpumine(['kmeans', IRIS, '-k', 3, '--model', '-'])
    const {stdout: assigned} = await gpumine(['kmeans', IRIS, '-k', 3, '--assignments', '-', '--keep', 'species'])
    expect((await gpumine(['kmeans', 'predict', '-', IRIS, '--keep', 'species'], {stdin: model})).stdout).toBe(assigned)
    expect(assigned).toMatch(/^species,cluster\nsetosa,\d\n/)
  })

  it.each([
    {flags: ['--init', 'kmeans+'], message: /--init takes kmeans\+\+, random/},
    {
      flags: ['--init', scratch.write('narrow.csv', '1,2\n3,4\n')],
      message: /2 values a centroid, but the job clusters 4 columns/,
    },
    {flags: ['--init', scratch.write('gap.csv', '1,2,3,4\n1,,3,4\n')], message: /gap\.csv:2: column "2"/},
    {flags: ['--init', scratch.write('one.csv', '1,2,3,4\n'), '-k', 2], message: /-k is 2, but --init gives 1/},
    {flags: ['--standardize', '--metric', 'cosine'], message: /cannot be combined/},
    {flags: ['--json', '--assignments', '-'], message: /would be lost/},
    {flags: ['--distance'], message: /--assignments/},
    {flags: ['--columns', 'species'], message: /iris\.csv:2: .*"species"/},
  ])('refuses $flags, and leaves an earlier model alone', async ({flags, message}) => {
    const model = scratch.write('earlier.json', 'earlier')
    const {status, stderr} = await gpumine(['kmeans', IRIS, '--model', model, ...flags])
    expect(stderr).toMatch(message)
    expect([status, readFileSync(model, 'utf8')]).toEqual([2, 'earlier'])
  })
})
