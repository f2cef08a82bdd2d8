import {readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import * as library from '../../src/index.ts'
import {gpumine, gpumineJson, repositoryPath, scratchFolder} from '../support/cli.ts'
import {needsBackend} from '../support/needs.ts'

const {kmeans, predictKMeans, trainBayes, predictBayes, openFleet, chooseK, runJob, UserError} = library
const scratch = scratchFolder()
const WINE = repositoryPath('datasets/wine.csv')
const STATISTICS = repositoryPath('examples/jobs/statistics.ts')
const WITH_GAP = {values: Float64Array.of(0, 1, Number.NaN, 10, 11), columnCount: 1}

describe('the library', () => {
  it('clusters a typed array, and gives one result for each record', async () => {
    const options = {init: [[0], [10]], missing: 'drop', assignments: true, distance: true} as const
    const {model, report, clusters, distances} = await kmeans(WITH_GAP, options)
    expect(report).toMatchObject({centroids: [[0.5], [10.5]], inertia: 1, rows: 4, rowsDropped: 1})
    expect([clusters, distances]).toEqual([Int32Array.of(0, 0, -1, 1, 1), Float64Array.of(0.5, 0.5, NaN, 0.5, 0.5)])
    expect(await predictKMeans(model, WITH_GAP, {distance: true})).toMatchObject({clusters, distances})
  })

  it('classifies a typed array, with probabilities', async () => {
    const table = {values: Float32Array.of(1, 0, 3, 0, 10, 1, 14, 1), columnCount: 2, columnNames: ['x', 'class']}
    const {model} = await trainBayes(table)
    const rows = {values: Float32Array.of(6, 2), columnCount: 1, columnNames: ['x']}
    const {predictions, probabilities, report} = await predictBayes(model, rows, {proba: true})
    expect([report.classes, predictions]).toEqual([['0', '1'], Int32Array.of(1, 0)])
    expect([...(probabilities ?? [])]).toEqual(
      [0.056954993, 0.943045007, 1, 0].map((chance) => expect.closeTo(chance, 5)),
    )
  })

  it('saves the bytes that the command saves, and tells of its progress', async () => {
    const [stages, notes] = [new Set(), []]
    const listeners = {onProgress: ({stage}) => stages.add(stage), onNote: ({code}) => notes.push(code)}
    await kmeans(WINE, {k: 3, standardize: true, model: scratch.path('wine.json'), ...listeners})
    const {stdout} = await gpumine(['kmeans', WINE, '-k', 3, '--standardize', '--model', '-'])
    expect(readFileSync(scratch.path('wine.json'), 'utf8')).toBe(stdout)
    expect([...stages]).toContain('iterating')
    expect(notes).toEqual(['column-skipped'])
  })

  it('rejects with the place and the cure, or with the reason of an abort', async () => {
    const failure = await kmeans(scratch.write('bad.csv', 'x\n1\n2\ninf\n'), {k: 1}).catch((error) => error)
    expect(failure).toBeInstanceOf(UserError)
    expect(failure).toMatchObject({line: 4, column: 'x', cure: expect.any(String)})
    const stop = new AbortController()
    const onProgress = ({stage}) => stage === 'iterating' && stop.abort('enough')
    await expect(kmeans(WINE, {restarts: 1e6, signal: stop.signal, onProgress})).rejects.toBe('enough')
  })
})

describe.each(['cpu', 'webgpu'] as const)('a dataset that is loaded once on %s', (backend) => {
  needsBackend(backend)

  it('gives each job the answer that the job gives alone', async () => {
    const fleet = await openFleet({backend})
    try {
      const dataset = await fleet.load(WINE, {label: 'cultivar'})
      const columns = 'proline,hue,2-3'
      const fit = {k: 3, standardize: true, columns, assignments: true} as const
      const [shared, alone] = [await dataset.kmeans(fit), await kmeans(WINE, {...fit, backend})]
      expect([shared.model, shared.clusters]).toEqual([alone.model, alone.clusters])
      for (const options of [{}, {bins: 4, exclude: 'hue'}]) {
        expect((await dataset.trainBayes(options)).model).toEqual((await trainBayes(WINE, {...options, backend})).model)
      }
      const range = {k: {from: 2, to: 3}, standardize: true, columns}
      expect((await dataset.chooseK(range)).scores).toEqual((await chooseK(WINE, {...range, backend})).scores)
      const {result} = await dataset.runJob(STATISTICS, {columns})
      expect(result).toEqual((await runJob(STATISTICS, WINE, {columns, backend})).result)
      expect(result).toEqual(
        (await gpumineJson(['run', STATISTICS, WINE, '--columns', columns, '--backend', backend])).result,
      )
    } finally {
      await fleet.close()
    }
  })
})

describe('a dataset', () => {
  it('outlives the abort of one job and of its own load, and says why it refuses a call', async () => {
    const fleet = await openFleet()
    const [loading, stop] = [new AbortController(), new AbortController()]
    const dataset = await fleet.load(scratch.write('gaps.csv', 'a,b,c\n0,1,x\n1,,y\n10,3,x\n11,4,y\n'), {
      signal: loading.signal,
    })
    loading.abort()
    const endless = {k: 2, columns: 'a', restarts: 1e9, signal: stop.signal, onProgress: () => stop.abort('enough')}
    await expect(dataset.kmeans(endless)).rejects.toBe('enough')
    expect((await dataset.kmeans({k: 2, exclude: 'b'})).report.inertia).toBe(1)

    await expect(dataset.kmeans({k: 2})).rejects.toThrow('cannot use the missing cells of "b"')
    await expect(dataset.kmeans({columns: 'c'})).rejects.toThrow('"c" was not loaded')
    await expect(dataset.trainBayes()).rejects.toThrow("needs each row's class")
    await dataset.release()
    await expect(dataset.kmeans()).rejects.toThrow('The dataset was released.')
    await fleet.close()
    await expect(fleet.load(WINE)).rejects.toThrow('The fleet is closed.')
  })
})
