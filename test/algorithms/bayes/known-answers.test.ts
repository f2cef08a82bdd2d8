// Small tables whose answers were worked out by hand or by scikit-learn 1.9 in float64.
import {describe, expect, it} from 'vitest'
import {BACKEND_NAMES} from '../../../src/core/backend.ts'
import {needsBackend} from '../../support/needs.ts'
import {expectWithin, tablesAsText} from './support.ts'

const {train, predict} = tablesAsText()

const WORDS =
  'u,v,w,kind,weight,y\n2,1,0,p,1,a\n3,0,1,q,2.5,a\n0,2,5,p,0.5,b\n1,4,2.5,r,3,b\n0,0,7,r,1,c\n4,1,1,q,0.25,b\n'
const NEW_WORDS = 'u,v,w,kind\n1,1,1,p\n0.5,3,0,r\n'
/** These cells are exact in f32, so only f64's rounding is left. */
const exactly = (value: number) => 1e-10 * value

describe.each(BACKEND_NAMES)('naive Bayes on %s', (backend) => {
  needsBackend(backend)

  it('fits Gaussians, smoothed by the widest variance', async () => {
    const {model, report} = await train('x,y\n1,a\n3,a\n10,b\n14,b\n', {backend})
    expect(report.means).toEqual([[2], [12]])
    expectWithin(report.variances ?? [], [[1.0000000275], [4.0000000275]], () => 1e-15)
    expect((await predict(model, 'x\n6\n', {backend})).probabilities[0][0]).toBeCloseTo(0.056954993, 9)
  })

  it('smooths categories, and leaves out unseen ones and gaps with one note', async () => {
    const {model} = await train('c,n,y\nx,1,a\nx,3,a\ny,10,b\nz,14,b\n', {backend})
    const {probabilities, report} = await predict(model, 'c,n\nx,\nnew,6\n?,NA\n', {backend})
    expectWithin(
      probabilities.map(([first]) => [first]),
      [[0.75], [0.056954993], [0.5]],
      () => 1e-9,
    )
    const notes = report.notes.filter(({code}) => code === 'cells-skipped')
    expect(notes).toEqual([
      {code: 'cells-skipped', message: expect.stringMatching(/3 missing cells and 1 cell of a category/)},
    ])
  })

  it('gives the priors where every value is equal', async () => {
    const {model} = await train('x,y\n5,a\n5,b\n5,b\n5,b\n', {backend})
    const {probabilities} = await predict(model, 'x\n5\n7\n', {backend})
    expectWithin(probabilities, Array(2).fill([0.25, 0.75]), exactly)
    expect((await predict(model, 'x\n5\n7\n', {backend, proba: false})).classes).toEqual(['b', 'b'])
  })

  it('keeps the digits of a narrow class in a wide column', async () => {
    const {report} = await train('x,y\n0.000244140625,a\n0.000732421875,a\n-1e9,b\n1e9,b\n', {backend, varSmoothing: 0})
    expect([report.means, report.variances]).toEqual([
      [[2 ** -11], [0]],
      [[2 ** -24], [1e18]],
    ])
  })

  it('matches MultinomialNB', async () => {
    const {model} = await train(WORDS, {backend, columns: 'u,v,w', multinomial: 'u,v,w', alpha: 0.5})
    const expected = [
      [0.2723950000373069, 0.7069690151113818, 0.02063598485131112],
      [0.12940924974747492, 0.869868188087855, 0.0007225621646696432],
    ]
    expectWithin((await predict(model, NEW_WORDS, {backend})).probabilities, expected, exactly)
    expect((await predict(model, 'u,v,w\n9,2,30\n8,0,0\n0,0,0\n', {backend, proba: false})).classes).toEqual([
      'c',
      'a',
      'b',
    ])
  })

  it.each([
    {
      peer: 'MultinomialNB',
      options: {columns: 'u,v,w', multinomial: 'u,v,w'},
      expected: [
        [0.3553385853344653, 0.5993990832204824, 0.04526233144505243],
        [0.03445925851001891, 0.9635729766943739, 0.0019677647956073217],
      ],
    },
    {
      peer: 'GaussianNB',
      options: {columns: 'u,v,w', varSmoothing: 0.01},
      expected: [
        [0.48549081164942587, 0.5145091883505742, 5.240555216703901e-132],
        [1.2994051369513819e-8, 0.9999999870059489, 1.4555263266907095e-203],
      ],
    },
    {
      peer: 'CategoricalNB',
      options: {columns: 'kind', alpha: 2},
      expected: [
        [0.4698217578365089, 0.4087277197295636, 0.12145052243392745],
        [0.2385767790262172, 0.6226591760299625, 0.13876404494382025],
      ],
    },
  ])('matches $peer with weights', async ({options, expected}) => {
    const {model} = await train(WORDS, {backend, weights: 'weight', ...options})
    expect(model.classCounts).toEqual([3.5, 3.75, 1])
    expectWithin((await predict(model, NEW_WORDS, {backend})).probabilities, expected, exactly)
  })
})

describe('naive Bayes', () => {
  it('takes priors, and counts a class of one row like any other', async () => {
    const {model} = await train(WORDS, {columns: 'u,v,w', priors: {c: 0.1, b: 0.7, a: 0.2}})
    expect(model.classCounts).toEqual([2, 3, 1])
    const expected = [
      [0.10381409581923937, 0.896185904180761, 0],
      [3.866540756971156e-8, 0.9999999613345921, 0],
    ]
    expectWithin((await predict(model, NEW_WORDS)).probabilities, expected, exactly)
  })

  it("gives scikit-learn's answer where smoothing drowns a column, and names --bins", async () => {
    const csv = 'wide,telling,y\n0,0.1,a\n1e6,0.2,a\n0,0.15,a\n0,0.9,b\n1e6,0.8,b\n1e6,0.95,b\n'
    const {model, report} = await train(csv)
    expect(report.warnings).toEqual([
      {code: 'smoothing-drowns-column', message: expect.stringMatching(/"wide".*"telling".*--bins/)},
    ])
    const rows = 'wide,telling\n0,0.9\n1e6,0.1\n'
    const {probabilities} = await predict(model, rows)
    expect(probabilities[0][0]).toBeCloseTo(0.6789346092618931, 8)
    expect(probabilities[1][0]).toBeCloseTo(0.32108864009584315, 8)
    expect((await train(csv, {bins: 2})).report.warnings).toEqual([])
  })

  it('keeps the digits of timestamps', async () => {
    const {model, report} = await train('at,y\n1700000001,a\n1700000003,a\n1700000010,b\n1700000014,b\n')
    expect(report.means).toEqual([[1700000002], [1700000012]])
    expect((await predict(model, 'at\n1700000006\n')).probabilities[0][0]).toBeCloseTo(0.056954993, 9)
  })

  it.each([
    {varSmoothing: 1e-9, alpha: 1},
    {varSmoothing: 0, alpha: 0},
  ])('gives probabilities that add up to 1 for extreme values, with %o', async (smoothing) => {
    const csv = 'x,tiny,n,c,y\n1,1e-30,0,p,a\n1,2e-30,1,p,a\n-3e38,5e-30,3e38,q,b\n3e38,,0,q,b\n7,,1,,c\n'
    const {model} = await train(csv, {multinomial: 'n', ...smoothing})
    const rows = 'x,tiny,n,c\n3e38,3e5,3e38,p\n1,0,0,q\n-3e38,-1,1e-40,new\n7,1e-30,1,p\n'
    const {probabilities, classes} = await predict(model, rows)
    const sums = probabilities.map((row) => [row.reduce((total, probability) => total + probability)])
    expectWithin(sums, Array(4).fill([1]), () => 1e-15)
    expect((await predict(model, rows, {proba: false})).classes).toEqual(classes)
  })

  it('lets a class with no value in a column take after the whole column', async () => {
    const {report} = await train('x,y\n1,a\n3,a\n,b\n8,c\n', {varSmoothing: 0})
    expect([report.classCounts, report.means]).toEqual([
      [2, 1, 1],
      [[2], [4], [8]],
    ])
  })
})
