import {readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {dedupe, findNeighbors, openFleet} from '../../../src/index.ts'
import {gpumine, scratchFolder} from '../../support/cli.ts'
import {needsBackend, needsSharedData, sharedPath} from '../../support/needs.ts'

const scratch = scratchFolder()
const SHOPS = scratch.write('shops.csv', 'id,x,y\na,0,0\n"b, the second",3,4\nc,,1\nd,0,0\ne,6,8\n')
const DROPPING = {missing: 'drop'} as const

async function textOf(call, input, options) {
  let text = ''
  await call(input, {...options, output: async (piece) => void (text += Buffer.from(piece).toString())})
  return text
}

describe.each(['cpu', 'webgpu'] as const)('SIFT descriptors on %s', (backend) => {
  needsBackend(backend)
  needsSharedData()
  const SIFT = sharedPath('data/sift/sift5k.npy')

  it('have the neighbours that exact integers give', async () => {
    const file = readFileSync(sharedPath('reference/neighbors/sift5k-euclidean.npy'))
    const expected = new Uint16Array(new Uint8Array(file.subarray(-100_000)).buffer)
    expect((await findNeighbors(SIFT, {backend})).neighbors.join()).toBe(expected.join())
  })

  it('have the duplicates that f64 gives', async () => {
    const lines = readFileSync(sharedPath('reference/neighbors/sift5k-within-0.05.csv'), 'utf8').trim().split('\n')
    const {rows, duplicateOf, distances} = await dedupe(SIFT, {backend, metric: 'cosine', within: 0.05})
    const expected = lines.slice(1).map((line) => line.split(',').map(Number))
    // An f32 distance near 0.05 has about seven digits.
    expect(Array.from(rows, (row, at) => [row, duplicateOf[at], distances[at]])).toEqual(
      expected.map(([row, earlier, distance]) => [row, earlier, expect.closeTo(distance, 7)]),
    )
  })
})

describe('neighbors', () => {
  it('counts dropped records, breaks ties to the lower row, and shows kept cells of both rows', async () => {
    const {stdout} = await gpumine(['neighbors', SHOPS, '-k', 1, '--keep', 'id', '--missing', 'drop'])
    expect(stdout.split('\n')).toEqual([
      'id,neighbor_id,row,rank,neighbor,distance',
      'a,d,0,1,3,0',
      '"b, the second",a,1,1,0,5',
      'd,a,3,1,0,0',
      'e,"b, the second",4,1,1,5',
      '',
    ])
  })

  it('matches queries by name, and takes all within a distance or the k best of those', async () => {
    const query = scratch.write('query.csv', 'y,x\n100,100\n4,3\n')
    const options = {...DROPPING, query, within: 5, keep: 'id'}
    expect(await textOf(findNeighbors, SHOPS, options)).toBe(
      'neighbor_id,row,rank,neighbor,distance\n"b, the second",1,1,1,0\na,1,2,0,5\nd,1,3,3,5\ne,1,4,4,5\n',
    )
    expect([...(await findNeighbors(SHOPS, {...options, k: 2})).neighbors]).toEqual([1, 0])
  })

  it.each([
    [{metric: 'cosine'}, [2, 1], [0, 0.4]],
    [{metric: 'dot'}, [2, 1], [-50, -3]],
    [{}, [1, 2], [Math.sqrt(20), 5]],
  ])('measures by %j', async (options, neighbors, distances) => {
    const [rows, query] = [
      [
        [-9, 1],
        [1, 0],
        [6, 8],
      ],
      [[3, 4]],
    ]
    const found = await findNeighbors(rows, {...options, query, k: 2})
    expect([[...found.neighbors], [...found.distances]]).toEqual([
      neighbors,
      distances.map((value) => expect.closeTo(value, 5)),
    ])
  })

  it('standardizes, keeps the digits of timestamps, and copes with values near the ends of f32', async () => {
    const nearest = async (rows, options = {}) => [...(await findNeighbors(rows, {k: 1, ...options})).distances]
    expect(
      await nearest(
        [
          [0, 0],
          [2000, 0],
          [0, 2],
          [2000, 2],
        ],
        {standardize: true},
      ),
    ).toEqual(Array(4).fill(expect.closeTo(2, 5)))
    expect(await nearest([[1_700_000_000], [1_700_000_001], [1_700_000_011]])).toEqual([1, 1, 10])
    for (const size of [1e37, 1e-37]) {
      const distances = await nearest([[-size], [size], [4 * size]])
      expect(distances.map((distance) => distance / size)).toEqual([2, 2, 3].map((value) => expect.closeTo(value, 5)))
    }
  })

  it('announces an enormous result before it has searched', async () => {
    const stop = new AbortController()
    const rows = {values: Float32Array.from({length: 20_000}, (_, at) => at), columnCount: 1}
    const options = {k: 10_000, backend: 'cpu', signal: stop.signal, onWarning: ({message}) => stop.abort(message)}
    await expect(findNeighbors(rows, options)).rejects.toMatch('about 200M lines')
  })

  it.each([
    [SHOPS, {...DROPPING, k: 4}, 'only 3 other rows', '-k 3'],
    [SHOPS, {k: 1}, 'shops.csv:4', '--missing drop'],
    [
      SHOPS,
      {...DROPPING, k: 1, query: [[1, 2, 3, 4]]},
      'it has 2 features ("x", "y"), and they have 4 columns',
      '--query',
    ],
    [SHOPS, {...DROPPING, metric: 'cosine'}, 'Row 0', 'Remove such rows'],
    [
      [
        [1, 2],
        [2, 1],
      ],
      {
        k: 1,
        metric: 'cosine',
        query: [
          [1, 1],
          [0, 0],
        ],
      },
      'Row 1',
      'euclidean',
    ],
    [SHOPS, {within: -1}, '--within is -1', '0 or more'],
    [SHOPS, {metric: 'dot', standardize: true}, 'moves the origin', 'Leave out'],
  ])('refuses %#', async (input, options, message, cure) => {
    await expect(findNeighbors(input, options)).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringContaining(message),
      cure: expect.stringContaining(cure),
    })
  })

  it('gives a loaded table the answers of its file, and a page', async () => {
    const fleet = await openFleet()
    const shops = await fleet.load(SHOPS, DROPPING)
    for (const options of [{k: 2}, {k: 2, metric: 'dot', ...DROPPING}]) {
      const {report, ...pairs} = await findNeighbors(SHOPS, {...DROPPING, ...options})
      expect(await shops.findNeighbors(options)).toMatchObject({...pairs, report: {pairs: report.pairs}})
    }
    expect([...(await shops.dedupe({within: 0, report: scratch.path('page.html')})).rows]).toEqual([3])
    await fleet.close()
    expect(readFileSync(scratch.path('page.html'), 'utf8')).toContain('Distance to the earlier row')
  })
})

describe('dedupe', () => {
  it('lists the nearest earlier row, or drops the later one and keeps every other record as it was', async () => {
    expect(await textOf(dedupe, SHOPS, {...DROPPING, within: 5, keep: 'id'})).toBe(
      'id,duplicate_of_id,row,duplicate_of,distance\n"b, the second",a,1,0,5\nd,a,3,0,0\ne,"b, the second",4,1,5\n',
    )
    const {stdout} = await gpumine(['dedupe', '--within', 0, '--drop', '--missing', 'drop'], {
      stdin: readFileSync(SHOPS),
    })
    expect(stdout).toBe(readFileSync(SHOPS, 'utf8').replace('d,0,0\n', ''))
  })

  it('takes a million equal rows in its stride', async () => {
    const {rows, duplicateOf} = await dedupe(
      {values: new Float32Array(4e6).fill(7), columnCount: 4},
      {within: 0.5, backend: 'cpu'},
    )
    expect([rows.length, rows[0], duplicateOf.every((row) => row === 0)]).toEqual([999_999, 1, true])
  })
})
