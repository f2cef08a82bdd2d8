import {existsSync, readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {evolveText} from '../../../src/algorithms/genetic/problems/text.ts'
import {gpumine, gpumineJson, scratchFolder, startGpumine} from '../../support/cli.ts'
import {needsBackend} from '../../support/needs.ts'
import {until} from '../../support/processes.ts'

const scratch = scratchFolder()
const target = 'THE QUICK BROWN FOX'
const matchCount = (text) => Array.from(text).filter((letter, at) => letter === target[at]).length

describe.each(['cpu', 'webgpu'])('on %s', (backend) => {
  needsBackend(backend)
  const evolve = (options) => evolveText({target, backend, population: 160, ...options})

  it('reports the best ever seen, with no elite and heavy mutation', async () => {
    const {best, fitness, history} = await evolve({elite: 0, mutationRate: 0.9, generations: 50})
    expect(history.best.at(-1)).toBeLessThan(fitness)
    expect([fitness, matchCount(best)]).toEqual([Math.max(...history.best), fitness])
  })

  it('stops in the first generation that reaches the fitness, with its best', async () => {
    const stopped = await evolve({stopFitness: 8})
    const {generations} = stopped
    expect([stopped.stopReason, stopped.history.best.findIndex((best) => best >= 8)]).toEqual([
      'stop-fitness',
      generations,
    ])
    const {best, history, evaluations} = await evolve({generations})
    expect(stopped).toMatchObject({best, history, evaluations})
  })

  it('stops after so many generations without a gain', async () => {
    const {stopReason, generations, history, fitness} = await evolve({stall: 5})
    expect([stopReason, generations]).toEqual(['stall', history.best.indexOf(fitness) + 5])
  })

  it('counts as evaluations only the individuals that it scored', async () => {
    expect(await evolve({generations: 0})).toMatchObject({generations: 0, evaluations: 160, stopReason: 'generations'})
    expect(await evolve({generations: 3, elite: 2})).toMatchObject({generations: 3, evaluations: 160 + 3 * (160 - 32)})
  })

  it('refuses a population that no memory holds', async () => {
    const {status, stderr} = await gpumine(['ga', 'hello-world', '--backend', backend, '--population', '1e12'])
    expect([status, stderr]).toEqual([2, expect.stringMatching(/needs .*TB|needs .*GB/)])
    expect(stderr).toContain('smaller --population')
  })
})

describe('webgpu', () => {
  needsBackend('webgpu')

  it('keeps the population within --gpu-memory', async () => {
    const run = evolveText({backend: 'webgpu', population: 1e6, gpuMemoryBytes: 8e6})
    await expect(run).rejects.toMatchObject({code: 'too-large', message: expect.stringContaining('24MB')})
  })
})

it('shows the generation, the best and the rate, and gives the best so far when it is aborted', async () => {
  const stop = new AbortController()
  const seen = []
  const onProgress = (progress) => seen.push(progress) === 3 && stop.abort()
  const result = await evolveText({target, population: 160, signal: stop.signal, onProgress})
  expect(result).toMatchObject({stopReason: 'interrupted', fitness: matchCount(result.best), generations: seen[2].done})
  expect(seen[2].detail).toMatch(new RegExp(`^best ${result.fitness} .* evaluations/s$`))
})

it('prints the best so far on Ctrl-C, and writes the history', async () => {
  const [checkpoint, history] = [scratch.path('begun'), scratch.path('history.csv')]
  const endless = ['--stop-fitness', 99, '--generations', '1e9', '--checkpoint', checkpoint, '--history', history]
  const {child, ended} = startGpumine(['ga', 'hello-world', '--target', target, ...endless])
  await until('the first generation', () => existsSync(checkpoint))
  child.kill('SIGINT')
  const {status, stdout} = await ended
  const [, best] = readFileSync(history, 'utf8').trim().split('\n').at(-1).split(',')
  expect([status, stdout.length, matchCount(stdout)]).toEqual([130, target.length + 1, Number(best)])
})

it('stops when the time is up', async () => {
  const report = await gpumineJson(['ga', 'hello-world', '--stop-fitness', 99, '--time-limit', '100ms'])
  expect(report.stopReason).toBe('time-limit')
})

it('warns when the target is missed', async () => {
  const {warnings} = await evolveText({population: 32, generations: 1})
  expect(warnings.map(({code}) => code)).toEqual(['target-missed'])
})

it.each([
  [['--crossover', 'order'], 'These do: uniform, one-point, two-point.'],
  [['--mutation', 'flip'], 'These do: redraw, inversion, swap.'],
  [['--population', 20, '--islands', 16], 'Give --population 32 or more'],
  [['--target', ''], '--target is empty'],
  [['--history', '-', '--json'], 'the history would be lost'],
  [['--history', '/no/such/folder/history.csv'], 'its folder does not exist'],
])('refuses %j', async (flags, advice) => {
  expect(await gpumine(['ga', 'hello-world', ...flags])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(advice),
  })
})
