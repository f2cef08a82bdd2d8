// Whole jobs on files that were once misread. odd-records.test.ts has other files of the same kinds.
import {readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {evaluateBayes, kmeans, predictKMeans, trainBayes} from '../../../src/index.ts'
import {repositoryPath, scratchFolder} from '../../support/cli.ts'
import {needsSharedData, sharedPath} from '../../support/needs.ts'
import {failureOf, readTable} from '../support.ts'

const scratch = scratchFolder()
const fixture = (name: string) => repositoryPath(`test/fixtures/faults/${name}`)
const ON_CPU = {backend: 'cpu', threads: 1} as const
const rising = (left: number, right: number) => left - right
const codesOf = (notices: {code: string}[]) => notices.map(({code}) => code)

/** Each cluster as its size and its centroid to four decimals, which f32 keeps at these sizes. */
async function clustersOf(path: string, options = {}) {
  const {report} = await kmeans(path, {k: 2, ...ON_CPU, ...options})
  const clusters = report.centroids.map(
    (centroid, at) => `${report.sizes[at]} at ${centroid.map((x) => +x.toFixed(4)).join()}`,
  )
  return {...report, clusters: clusters.sort().join('; ')}
}

describe('k-means', () => {
  const USUAL = '2 at 1.1,2.1; 2 at 9.1,8.1'

  it.each([
    ['arff.arff', 'x,y', USUAL],
    ['backslash-quote.csv', 'x,y', USUAL],
    ['booleans.csv', 'x,plan_a,plan_b', '2 at 0.2,0,1; 2 at 0.2,1,0'],
    ['comment-lines.txt', 'x,y', USUAL],
    ['count-line.txt', '2,3,4', '2 at 0.15,0.15,0.3; 2 at 5.15,5.15,5.15'],
    ['deflated.npz', '1,2', USUAL],
    ['doubled-tabs.txt', '1,2,3', '6 at 5.0167,3.25,1; 6 at 9.2,8.2,2'],
    ['empty-column.csv', 'x,y', USUAL],
    ['libsvm.txt', '1,2,3,4', '2 at 0.25,1,0.1,-1; 2 at 0.8,0.05,1,0.5'],
    ['npz.npz', '1,2', USUAL],
    ['pzstd.csv.zst', 'x,y', USUAL],
    ['row-names.csv', 'h,w', '3 at 1.6,2.5; 3 at 9.2,8.5'],
    ['second-header.csv', 'temp,load', '2 at 21,1.6; 2 at 61,9.2'],
    ['stray-quote.txt', '2,3', '3 at 5.1,5.2; 4 at 0.175,0.15'],
    ['year-header.csv', '2019,2020,2021', '2 at 51.1,51.75,52.25; 2 at 70.8,70.8,71.35'],
  ])('finds the clusters of %s', async (name, columns, clusters) => {
    expect(await clustersOf(fixture(name))).toMatchObject({columns: columns.split(','), clusters})
  })

  it('takes true and false with gaps only when they are asked for', async () => {
    const path = scratch.write('gaps.csv', 'x,b\n1,TRUE\n2,\n9,false\n')
    expect((await clustersOf(path)).columns).toEqual(['x'])
    expect((await clustersOf(path, {columns: 'x,b', missing: 'drop'})).clusters).toBe('1 at 1,1; 1 at 9,0')
  })

  it('says that it skipped an empty column', async () => {
    expect((await clustersOf(fixture('empty-column.csv'))).notes[0].message).toContain('empty column "spare"')
    const {cure} = await failureOf(clustersOf(fixture('empty-column.csv'), {columns: '1-3'}))
    expect(cure).toContain('--exclude "spare"')
  })

  it('gives a row of delimiters alone its place in output by row', async () => {
    const path = scratch.write('gap.csv', 'x,y\n1,2\n,\n9,8\n\n1,3\n')
    const {model, clusters, report} = await kmeans(path, {k: 2, assignments: true, ...ON_CPU})
    const expected = [clusters[0], -1, 1 - clusters[0], clusters[0]]
    expect([...clusters]).toEqual(expected)
    expect([...(await predictKMeans(model, path, ON_CPU)).clusters]).toEqual(expected)
    expect(report.notes).toMatchObject([{code: 'empty-rows', message: expect.stringContaining('gap.csv:3')}])
  })

  it('applies a model to a LIBSVM file that never mentions the last index', async () => {
    const {model, clusters} = await kmeans(fixture('libsvm.txt'), {k: 2, assignments: true, ...ON_CPU})
    const predicted = await predictKMeans(model, scratch.write('new.txt', '1 qid:3 1:0.7 3:1 # a\n1 2:1\n'), ON_CPU)
    expect([...predicted.clusters]).toEqual([clusters[1], clusters[0]])
  })
})

describe('naive Bayes', () => {
  it("takes a database's \\N for a missing number", async () => {
    const {model} = await trainBayes(fixture('backslash-null.tsv'), ON_CPU)
    const means = [expect.closeTo(1.09, 2), expect.closeTo(6.12, 2)]
    expect(model.features[1]).toMatchObject({name: 'rate', kind: 'gaussian', means})
    expect((await readTable(fixture('backslash-null.tsv'))).rows.filter(([, rate]) => rate === null)).toHaveLength(16)
  })

  it('keeps true and false as categories', async () => {
    const {model} = await trainBayes(fixture('booleans.csv'), ON_CPU)
    expect(model.features[1]).toMatchObject({name: 'plan_a', kind: 'categorical'})
  })

  it('types a column that is empty in the first rows by its later cells', async () => {
    const coupons = [...Array(1030).fill(''), ...'uvuvuvuvuv'.split('')]
    const lines = coupons.map((coupon, row) => `${row % 7},${coupon},${row < 1035 ? '' : row},${'ab'[row % 2]}\n`)
    const {model} = await trainBayes(scratch.write('late.csv', `x,coupon,paid,label\n${lines.join('')}`), ON_CPU)
    expect(model.features.map(({kind}) => kind)).toEqual(['gaussian', 'categorical', 'gaussian'])
    expect(model).toMatchObject({classCounts: [520, 520], features: {1: {values: ['u', 'v']}}})
  })

  it('skips the header that cat repeated', async () => {
    const {model, report} = await trainBayes(fixture('repeated-header.csv'), ON_CPU)
    expect(model).toMatchObject({label: 'kind', classes: ['a', 'b'], classCounts: [3, 3]})
    expect(report.notes.find(({code}) => code === 'header-repeated').message).toContain('repeated-header.csv:5')
  })

  describe('on SMS messages', () => {
    needsSharedData()
    it('takes a stray quote for text', async () => {
      expect((await readTable(sharedPath('data/sms/test.tsv.gz'))).rows).toHaveLength(1574)
    })
  })
})

describe('narrowing', () => {
  const times = Array.from(
    {length: 3000},
    (_, row) => `${1_700_000_000 + (row % 3) * 20 + (row % 5)},${'abc'[row % 3]}\n`,
  ).join('')
  async function scoreOf(rows: string, options = {}) {
    const path = scratch.write('narrow.csv', `t,y\n${rows}`)
    const {model, report} = await trainBayes(path, {...ON_CPU, ...options})
    return {accuracy: (await evaluateBayes(model, path, ON_CPU)).accuracy, warnings: report.warnings}
  }

  it.each([
    ['last', `${times}0,a\n`],
    ['first', `0,a\n${times}`],
  ])('keeps the seconds of timestamps with a zero %s', async (_, rows) => {
    expect(await scoreOf(rows, {bins: 16})).toEqual({accuracy: 1, warnings: []})
    const {sizes, centroids, warnings} = await clustersOf(scratch.path('narrow.csv'), {k: 4})
    expect(sizes.toSorted(rising)).toEqual([1, 1000, 1000, 1000])
    expect(centroids.flat().map(Math.round).sort(rising)).toEqual([0, 1_700_000_002, 1_700_000_022, 1_700_000_042])
    expect(codesOf(warnings)).not.toContain('digits-lost')
  })

  it.each([`${times}-999,a\n`, `-999,a\n${times}`])(
    'names a column whose digits a far value costs, and a cure',
    async (rows) => {
      const {warnings} = await scoreOf(rows, {bins: 16})
      expect(warnings).toContainEqual({code: 'digits-lost', message: expect.stringMatching(/"t".*--na/)})
      expect((await scoreOf(rows, {bins: 16, na: ['-999']})).accuracy).toBeGreaterThan(0.999)
    },
  )

  it('keeps the seconds of timestamps after many gaps, and says that it cannot after many zeros', async () => {
    const afterGaps = await scoreOf(`${',d\n'.repeat(1100)}${times}`, {bins: 16})
    expect(afterGaps.accuracy).toBe(1)
    expect(codesOf((await scoreOf(`${'0,d\n'.repeat(1100)}${times}`, {bins: 16})).warnings)).toContain('digits-lost')
  })

  it('scores tiny values after many zeros as it does the same values near 1', async () => {
    const rowsAt = (unit: string, last = '') =>
      '0,c\n'.repeat(1100) +
      Array.from({length: 2000}, (_, row) => `${1 + (row % 2) * 5}.${row % 7}${unit},${'ab'[row % 2]}\n`).join('') +
      last
    expect((await scoreOf(rowsAt(''))).accuracy).toBe(1)
    expect((await scoreOf(rowsAt('e-60'))).accuracy).toBe(1)
    // The scale that they ask for cannot hold a later 1, and the reads end all the same.
    const {report} = await kmeans(scratch.write('both.csv', `t,y\n${rowsAt('e-60', '1,c\n')}`), {k: 2, ...ON_CPU})
    expect(report.centroids.flat().sort(rising)).toEqual([0, 1])
  })
})

describe('an .npz that cannot be read', () => {
  it('is named, with the way to get one array out', async () => {
    expect(await failureOf(readTable(fixture('two-arrays.npz')))).toMatchObject({
      exitCode: 2,
      message: expect.stringContaining('NumPy .npz archive that holds 2 arrays'),
      cure: expect.stringContaining('unzip -p FILE rows.npy'),
    })
  })

  it.each(['npz.npz', 'deflated.npz'])('is %s with a changed byte', async (name) => {
    const bytes = readFileSync(fixture(name))
    bytes[bytes.indexOf('PK\x01\x02') - 9] ^= 1
    expect((await failureOf(readTable(scratch.write('changed.npz', bytes)))).message).toContain('is damaged')
  })
})
