import {existsSync} from 'node:fs'
import {describe, expect, it, onTestFinished, vi} from 'vitest'
import {predictBoost, trainBoost} from '../../../src/algorithms/boost/library.ts'
import {Member} from '../../../src/fleet/member.ts'
import {scratchFolder} from '../../support/cli.ts'
import {needsBackend} from '../../support/needs.ts'
import {signalProcess} from '../../support/processes.ts'
import {useSlurm} from '../../support/slurm.ts'
import {useSshHosts} from '../../support/ssh-hosts.ts'
import {HEADER, linesOf, mixedRows, TASKS} from './support.ts'

const scratch = scratchFolder()
const rows = mixedRows(3001)
// The last host alone holds one class and one category.
for (const row of rows.slice(-9)) Object.assign(row, {three: 'alone', cells: row.cells.with(2, 'only here')})
const table = scratch.write('whole.csv', HEADER + linesOf(rows))
const parts = [rows.slice(0, 300), rows.slice(300, 2000), rows.slice(2000)].map((part, index) =>
  scratch.write(`part-${index}.csv`, HEADER + linesOf(part)),
)
const SETTINGS = {trees: 3, depth: 3, weights: 'weight', subsample: 0.8, columnSample: 0.8, holdout: 0.2}

async function train(options, task = TASKS[1]) {
  const {model, report} = await trainBoost(table, {...task, ...SETTINGS, ...options})
  return {model, report, bytes: JSON.stringify([model, report.validation, report.learningCurve])}
}

const known = new Map()
async function alone(backend: string, task = TASKS[1]) {
  if (!known.has(backend + task.label)) known.set(backend + task.label, (await train({backend}, task)).bytes)
  return known.get(backend + task.label)
}

const busyCount = ({workers}) => workers.filter(({rows}) => rows > 0).length

describe.each(['cpu', 'webgpu'] as const)('the same trees on %s', (backend) => {
  needsBackend(backend)

  it('on two workers, which predict alike too', async () => {
    const {bytes, report, model} = await train({backend, workers: 2}, TASKS[2])
    expect([bytes, busyCount(report)]).toEqual([await alone(backend, TASKS[2]), 2])
    const {predictions} = await predictBoost(model, table, {backend, workers: 2})
    expect(predictions).toEqual((await predictBoost(model, table, {backend})).predictions)
  })

  it('from rows that are streamed', async () => {
    const expected = await alone(backend)
    vi.stubEnv('GPUMINE_HOST_MEMORY', '1')
    onTestFinished(() => void vi.unstubAllEnvs())
    expect((await train({backend, gpuMemoryBytes: 1})).bytes).toBe(expected)
  })

  describe('over sshd', () => {
    const ssh = useSshHosts(2)

    it('after a worker is killed in the middle of a tree', async () => {
      const expected = await alone(backend)
      const send = Member.prototype['call']
      const spy = vi.spyOn(Member.prototype, 'call').mockImplementation(function (name, request) {
        const {trees, growth, step} = request?.parameters ?? {}
        if (trees?.value.length === 4 && growth?.output === 2 && step === 2) {
          for (const pid of ssh().hosts[1].workerPids()) signalProcess(pid, 'SIGKILL')
        }
        return send.call(this, name, request)
      })
      onTestFinished(() => spy.mockRestore())
      const {bytes, report} = await train({backend, hosts: ssh().hostsFile()})
      expect([bytes, report.lostHosts.length]).toEqual([expected, 1])
    })
  })
})

describe('the same trees', () => {
  it('on threads, which use the memory of their histograms again', async () => {
    const many = scratch.write('many.csv', HEADER + linesOf(rows).repeat(13))
    const modelOn = async (threads) =>
      (await trainBoost(many, {...TASKS[1], ...SETTINGS, backend: 'cpu', threads})).model
    expect(await modelOn(3)).toEqual(await modelOn(1))
  })

  it.each([
    {during: 'the holdout', round: 2},
    {during: 'the last fit', round: 5},
  ])('when resumed during $during', async ({round}) => {
    const options = {backend: 'cpu', checkpoint: scratch.path('state'), checkpointIntervalMs: 0}
    const stopping = new AbortController()
    let seen = 0
    const onProgress = ({stage}) => stage === 'boosting' && ++seen === round && stopping.abort(new Error('stopped'))
    await expect(train({...options, onProgress, signal: stopping.signal})).rejects.toThrow('stopped')
    await expect(train({...options, depth: 4})).rejects.toThrow('--depth was 3 and is now 4')
    expect((await train({...options, onProgress})).bytes).toBe(await alone('cpu'))
    expect([seen, existsSync(options.checkpoint)]).toEqual([6, false])
  })

  describe('over sshd', () => {
    const ssh = useSshHosts(3)

    it("with each host's own file", async () => {
      const hosts = ssh().hostsFile(parts.map((part, index) => ({host: `host${index + 1}`, files: [part]})))
      const {bytes, report} = await train({backend: 'cpu', hosts, data: 'hosts'})
      expect([bytes, busyCount(report)]).toEqual([await alone('cpu'), 3])
    })
  })

  describe('under Slurm', () => {
    const slurm = useSlurm()

    it('on three nodes', async () => {
      const expected = await alone('cpu')
      for (const [name, value] of Object.entries(slurm().env)) vi.stubEnv(name, value)
      onTestFinished(() => void vi.unstubAllEnvs())
      const {bytes, report} = await train({backend: 'cpu', slurm: 3, slurmArgs: ['-N', '3']})
      expect([bytes, busyCount(report)]).toEqual([expected, 3])
    })
  })
})
