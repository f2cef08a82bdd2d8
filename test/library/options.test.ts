import {readFileSync} from 'node:fs'
import {describe, expect, it, vi} from 'vitest'
import {COMMANDS} from '../../commands/index.ts'
import * as library from '../../src/index.ts'
import {gpumine, repositoryPath, scratchFolder} from '../support/cli.ts'

const {chooseK, convertTable, kmeans, openFleet, predictBayes, runJob, trainBayes, UserError} = library
const scratch = scratchFolder()
const IRIS = repositoryPath('datasets/iris.csv')

/** Each command's function, and how many arguments come before its options. */
const FUNCTIONS = {
  kmeans: ['kmeans', 1],
  'kmeans:predict': ['predictKMeans', 2],
  'boost:train': ['trainBoost', 1],
  'boost:predict': ['predictBoost', 2],
  'boost:evaluate': ['evaluateBoost', 2],
  'boost:export': ['exportBoost', 1],
  neighbors: ['findNeighbors', 1],
  dedupe: ['dedupe', 1],
  'bayes:train': ['trainBayes', 1],
  'bayes:predict': ['predictBayes', 2],
  'bayes:evaluate': ['evaluateBayes', 2],
  'ga:hello-world': ['evolveText', 0],
  'ga:knapsack': ['solveKnapsack', 1],
  'ga:run': ['evolveProblem', 1],
  'ga:tsp': ['solveTsp', 1],
  run: ['runJob', 2],
  transform: ['transform', 1],
  inspect: ['inspectTable', 1],
  convert: ['convertTable', 1],
  'generate:blobs': ['generateBlobs', 0],
  'generate:inflate': ['inflateTable', 1],
  doctor: ['doctor', 0],
  clean: ['clean', 0],
}

describe('an option', () => {
  it.each(Object.keys(COMMANDS).filter((id) => id !== 'completion'))('exists for each flag of %s', async (id) => {
    const [name, argumentCount] = FUNCTIONS[id]
    // The order of steps matters, so they are one list.
    const options = Object.entries(COMMANDS[id].flags).map(([flag, {helpGroup}]) =>
      helpGroup === 'STEP' ? 'steps' : flag,
    )
    for (const flag of new Set(options)) {
      // No option takes a symbol, so a known one is refused by its name before anything runs.
      const call = Reflect.get(library, name)(...Array(argumentCount).fill('unread'), {
        [flag]: Symbol(),
        signal: 'stop',
      })
      await expect(call).rejects.toThrow(`The option "${flag}" of ${name} must be`)
    }
  })

  it('that is unknown draws a warning with the near one, and the job runs', async () => {
    const heard = []
    const {report} = await kmeans(IRIS, {clusters: 3, standardise: true, onWarning: (warning) => heard.push(warning)})
    const message = 'kmeans has no option "standardise", so it is ignored. Did you mean "standardize"?'
    expect([report.k, report.warnings, heard]).toEqual([3, [{code: 'unknown-option', message}], report.warnings])
  })

  it('that is unknown becomes a process warning where nobody listens', async () => {
    const emitWarning = vi.spyOn(process, 'emitWarning').mockImplementation(() => {})
    const fleet = await openFleet({worker: 2})
    await (await fleet.load(IRIS, {colums: 'x'})).kmeans({restart: 2})
    await fleet.close()
    const suggested = emitWarning.mock.calls.map(([message]) => /Did you mean "(\w+)"/.exec(message)[1])
    emitWarning.mockRestore()
    expect(suggested).toEqual(['workers', 'columns', 'restarts'])
  })

  it("takes its flag's name and text", async () => {
    const plain = await kmeans(IRIS, {k: 3, maxIter: 2, names: ['a', 'b', 'c', 'd', 'e'], columns: [2]})
    const flags = {clusters: '3', 'max-iter': 2, names: 'a, b,c,d,e', columns: 2, gpuMemory: '1GB', seed: null}
    expect((await kmeans(IRIS, flags)).model).toEqual(plain.model)
    expect((await chooseK(IRIS, {clusters: '2..3'})).scores.map(({k}) => k)).toEqual([2, 3])
    const {model} = await trainBayes(IRIS, {priors: 'setosa=0.5,versicolor=0.25,virginica=0.25'})
    expect(model.priors).toEqual([0.5, 0.25, 0.25])
  })

  it('writes what the flag writes', async () => {
    const [job, output] = [repositoryPath('examples/jobs/statistics.ts'), scratch.path('statistics.csv')]
    await runJob(job, IRIS, {set: 'bins=3', output})
    expect(readFileSync(output, 'utf8')).toBe((await gpumine(['run', job, IRIS, '--set', 'bins=3'])).stdout)
  })
})

describe('a wrong argument', () => {
  it.each([
    [() => kmeans(), 'The input of kmeans must be a path, a list of paths, or rows, not undefined.'],
    [() => kmeans(3), 'The input of kmeans must be'],
    [() => kmeans({k: 3}), 'The input is an object (Object), not a table.'],
    [() => kmeans(IRIS, 3), 'The options of kmeans must be an object, not 3.'],
    [() => kmeans(IRIS, {k: 'three'}), `The option "k" of kmeans must be a number, not 'three'.`],
    [() => kmeans(IRIS, {k: 3, clusters: 4}), 'was given "k" under two names'],
    [() => kmeans(IRIS, {metric: 'cosin'}), 'must be one of euclidean, cosine'],
    [() => kmeans(IRIS, {columns: {a: 1}}), 'must be a list of columns'],
    [() => chooseK(IRIS), 'chooseK needs the option "k".'],
    [() => chooseK(IRIS, {k: 3}), 'must be {from, to}'],
    [() => convertTable(IRIS, {}), 'needs the option "output"'],
    [() => predictBayes(undefined, IRIS), 'The model of predictBayes must be a model or its path'],
  ])('in %s is a UserError', async (call, message) => {
    const failure = await call().catch((error) => error)
    expect(failure).toBeInstanceOf(UserError)
    expect(failure.message).toContain(message)
  })
})
