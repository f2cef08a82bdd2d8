import {existsSync, readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import * as gpumine from '../../../src/index.ts'
import {scratchFolder} from '../../support/cli.ts'
import {CUSTOMER_NAMES, cellsOf, csvOf, customers, QUIET, transformed, written} from './support.ts'

const {kmeans, predictKMeans, trainBayes, predictBayes, evaluateBayes, trainBoost, predictBoost, evaluateBoost} =
  gpumine

const scratch = scratchFolder()
const ROWS = customers()
const RAW = scratch.write('raw.csv', csvOf([CUSTOMER_NAMES, ...ROWS]))
const LOG = {derive: 'spend = ln(1 + spend)'}
const RATIO = {derive: 'each = spend / visits'}
const LABEL = {derive: "gone = outcome = 'left'"}
const codesOf = (notices: {code: string}[]) => notices.map(({code}) => code)

const fit = (steps: object[], more = {}, input = RAW) =>
  kmeans(input, {...QUIET, k: 3, standardize: true, assignments: true, steps: steps as never, ...more})

describe("a model's steps", () => {
  const STEPS = [{where: 'age > 0'}, LOG, RATIO, {oneHot: '5'}, {pca: 4}]

  it.each(['json', 'safetensors'])(
    "repeat training's assignments from %s, with any of the flags again",
    async (ending) => {
      const path = scratch.path(`model.${ending}`)
      const {model, clusters} = await fit(STEPS, {model: path})
      expect([model.version, model.steps?.length]).toEqual([2, 4])
      const respelled = {derive: '"spend"=LN( 1+spend )'}
      for (const steps of [[], STEPS, [RATIO], [respelled, {limit: 999}], [{oneHot: 'region'}, LOG]]) {
        const predicted = await predictKMeans(path, RAW, {...QUIET, steps})
        expect([predicted.clusters, predicted.report.warnings]).toEqual([clusters, []])
      }
    },
  )

  it('hold what was fitted, so that one row is predicted as among all', async () => {
    const {model, clusters} = await fit(STEPS)
    for (const steps of [[], STEPS]) {
      const one = await predictKMeans(model, Buffer.from(csvOf([CUSTOMER_NAMES, ROWS[7]])), {...QUIET, steps})
      expect([...one.clusters]).toEqual([clusters[7]])
    }
    await expect(predictKMeans(model, RAW, {...QUIET, steps: [{pca: 2}]})).rejects.toThrow(
      'after --pca 4, and not --pca 2',
    )
  })

  it("read a few rows with training's types, whatever those rows look like", async () => {
    const rows = [
      'A1,1,2020-01-01',
      'B,,2020-02-01',
      'A2,3,',
      ',4,2020-03-05',
      'C,5,2021-07-01',
      '1.50,9,2021-09-01',
      'D,2,2020-01-01',
    ]
    const tableOf = (some: string[]) => Buffer.from(['code,x,day', ...some].join('\n'))
    const texts = ["a = (code like 'A%') is true", 'x = ln(1 + coalesce(x, 0))', 'm = coalesce(month(day), 0)']
    const steps = [...texts.map((derive) => ({derive})), {oneHot: 'code'}]
    const {model, distances = []} = await fit(steps, {k: 2, distance: true}, tableOf(rows) as never)
    for (const [at, row] of rows.entries())
      expect((await predictKMeans(model, tableOf([row]), {...QUIET, distance: true})).distances?.[0]).toBe(
        distances[at],
      )
    await expect(predictKMeans(model, tableOf(['A1,oops,']), QUIET)).rejects.toThrow(/:2: .*"oops"/)
  })

  it('find their columns in another order, another spelling, or with no header', async () => {
    const {model, clusters} = await fit([LOG, RATIO])
    const respelled = [['Outcome', 'Region', 'AGE', 'vis its', 'Spend', 'ID'], ...ROWS.map((row) => row.toReversed())]
    for (const rows of [respelled, ROWS, ROWS.map((row) => row.slice(1, 4))])
      expect((await predictKMeans(model, Buffer.from(csvOf(rows)), QUIET)).clusters).toEqual(clusters)
    await expect(predictKMeans(model, Buffer.from('age,spend\n1,2\n'), QUIET)).rejects.toThrow('lacks "visits"')
  })

  it('are not run on a table that has been through them', async () => {
    const {model, clusters} = await fit([LOG, RATIO])
    const predicted = await predictKMeans(model, Buffer.from(await transformed(RAW, {steps: [LOG, RATIO]})), QUIET)
    expect([predicted.clusters, codesOf(predicted.report.notes)]).toEqual([clusters, ['steps-skipped']])
  })

  it("follow the user's own change of a column, and say so", async () => {
    const {model, clusters} = await fit([LOG])
    const cents = csvOf([CUSTOMER_NAMES, ...ROWS.map((row) => row.with(1, row[1].replace('.', '').replace(/^0+/, '')))])
    const predicted = await predictKMeans(model, Buffer.from(cents), {
      ...QUIET,
      steps: [{derive: 'spend = spend / 100'}],
    })
    expect([predicted.clusters, codesOf(predicted.report.warnings)]).toEqual([clusters, ['step-follows']])
  })

  it('are those after the last grouping', async () => {
    const grouping = [LOG, {groupBy: 'region,visits', aggregate: 'spend = sum(spend)'}]
    const {model, clusters} = await fit([...grouping, LOG])
    expect([model.sourceColumns, model.steps?.length]).toEqual([['region', 'visits', 'spend'], 1])
    expect((await predictKMeans(model, RAW, {...QUIET, steps: [...grouping, LOG]})).clusters).toEqual(clusters)
    expect(Object.keys((await fit(grouping)).model)).toEqual(Object.keys((await fit([])).model))
    expect((await fit(grouping)).model.version).toBe(1)
  })

  it('draw a warning where a changed column will be forgotten', async () => {
    const {report} = await fit([LOG, {limit: 100}], {model: scratch.path('forgetful.json')})
    expect(codesOf(report.warnings)).toEqual(['step-not-stored'])
  })

  it.each([
    ['bayes', trainBayes, predictBayes, evaluateBayes, 3],
    ['boost', (input, options) => trainBoost(input, {...options, trees: 3}), predictBoost, evaluateBoost, 2],
  ] as const)('make the label of %s to evaluate, and not to predict', async (_, train, predict, evaluate, version) => {
    // No header, and the label's source in front, so that the other columns move when it is left out.
    const rows = ROWS.map((row) => row.toReversed().slice(0, 5))
    const [labelled, unlabelled] = [rows, rows.map((row) => row.slice(1))].map((some) => Buffer.from(csvOf(some)))
    const steps = [{derive: `gone = "1" = 'left'`}, {derive: '5 = ln(1 + "5")'}]
    const {model} = await train(labelled, {...QUIET, steps, exclude: '1'})
    expect([model.version, model.label]).toEqual([version, 'gone'])
    const prepared = Buffer.from(await transformed(labelled, {steps}))
    const plain = {...model, version: 1, steps: undefined, sourceColumns: undefined}
    const {predictions} = await predict(plain, prepared, QUIET)
    expect(new Set(predictions).size).toBe(2)
    expect((await predict(model, unlabelled, QUIET)).predictions).toEqual(predictions)
    const {accuracy} = await evaluate(plain, prepared, QUIET)
    for (const again of [[], steps])
      expect((await evaluate(model, labelled, {...QUIET, steps: again})).accuracy).toBe(accuracy)
  })

  it("draw a warning where the label's source is a feature", async () => {
    const warningsOf = async (exclude?: string) =>
      codesOf((await trainBoost(RAW, {...QUIET, trees: 1, steps: [LABEL], exclude})).report.warnings)
    expect([await warningsOf(), await warningsOf('outcome')]).toEqual([['label-leaks'], []])
  })

  it('must be those that loaded rows have been through', async () => {
    const {model} = await trainBayes(RAW, {...QUIET, steps: [LOG]})
    const fleet = await gpumine.openFleet(QUIET)
    const predicted = async (steps: object[]) =>
      (await fleet.load(RAW, {label: 'outcome', steps: steps as never})).predictBayes(model)
    try {
      expect([...(await predicted([LOG])).predictions]).toEqual([
        ...(await predictBayes(model, RAW, QUIET)).predictions,
      ])
      await expect(predicted([])).rejects.toThrow("not loaded through the model's steps")
    } finally {
      await fleet.close()
    }
  })

  it('make a column that --keep asks for', async () => {
    const {model} = await fit([LABEL], {exclude: 'gone'})
    const text = await written((output) => predictKMeans(model, RAW, {...QUIET, keep: 'gone', output}))
    expect(cellsOf(text).map(([gone]) => gone)).toEqual(['gone', ...ROWS.map((row) => String(row[5] === 'left'))])
  })
})

describe('a model file is data', () => {
  const secret = scratch.write('secret.csv', 'x\n42\n')
  const target = scratch.path('written.csv')

  it.each([
    `spend = (SELECT x FROM read_csv('${secret}'))`,
    `spend = (SELECT x FROM '${secret}')`,
    `spend = length(read_text('${secret}'))`,
    `spend = 1; COPY (SELECT 1) TO '${target}'`,
    `spend = 1) FROM x; COPY (SELECT 1) TO '${target}'; SELECT (1`,
    'spend = 1; LOAD json',
    'spend = 1; SET enable_external_access = true',
    "spend = current_setting('threads')",
  ])('so %s is refused', async (derive) => {
    const {model} = await fit([LOG])
    const path = scratch.write('edited.json', JSON.stringify({...model, steps: [{...model.steps?.[0], derive}]}))
    const refusal = {code: expect.stringMatching(/^(step-refused|bad-step)$/)}
    await expect(predictKMeans(path, RAW, QUIET)).rejects.toMatchObject(refusal)
    await expect(transformed(RAW, {steps: [{apply: path}]})).rejects.toMatchObject(refusal)
    expect(existsSync(target)).toBe(false)
  })

  it('so it holds no other kind of step, and no steps under an old version', async () => {
    const {model} = await fit([LOG, {pca: 2}])
    const [derive, pca] = model.steps ?? []
    const edits = [
      {steps: [{join: secret, on: 'x', reads: [], makes: ['spend']}]},
      {steps: [{sql: 'SELECT 1', reads: [], makes: ['spend']}]},
      {steps: [derive, {...pca, means: [0]}]},
      {steps: [{...derive, types: ['DOUBLE); LOAD json; --']}]},
      {steps: undefined},
      {version: 1},
    ]
    for (const edit of edits)
      await expect(predictKMeans({...model, ...edit} as never, RAW, QUIET)).rejects.toMatchObject({
        code: 'damaged-file',
      })
  })
})

describe('--apply', () => {
  const lastColumn = (text: string) => cellsOf(text).map((row) => row.at(-1))

  it("adds a model's cluster, and leaves the rest as it was", async () => {
    const steps = [LOG, {oneHot: 'region'}, {pca: 3}]
    const {model, clusters} = await fit(steps, {model: scratch.path('applied.safetensors')})
    const expected = csvOf([[...CUSTOMER_NAMES, 'cluster'], ...ROWS.map((row, at) => [...row, String(clusters[at])])])
    for (const apply of [model, scratch.path('applied.safetensors')])
      expect(await transformed(RAW, {steps: [{apply}]})).toBe(expected)
    expect(lastColumn(await transformed(RAW, {steps: [LOG, {apply: model}]}))).toEqual(lastColumn(expected))
    const twice = await transformed(RAW, {steps: [{apply: model}, {apply: model}, {where: 'cluster = cluster_2'}]})
    expect(cellsOf(twice).length).toBe(1 + ROWS.length)
  })

  it.each([
    ['Bayes', () => trainBayes(RAW, {...QUIET, steps: [LOG]}), predictBayes],
    ['boosted classes', () => trainBoost(RAW, {...QUIET, trees: 3, steps: [LABEL], exclude: 'outcome'}), predictBoost],
    ['boosted numbers', () => trainBoost(RAW, {...QUIET, trees: 3, label: 'spend', regress: true}), predictBoost],
  ])('adds what predict gives for %s', async (_, train, predict) => {
    const {model} = await train()
    const expected = await written((output) => predict(model as never, RAW, {...QUIET, output}))
    expect(lastColumn(await transformed(RAW, {steps: [{apply: model}]}))).toEqual(lastColumn(expected))
  })

  it("finds a bare array's columns in a vector, and takes them through the model's steps", async () => {
    const rows = ROWS.map((row) => row.slice(1, 4).map(Number))
    const vectors = scratch.write('vectors.jsonl', rows.map((v, id) => JSON.stringify({id, v})).join('\n'))
    for (const steps of [[{derive: '1 = ln("1")'}], [{pca: 2}]]) {
      const {model, clusters} = await fit(steps, {}, rows as never)
      expect((await predictKMeans(model, vectors, QUIET)).clusters).toEqual(clusters)
      const applied = await transformed(vectors, {steps: [{apply: model}], exclude: 'v'})
      expect(lastColumn(applied)).toEqual(['cluster', ...clusters].map(String))
    }
  })

  it('gives a classifier the cluster as a category, and not as its label', async () => {
    const steps = [{apply: (await fit([LOG])).model}]
    const {model, report} = await trainBayes(RAW, {...QUIET, steps, columns: 'cluster'})
    expect(report).toMatchObject({label: 'outcome', columns: ['cluster'], kinds: ['categorical']})
    expect((await evaluateBayes(model, RAW, {...QUIET, steps})).accuracy).toBeGreaterThan(0.6)
    await expect(evaluateBayes(model, RAW, QUIET)).rejects.toMatchObject({cure: expect.stringContaining('--apply')})
  })

  it.each([
    ['absent.json', undefined, /Cannot read the model .*no such file/],
    ['other.json', '{"format": "constructor"}', /is not a model that --apply can take/],
    ['broken.json', '{"format": "gpumine-bayes"}', /broken.json is damaged/],
  ])('refuses %s', async (name, text, message) => {
    const apply = text === undefined ? scratch.path(name) : scratch.write(name, text)
    await expect(transformed(RAW, {steps: [{apply}]})).rejects.toThrow(message)
  })
})

describe('reports', () => {
  it.each([
    [['x = ln(1 + spend)'], (x: number) => Math.expm1(x)],
    [['x = -log10(spend * 2) / 4'], (x: number) => 10 ** (-4 * x) / 2],
    [['spend = sqrt(spend)', 'x = 3 - log(2, spend)'], (x: number) => 4 ** (3 - x)],
    [['x = spend * spend'], undefined],
    [['x = abs(spend)'], undefined],
    [['x = ln(spend / visits)'], undefined],
    [["spend = {'net': spend}", 'x = ln(1 + spend.net)'], undefined],
  ])('undo %j where they can', async (texts, undo) => {
    const {report} = await fit(
      texts.map((derive) => ({derive})),
      {columns: 'age,x'},
    )
    const centroids = report.centroids.map(([, x]) => [expect.closeTo(undo?.(x) ?? 0, 9)])
    expect(report.originalUnits).toEqual(undo && {columns: ['x'], sources: ['spend'], centroids})
  })

  it('draw each step, as text, with its rows', async () => {
    await fit([{where: "age > 45 and region <> '<b>'"}, LOG], {report: scratch.path('report.html')})
    const page = readFileSync(scratch.path('report.html'), 'utf8')
    const kept = ROWS.filter((row) => Number(row[3]) > 45).length
    const edges = [...page.matchAll(/class="edge">([^<]*)/g)].map(([, text]) => text)
    expect(edges).toEqual(['240 rows', `${kept} rows`, `${kept} rows`])
    expect([page.includes('<b>'), page.includes('&#60;b&#62;'), page.includes('in the original units')]).toEqual([
      false,
      true,
      true,
    ])
  })
})

it('a checkpoint notices other steps', async () => {
  const checkpoint = scratch.path('fit.checkpoint')
  const stop = async () => Promise.reject(new Error('stopped'))
  await expect(fit([LOG], {checkpoint, model: stop})).rejects.toThrow('stopped')
  await expect(fit([{derive: 'spend = ln(spend)'}], {checkpoint})).rejects.toThrow(
    /step 1 was .*1 \+ spend.* and is now/,
  )
  expect(codesOf((await fit([LOG], {checkpoint})).report.notes)).toContain('resumed')
})
