import {readFileSync} from 'node:fs'
import {describe, expect, it, onTestFinished, vi} from 'vitest'
import {BACKEND_NAMES} from '../../src/core/backend.ts'
import {Run} from '../../src/core/run.ts'
import {Member} from '../../src/fleet/member.ts'
import {fleetOf} from '../../src/fleet/open.ts'
import {seeded} from '../support/backends.ts'
import {gpumine, gpumineJson, scratchFolder} from '../support/cli.ts'
import {needsBackend} from '../support/needs.ts'
import {startRelay} from '../support/relay.ts'
import {useSlurm} from '../support/slurm.ts'
import {useSshHosts} from '../support/ssh-hosts.ts'
import {workerService} from '../support/workers.ts'
import {bayes, genetic, HEADER, kmeans, kmeansOn, predictions, tableLines} from './jobs.ts'

const scratch = scratchFolder()
const lines = tableLines(6007)
const whole = scratch.write('whole.csv', HEADER + lines.join(''))
const parts = [lines.slice(0, 300), lines.slice(300, 4000), lines.slice(4000)].map((part, index) =>
  scratch.write(`part-${index}.csv`, HEADER + part.join('')),
)

describe('the same bytes on any fleet', () => {
  const ssh = useSshHosts(3)

  describe.each(BACKEND_NAMES)('on %s', (backend) => {
    needsBackend(backend)

    it('k-means saves one model alone, with five workers and over three sshd, and predict repeats its assignments', async () => {
      const [model, assignments] = [scratch.path('model.json'), scratch.path('assignments.csv')]
      const train = async (...where) => {
        const flags = ['-k', 7, '--columns', 'x,y,time', '--standardize', '--missing', 'drop', '--max-iter', 12]
        const report = await gpumineJson([
          'kmeans',
          whole,
          ...flags,
          '--backend',
          backend,
          '--model',
          model,
          '--assignments',
          assignments,
          ...where,
        ])
        expect(report.workers.every((worker) => worker.backend === backend && worker.rows > 0)).toBe(true)
        return {
          workerCount: report.workers.length,
          model: readFileSync(model, 'utf8'),
          assignments: readFileSync(assignments, 'utf8'),
        }
      }
      const alone = await train()
      const hosts = ssh().hostsFile()
      expect(await train('--workers', 5)).toEqual({...alone, workerCount: 5})
      expect(await train('--hosts', hosts)).toEqual({...alone, workerCount: 3})
      const {stdout} = await gpumine(['kmeans', 'predict', model, whole, '--backend', backend, '--hosts', hosts])
      expect(stdout).toBe(alone.assignments)
    })
  })

  const backend = process.env.GPUMINE_TEST_BACKEND ?? 'cpu'
  let expected: Promise<string[]>
  let model: object

  /** Every job that reads a table, with output by row. */
  async function tableJobs(input, options, workerCount: number) {
    const trained = await bayes(input, {backend, ...options})
    model ??= trained.model
    const results = [
      trained,
      await kmeans(input, {backend, ...options}),
      await predictions(model, input, {backend, ...options}),
    ]
    for (const {report} of results) expect(report.workers.filter(({rows}) => rows > 0)).toHaveLength(workerCount)
    return results.map(({bytes}) => bytes)
  }
  const alone = () => (expected ??= tableJobs(whole, {}, 1))

  describe('over SSH', () => {
    it.each(['local', 'shared', 'hosts'])('k-means and naive Bayes, with --data %s', async (data) => {
      const entries = [{host: 'host1'}, {host: 'host2', transport: 'openssh'}, {host: 'local'}]
      const hosts = ssh().hostsFile(entries.map((entry, index) => ({...entry, files: [parts[index]]})))
      expect(await tableJobs(whole, {hosts, data}, 3)).toEqual(await alone())
    })

    it("a model so large that the connections' threads read it from shared memory", async () => {
      const rows = {values: Float32Array.from({length: 3000 * 32}, seeded(3)), columnCount: 32}
      const fit = {backend, k: 600, init: 'random', maxIter: 3, columns: undefined, keep: undefined}
      const hosts = ssh().hostsFile(['host1', 'host3'])
      expect((await kmeans(rows, {...fit, hosts})).bytes).toBe((await kmeans(rows, fit)).bytes)
    })

    it('a genetic run', async () => {
      expect((await genetic({backend, hosts: ssh().hostsFile()})).bytes).toBe((await genetic({backend})).bytes)
    })

    it('names --data shared when sending the rows took most of the run', async () => {
      const slowNotes = ({report}) => report.notes.filter(({code}) => code === 'slow-sending')
      const relay = await startRelay(ssh(), ssh().hosts[0])
      onTestFinished(relay.close)
      const startedMs = performance.now()
      const onProgress = ({stage, done}) => {
        // Each link's 36 kB of rows take some times as long as the start did, however slow this machine is.
        if (stage === 'deploying' && done === 2)
          relay.bytesPerSecond = 36_000 / (2 + (performance.now() - startedMs) / 500)
        if (stage === 'seeding') relay.bytesPerSecond = Infinity
      }
      const slow = await kmeans(whole, {
        backend: 'cpu',
        hosts: ssh().hostsFile([relay.entry, relay.entry]),
        maxIter: 1,
        onProgress,
      })
      expect(slowNotes(slow)).toEqual([{code: 'slow-sending', message: expect.stringContaining('--data shared')}])
    })

    it('with --data shared, sends no rows, and as many bytes an iteration for 30 times the rows', async () => {
      const relay = await startRelay(ssh(), ssh().hosts[0])
      onTestFinished(relay.close)
      const measure = async (file: string) => {
        const counts: number[] = []
        const onProgress = ({stage}) => ['deploying', 'iterating'].includes(stage) && counts.push(relay.byteCount)
        const init = [0, 1, 2, 3, 4].map((x) => [x, 0, 1_700_004_000])
        await kmeans(file, {backend, hosts: ssh().hostsFile([relay.entry]), data: 'shared', k: 5, init, onProgress})
        const [, loading, ...iterations] = counts.slice(1).map((count, index) => count - counts[index])
        return {loading, iteration: Math.min(...iterations)}
      }
      const few = await measure(whole)
      const many = await measure(scratch.write('many.csv', HEADER + lines.join('').repeat(30)))
      expect(few.iteration).toBeGreaterThan(0)
      expect(many.iteration).toBe(few.iteration)
      // The rows themselves are 2 MB as f32.
      expect(many.loading).toBeLessThan(100_000)
    })
  })

  describe('under Slurm', () => {
    const slurm = useSlurm()
    function threeNodes() {
      for (const [name, value] of Object.entries(slurm().env)) vi.stubEnv(name, value)
      onTestFinished(() => void vi.unstubAllEnvs())
      return {slurm: 3, slurmArgs: ['-N', '3']}
    }

    it.each(['local', 'shared'])('k-means and naive Bayes, with --data %s', async (data) => {
      expect(await tableJobs(whole, {...threeNodes(), data}, 3)).toEqual(await alone())
    })

    it('k-means and naive Bayes, with --data hosts', async () => {
      // The nodes share a disk here, so a task prolog gives each a home folder of its own.
      for (const [task, part] of parts.entries()) await slurm().command('install', '-D', part, `home-${task}/rows.csv`)
      const prolog = scratch.write('prolog', `#!/bin/sh\necho export HOME=${slurm().folder}/home-$SLURM_PROCID\n`)
      await slurm().command('chmod', '+x', prolog)
      const options = {...threeNodes(), data: 'hosts'}
      options.slurmArgs.push(`--task-prolog=${prolog}`)
      expect(await tableJobs('~/rows.csv', options, 3)).toEqual(await alone())
    })

    it('a genetic run', async () => {
      expect((await genetic({backend, ...threeNodes()})).bytes).toBe((await genetic({backend})).bytes)
    })
  })

  it('k-means with 64 workers', async () => {
    // As processes they take long to start, and show nothing that five do not.
    const members = Array.from({length: 64}, (_, index) => new Member({host: `w${index}`}, workerService()))
    const fleet = fleetOf({backend: 'cpu', threads: 1}, async () => ({members}), members.length)
    onTestFinished(() => fleet.close())
    const {bytes, report} = process.env.GPUMINE_TEST_LONG
      ? await kmeans(whole, {backend: 'cpu', workers: 64, hostTimeoutMs: 120_000})
      : await kmeansOn(fleet, new Run(), whole)
    expect(report.workers.filter(({rows}) => rows > 0)).toHaveLength(64)
    expect(bytes).toBe((await kmeans(whole, {backend: 'cpu'})).bytes)
  })
})
