// Fleets of workers in this process, so that many shapes can be tried quickly.

import fc from 'fast-check'
import {afterAll, describe, expect, it} from 'vitest'
import {BACKEND_NAMES} from '../../src/core/backend.ts'
import {Run} from '../../src/core/run.ts'
import {Member} from '../../src/fleet/member.ts'
import {fleetOf} from '../../src/fleet/open.ts'
import {scratchFolder} from '../support/cli.ts'
import {needsBackend} from '../support/needs.ts'
import {openBackend, workerService} from '../support/workers.ts'
import {bayesOn, HEADER, kmeansOn, tableLines} from './jobs.ts'

const scratch = scratchFolder()
const ROW_COUNT = 1500
const lines = tableLines(ROW_COUNT)
const whole = scratch.write('whole.csv', HEADER + lines.join(''))

async function onFleet(workers: object[], options: object, job, open = openBackend, run = new Run()) {
  const members = workers.map((settings, index) => new Member({host: `w${index}`, ...settings}, workerService(open)))
  const fleet = fleetOf({threads: 1, ...options}, async () => ({members}), members.length)
  try {
    return await job(fleet, run)
  } finally {
    await fleet.close()
  }
}

const both = (input) => async (fleet, run) =>
  (await kmeansOn(fleet, run, input)).bytes + (await bayesOn(fleet, run, input)).bytes

describe.each(BACKEND_NAMES)('shards on %s', (backend) => {
  needsBackend(backend)
  // One device for all, so that each shader is compiled once.
  let opened: ReturnType<typeof openBackend>
  const open = async () => {
    const shared = await (opened ??= openBackend({backend, threads: 1}))
    return {...shared, close: async () => {}}
  }
  afterAll(async () => (await opened)?.close())

  it('give the same models and assignments however uneven or empty they are', async () => {
    const expected = await onFleet([{}], {backend}, both(whole), open)
    const cut = fc.oneof(fc.constantFrom(0, 1, ROW_COUNT), fc.nat(ROW_COUNT))
    const worker = fc.record({cut, weight: fc.constantFrom(1e-4, 0.3, 1, 7)})
    const shapes = fc.tuple(fc.array(worker, {minLength: 2, maxLength: 6}), fc.constantFrom('local', 'shared', 'hosts'))
    const property = fc.asyncProperty(shapes, async ([workers, data]) => {
      const starts = [0, ...workers.slice(1).map(({cut}) => cut)].sort((left, right) => left - right)
      const settings = workers.map(({weight}, index) => ({
        weight,
        files: [scratch.write(`part-${index}.csv`, HEADER + lines.slice(starts[index], starts[index + 1]).join(''))],
      }))
      expect(await onFleet(settings, {backend, data}, both(whole), open)).toBe(expected)
    })
    const emptyThenTiny = [[[0, 0, 1, 3, ROW_COUNT].map((cut) => ({cut, weight: 1})), 'hosts']]
    await fc.assert(property, {
      seed: 5,
      numRuns: backend === 'cpu' ? 25 : 5,
      examples: [emptyThenTiny],
      endOnFailure: true,
    })
  })
})

describe('a fleet', () => {
  const train = (input) => (fleet, run) => kmeansOn(fleet, run, input)

  it('shares rows by weight', async () => {
    const {report} = await onFleet([{weight: 3}, {}], {backend: 'cpu'}, train(whole))
    expect(report.workers[0].rows / report.rows).toBeCloseTo(0.75, 1)
  })

  it.each(['local', 'shared', 'hosts'])(
    'reads again when a later row cannot take the offset, with --data %s',
    async (data) => {
      const parts = [`x\n${'1e9\n'.repeat(2000)}`, 'x\n0\n1\n10\n11\n']
      const files = parts.map((text, index) => scratch.write(`far-${index}.csv`, text))
      const options = {k: 3, init: [[1e9], [0], [10]], columns: undefined, keep: undefined, standardize: false}
      const workers = files.map((file) => ({files: [file]}))
      const {report} = await onFleet(workers, {backend: 'cpu', data}, (fleet, run) =>
        kmeansOn(fleet, run, files, options),
      )
      expect(report.centroids).toEqual([[1e9], [0.5], [10.5]])
      expect(report.inputs).toMatchObject([
        {path: files[0], firstRow: 0, rows: 2000},
        {path: files[1], firstRow: 2000, rows: 4},
      ])
    },
  )

  it.each(['local', 'shared'])('names the first bad cell with its line, with --data %s', async (data) => {
    const spoilt = lines.with(1300, 'oops,1,1700000000,c,n,k\n').with(1450, 'worse,1,1700000000,c,n,k\n')
    const file = scratch.write('bad.csv', HEADER + spoilt.join(''))
    const line = (HEADER + lines.slice(0, 1300).join('')).split('\n').length
    await expect(onFleet([{}, {}, {}], {backend: 'cpu', data}, train(file))).rejects.toMatchObject({
      exitCode: 2,
      file,
      line,
    })
  })

  it('refuses --data hosts where the hosts see the same file', async () => {
    await expect(onFleet([{}, {}], {data: 'hosts'}, train(whole))).rejects.toMatchObject({
      code: 'same-shard',
      cure: expect.stringContaining('--data shared'),
    })
  })

  describe('of devices', () => {
    needsBackend('webgpu')

    it('moves the rows of a lost device to the others', async () => {
      const backends = []
      const open = async (options) => backends[backends.push(await openBackend(options)) - 1]
      const onProgress = ({stage, done}) => stage === 'iterating' && done === 3 && backends[0].gpu.device.destroy()
      const {bytes, report} = await onFleet([{}, {}], {backend: 'webgpu'}, train(whole), open, new Run({onProgress}))
      expect(report.lostHosts).toHaveLength(1)
      expect(bytes).toBe((await onFleet([{}], {backend: 'webgpu'}, train(whole))).bytes)
    })

    it('measures unlike workers, gives the slow one less, and does not call the result reproducible', async () => {
      const open = async (options) => {
        const backend = await openBackend(options)
        if (options.backend === 'cpu') return backend
        const openShard = (shape) => {
          const shard = backend.openShard(shape)
          const pass = shard.pass.bind(shard)
          const lag = () => new Promise((resolve) => setTimeout(resolve, shape.width === 32 ? 1000 : 0))
          return Object.assign(shard, {pass: (name, parameters) => lag().then(() => pass(name, parameters))})
        }
        return {...backend, openShard}
      }
      const {report} = await onFleet([{backend: 'webgpu'}, {backend: 'cpu'}], {hosts: 'given'}, train(whole), open)
      expect(report).toMatchObject({reproducible: false, workers: [{backend: 'webgpu'}, {backend: 'cpu'}]})
      expect(report.workers[0].rows).toBeLessThan(report.rows / 4)
      const alone = await onFleet([{}], {backend: 'cpu'}, train(whole))
      expect(report.inertia / alone.report.inertia).toBeCloseTo(1, 5)
    })
  })
})
