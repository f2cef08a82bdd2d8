import {readFileSync} from 'node:fs'
import {describe, expect, it, onTestFinished} from 'vitest'
import {suggestK} from '../../../src/algorithms/kmeans/range.ts'
import {chooseK, kmeans, openFleet} from '../../../src/index.ts'
import {gpumine, repositoryPath, scratchFolder} from '../../support/cli.ts'
import {needsBackend, needsSharedData, sharedPath} from '../../support/needs.ts'

const scratch = scratchFolder()
const IRIS = repositoryPath('datasets/iris.csv')

/** k, then scikit-learn's inertia, Calinski–Harabasz, Davies–Bouldin and silhouette for the best of 100 starts. */
const IRIS_SCORES = [
  [2, 152.347952, 513.924546, 0.404292837, 0.681046169],
  [3, 78.8514414, 561.627757, 0.661971547, 0.552819012],
  [4, 57.2284732, 530.765808, 0.780306984, 0.498050505],
  [5, 46.4461821, 495.541488, 0.805965212, 0.488748887],
]

/** Rows are f32, which keeps 6e-8 of each cell. */
function expectNear(found: number[], expected: number[]) {
  expect(found.map((value, at) => value / expected[at])).toEqual(expected.map(() => expect.closeTo(1, 5)))
}

/** The three scores by their definitions. */
function scoresOf(rows: number[][], clusters: number[]) {
  const mean = (values: number[]) => values.reduce((sum, value) => sum + value) / values.length
  const distance = (left: number[], right: number[]) => Math.hypot(...left.map((value, at) => value - right[at]))
  const centreOf = (group: number[][]) => group[0].map((_, at) => mean(group.map((row) => row[at])))
  const groups = [...new Set(clusters)].map((cluster) => rows.filter((_, at) => clusters[at] === cluster))
  const groupOf = (row: number[]) => groups.find((group) => group.includes(row)) ?? []
  const radiusOf = (group: number[][]) => mean(group.map((row) => distance(row, centreOf(group))))
  const others = (own: number[][]) => groups.filter((group) => group !== own)
  const between = mean(rows.map((row) => distance(centreOf(groupOf(row)), centreOf(rows)) ** 2))
  const within = mean(rows.map((row) => distance(row, centreOf(groupOf(row))) ** 2))
  const overlap = (a: number[][], b: number[][]) => (radiusOf(a) + radiusOf(b)) / distance(centreOf(a), centreOf(b))
  const silhouettes = rows.map((row) => {
    const meanTo = (group: number[][]) =>
      mean(group.filter((other) => other !== row).map((other) => distance(row, other)))
    const [own, next] = [meanTo(groupOf(row)), Math.min(...others(groupOf(row)).map(meanTo))]
    return (next - own) / Math.max(next, own)
  })
  return [
    ((between / within) * (rows.length - groups.length)) / (groups.length - 1),
    mean(groups.map((own) => Math.max(...others(own).map((other) => overlap(own, other))))),
    mean(silhouettes),
  ]
}

describe.each(['cpu', 'webgpu'])('a range of k on %s', (backend) => {
  needsBackend(backend)

  it("gives scikit-learn's scores on iris", async () => {
    const {scores, suggestion, sampleRows} = await chooseK(IRIS, {k: {from: 2, to: 5}, restarts: 30, tol: 0, backend})
    const found = scores.flatMap((row) => [row.k, row.inertia, row.calinskiHarabasz, row.daviesBouldin, row.silhouette])
    expectNear(found, IRIS_SCORES.flat())
    expect([suggestion.k, sampleRows]).toEqual([2, 150])
  })

  it('scores the assignments of the same k alone, also with weights and before convergence', async () => {
    // On one device, which compiles its shaders once.
    const fleet = await openFleet({backend})
    onTestFinished(() => fleet.close())
    const dataset = await fleet.load(IRIS, {weights: 4})
    const {scores} = await dataset.chooseK({k: {from: 2, to: 3}, maxIter: 1, init: 'random'})
    const {clusters} = await dataset.kmeans({k: 3, maxIter: 1, init: 'random', assignments: true})
    const lines = (text: string) => text.trim().split('\n').slice(1)
    const rows = lines(readFileSync(IRIS, 'utf8')).map((line) => line.split(',').slice(0, 3).map(Number))
    const {calinskiHarabasz, daviesBouldin, silhouette} = scores[1]
    expectNear([calinskiHarabasz, daviesBouldin, silhouette], scoresOf(rows, [...clusters]))
  })

  describe('with S1', () => {
    needsSharedData()

    it('suggests its 15 clusters, in the same bytes from three workers', async () => {
      // A software driver takes a second to compile the shaders of each k.
      const [range, lastTwo] = backend === 'cpu' ? ['2..20', '19..20'] : ['14..16', '15..16']
      const command = ['kmeans', sharedPath('data/sipu/s1.csv'), '-k', range, '--backend', backend]
      const alone = await gpumine(command)
      expect(alone.stderr).toContain('Try -k 15. It has the highest silhouette')
      const fleet = await gpumine([...command.with(3, lastTwo), '--workers', 3])
      expect(fleet.stdout.split('\n').slice(1)).toEqual(alone.stdout.split('\n').slice(-3))
    })
  })
})

describe('a range of k', () => {
  it('leaves a score empty where it has no value', async () => {
    const {stdout} = await gpumine(['kmeans', '-k', '1..4'], {stdin: '0\n1\n10\n11\n'})
    expect(stdout.split('\n')).toEqual([
      'k,inertia,calinski_harabasz,davies_bouldin,silhouette',
      '1,101,,,',
      '2,1,200,0.1,0.8997494',
      expect.stringMatching(/^3,0.5,100.5,/),
      '4,0,,,',
      '',
    ])
  })

  it('saves the model and the assignments of the suggested k, and scores each k as a fit of its own would', async () => {
    const outputs = (name: string) => ({model: scratch.path(`${name}.json`), assignments: scratch.path(`${name}.csv`)})
    const {scores, suggestion} = await chooseK(IRIS, {k: {from: 4, to: 9}, ...outputs('range')})
    await kmeans(IRIS, {k: suggestion.k, ...outputs('alone')})
    const texts = (name: string) => Object.values(outputs(name)).map((path) => readFileSync(path, 'utf8'))
    expect(texts('range')).toEqual(texts('alone'))
    for (const {k, inertia} of scores) expect((await kmeans(IRIS, {k})).report.inertia).toBe(inertia)
  })

  it('says when the best is weak, or at the end of the range', () => {
    const scores = [2, 3].map((k) => ({k, silhouette: k / 20, calinskiHarabasz: 9 - k, daviesBouldin: 9 - k}))
    expect(suggestK(scores as never).reason).toMatch(/0.150.*prefers 2.*agrees.*no clear groups.*end of the range/)
  })

  it.each([
    [['-k', '5..2'], /smaller first/],
    [['-k', '2..x'], /whole number/],
    [['-k', '2..151'], /150 rows cannot make 151/],
    [['-k', '2..4', '--checkpoint', 'never'], /--checkpoint cannot go with it/],
    [['-k', '2..4', '--init', IRIS], /--init cannot go with a range/],
  ])('refuses %j', async (flags, message) => {
    const {status, stdout, stderr} = await gpumine(['kmeans', IRIS, ...flags])
    expect([status, stdout, stderr]).toEqual([2, '', expect.stringMatching(message)])
  })
})

it('names each k of a range that did not converge', async () => {
  const {stderr} = await gpumine(['kmeans', IRIS, '-k', '3..4', '--max-iter', 1])
  expect(stderr.match(/k = \d(?=, the centroids were still moving)/g)).toEqual(['k = 4', 'k = 3'])
})
