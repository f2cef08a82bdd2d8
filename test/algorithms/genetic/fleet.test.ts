import {existsSync, readFileSync} from 'node:fs'
import {describe, expect, it, onTestFinished} from 'vitest'
import {planIslands} from '../../../src/algorithms/genetic/island-search.ts'
import {knapsackTask} from '../../../src/algorithms/genetic/problems/knapsack.ts'
import {textTask} from '../../../src/algorithms/genetic/problems/text.ts'
import {tourTask} from '../../../src/algorithms/genetic/problems/tour.ts'
import {resolveSettings} from '../../../src/algorithms/genetic/settings.ts'
import {solve} from '../../../src/algorithms/genetic/solve.ts'
import {decode, encode} from '../../../src/core/codec.ts'
import {hashKeys} from '../../../src/core/random.ts'
import {Run} from '../../../src/core/run.ts'
import {Member, WorkerLostError} from '../../../src/fleet/member.ts'
import {fleetOf} from '../../../src/fleet/open.ts'
import {gpumine, gpumineJson, repositoryPath, scratchFolder, startGpumine} from '../../support/cli.ts'
import {needsBackend} from '../../support/needs.ts'
import {until} from '../../support/processes.ts'
import {useSshHosts} from '../../support/ssh-hosts.ts'
import {workerService} from '../../support/workers.ts'
import {range} from './support.ts'

const scratch = scratchFolder()
const TARGET = 'A TEXT LONG ENOUGH THAT EVERY MIGRANT CHANGES THE COURSE'
const example = (name) => repositoryPath(`examples/${name}`)

/** What a run prints, and the history that it writes. */
async function bytesOf(...args) {
  const {status, stdout, stderr} = await gpumine(['ga', ...args, '--history', scratch.path('history.csv')])
  expect(status, stderr).toBe(0)
  return stdout + readFileSync(scratch.path('history.csv'), 'utf8')
}

describe('the same bytes alone, on local workers and over SSH', () => {
  const ssh = useSshHosts()
  const fixed = ['--generations', 25, '--population', 211, '--islands', 7, '--migration-interval', 4]

  describe.each([
    ['cpu', ['hello-world', '--target', TARGET]],
    ['cpu', ['tsp', example('capitals.csv')]],
    ['cpu', ['tsp', example('capitals.csv'), '--crossover', 'order']],
    ['cpu', ['knapsack', example('gear.csv'), '--capacity', 9]],
    ['cpu', ['run', example('schedule.js')]],
    ['webgpu', ['run', example('rastrigin.js')]],
  ])('on %s', (backend, command) => {
    needsBackend(backend)

    it(`for ga ${command[0]} ${command.slice(2).join(' ')}`, async () => {
      const args = [...command, ...fixed, '--backend', backend]
      const alone = await bytesOf(...args)
      expect(alone).toMatch(/\n25,[^\n]+\n$/)
      expect(await bytesOf(...args, '--workers', 2)).toBe(alone)
      expect(await bytesOf(...args, '--hosts', ssh().hostsFile())).toBe(alone)
    })
  })

  it('on any number of threads, and with more workers than islands', async () => {
    const args = ['hello-world', '--target', TARGET, '--generations', 30, '--islands', 3]
    const alone = await bytesOf(...args, '--threads', 1)
    expect(await bytesOf(...args, '--threads', 3)).toBe(alone)
    expect(await bytesOf(...args, '--workers', 4)).toBe(alone)
  })
})

describe.each(['cpu', 'webgpu'])('three workers on %s', (backend) => {
  needsBackend(backend)

  let undisturbed

  /** `isLost` says whether a worker dies when it is asked for the generations from `from` on. */
  async function evolve(options, isLost = () => false) {
    let sentBytes = 0
    const overWire = (value) => {
      const {json, parts} = encode(value)
      sentBytes += parts.reduce((sum, part) => sum + part.length, json.length)
      return decode(
        json,
        parts.map((part) => part.slice().buffer),
      )
    }
    const members = range(3).map((number) => {
      const service = workerService()
      const call = async (name, request) => {
        if (name === 'passUnits' && isLost(number, request.parameters.shared.from))
          throw new WorkerLostError(`host${number}`, 'it was cut off.')
        return overWire(await service.call(name, overWire(request)))
      }
      return new Member({host: `host${number}`}, {call, close: () => service.close()})
    })
    const fleet = fleetOf({backend}, async () => ({members}), 3)
    // No work is declared, so that the islands stay on this thread.
    const task = {...textTask(TARGET), expectedGenerationCount: -1}
    const tuning = {
      population: 211,
      islands: 7,
      generations: 40,
      migrationInterval: 4,
      selection: 'truncation',
      elite: 2,
    }
    try {
      const {best, history, evaluations, lostHosts} = await solve(task, {...tuning, ...options}, fleet, new Run())
      return {course: {best, history, evaluations}, lostHosts, sentBytes}
    } finally {
      await fleet.close()
    }
  }

  it.each([
    ['at the start', [0], {}],
    ['in mid-run', [21], {}],
    ['one after the other', [9, 28], {}],
    ['at once', [16, 16], {}],
    ['after a checkpoint', [13, 30], {checkpoint: scratch.path(`${backend}.checkpoint`), checkpointIntervalMs: 0}],
    ['long after a checkpoint', [30], {checkpoint: scratch.path(`${backend}.checkpoint`), checkpointIntervalMs: 1e9}],
  ])('replay the islands of hosts that are lost %s', async (_, moments, options) => {
    const disturbed = await evolve(options, (worker, from) => from >= moments[worker])
    expect(disturbed.lostHosts).toHaveLength(moments.length)
    undisturbed ??= await evolve({})
    expect(disturbed.course).toEqual(undisturbed.course)
  })

  it('send far less than one population in a whole run', async () => {
    const {sentBytes} = await evolve({population: 50_000, generations: 8})
    expect(sentBytes).toBeLessThan(50_000)
  })
})

describe('a device that holds every island', () => {
  needsBackend('webgpu')

  async function search(backend, task, tuning) {
    const {breeding, stopping} = resolveSettings(task, {population: 45, islands: 5, ...tuning}, new Run())
    const plan = planIslands(task, breeding, stopping)
    const fleet = fleetOf({backend}, async () => ({members: [new Member({host: 'local'}, workerService())]}), 1)
    onTestFinished(() => fleet.close())
    const islands = plan.open(await fleet.place(plan.unitCount, 0, new Run()), undefined, 1)
    let passCount = 0
    for (const end of [7, 9, 12, 60]) {
      for (; islands.standing().next < end && !islands.standing().hasReachedGoal; passCount++)
        await islands.advance(end)
    }
    return {passCount, course: [islands.standing(), islands.bestGenes(), islands.history().best]}
  }

  const items = {
    values: range(60).map((at) => 1e13 + hashKeys(at)),
    weights: range(60).map((at) => 9 + at),
    capacity: 999,
  }
  it.each([
    ['a text', () => textTask(TARGET), {migrationInterval: 3}],
    ['a text until its goal', () => textTask(TARGET), {migrationInterval: 1, stopFitness: 15}],
    ['wide keys', () => knapsackTask(items), {migrationInterval: 2}],
  ])('migrates as the combiner would, in fewer passes, for %s', async (_, task, tuning) => {
    const [found, wanted] = [await search('webgpu', task(), tuning), await search('cpu', task(), tuning)]
    expect(found.course).toEqual(wanted.course)
    expect(2 * found.passCount).toBeLessThan(wanted.passCount)
  })
})

it('breeds the same tours by edge assembly when hosts are lost', async () => {
  const task = tourTask({
    count: 200,
    metric: 'EUC_2D',
    numbers: Float64Array.from(range(400), (at) => hashKeys(at) % 999),
  })
  async function evolve(moments) {
    const members = range(3).map((number) => {
      const service = workerService()
      const call = async (name, request) => {
        if (name === 'passUnits' && request.parameters.shared.generation >= moments[number])
          throw new WorkerLostError(`host${number}`, 'it was cut off.')
        return service.call(name, request)
      }
      return new Member({host: `host${number}`}, {call, close: () => service.close()})
    })
    const fleet = fleetOf({}, async () => ({members}), 3)
    const {best, history, evaluations, lostHosts} = await solve(task, {population: 20}, fleet, new Run()).finally(() =>
      fleet.close(),
    )
    expect(lostHosts).toHaveLength(moments.length)
    return {best, history, evaluations}
  }
  expect(await evolve([0, 5])).toEqual(await evolve([]))
})

describe('--checkpoint', () => {
  const flags = ['--target', TARGET, '--population', 500, '--stop-fitness', 99, '--migration-interval', 7]

  it.each(['SIGKILL', 'SIGINT'])('resumes after %s to the same bytes, on a fleet of another size', async (signal) => {
    const file = scratch.path(signal)
    const args = ['hello-world', ...flags, '--generations', 3000]
    const first = startGpumine(['ga', ...args, '--checkpoint', file])
    await until('the first checkpoint', () => existsSync(file))
    first.child.kill(signal)
    await first.ended
    expect(existsSync(file)).toBe(true)
    expect(await bytesOf(...args, '--checkpoint', file, '--workers', 2)).toBe(await bytesOf(...args))
    expect(existsSync(file)).toBe(false)
  })

  describe.each(['cpu', 'webgpu'])('on %s', (backend) => {
    needsBackend(backend)

    it('carries a run across time limits', async () => {
      const args = ['hello-world', ...flags, '--generations', 30, '--backend', backend]
      const sitting = [...args, '--checkpoint', scratch.path(`sittings-${backend}`)]
      const first = await gpumineJson(['ga', ...sitting, '--time-limit', '0.001ms'])
      const second = await gpumineJson(['ga', ...sitting, '--time-limit', '0.001ms'])
      expect([first.stopReason, first.generations, second.generations]).toEqual(['time-limit', 0, 1])
      expect(await bytesOf(...sitting)).toBe(await bytesOf(...args))
    })
  })

  it('refuses other flags and other data, with what differs', async () => {
    const common = ['--checkpoint', scratch.path('items.checkpoint'), '--time-limit', '0.001ms']
    const pack = (rows, ...more) =>
      gpumine(['ga', 'knapsack', ...common, '--capacity', 5, ...more], {stdin: `value,weight\n${rows}`})
    expect((await pack('1,2\n3,4')).status).toBe(0)
    expect(await pack('1,2\n3,4', '--seed', 1)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--seed was 0 and is now 1'),
    })
    expect(await pack('1,2\n3,5')).toMatchObject({status: 2, stderr: expect.stringContaining('the list of items was')})
  })

  it('opens version 1 of the format', async () => {
    const args = ['hello-world', '--population', 40, '--islands', 4, '--migration-interval', 2, '--generations', 12]
    const file = scratch.write('version-1', readFileSync(repositoryPath('test/fixtures/genetic-v1.checkpoint')))
    const resumed = await gpumineJson(['ga', ...args, '--checkpoint', file])
    const {best, evaluations} = await gpumineJson(['ga', ...args])
    expect(resumed).toMatchObject({
      best,
      evaluations,
      notes: expect.arrayContaining([expect.objectContaining({code: 'resumed'})]),
    })
  })
})
