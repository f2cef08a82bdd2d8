// GPUMINE_FAULT_RUNS=50 makes that many disturbed runs, and also holds each to its time.
import {afterAll, beforeAll, describe, expect, it, onTestFinished, vi} from 'vitest'
import {Member} from '../../src/fleet/member.ts'
import {seeded} from '../support/backends.ts'
import {scratchFolder} from '../support/cli.ts'
import {signalProcess, until} from '../support/processes.ts'
import {type Relay, startRelay} from '../support/relay.ts'
import {useSlurm} from '../support/slurm.ts'
import {useSshHosts} from '../support/ssh-hosts.ts'
import {bayes, genetic, HEADER, kmeans, predictions, tableLines} from './jobs.ts'

const RUN_COUNT = Number(process.env.GPUMINE_FAULT_RUNS ?? 7)
const HOST_TIMEOUT_MS = 2000
const backend = process.env.GPUMINE_TEST_BACKEND ?? 'cpu'

const scratch = scratchFolder()
const lines = tableLines(6007)
const table = scratch.write('table.csv', HEADER + lines.join(''))
let model: object

const JOBS = {
  kmeans: (options) => kmeans(table, options),
  bayes: (options) => bayes(table, options),
  predict: async (options) => predictions((model ??= (await bayes(table, {backend})).model), table, options),
  genetic,
}

/** A job, and the calls that make up one of its stages. */
const STAGES = {
  loading: ['kmeans', /^(load|readNext)/],
  seeding: ['kmeans', /kmeans.(potentials|locate)/],
  iterating: ['kmeans', /kmeans.step/],
  assigning: ['kmeans', /^map /],
  counting: ['bayes', /^pass /],
  predicting: ['predict', /^(mapOnce|readNext)/],
  evolving: ['genetic', /^passUnits/],
} as const

/** Runs a job, and tells `onCall` of every call just before it is sent. */
async function watched(job: string, options: object, onCall: (host: string, call: string) => void) {
  const send = Member.prototype['call']
  const spy = vi.spyOn(Member.prototype, 'call').mockImplementation(function (name, request) {
    onCall(this.host, `${name} ${request.name}`)
    return send.call(this, name, request)
  })
  return JOBS[job]({backend, hostTimeoutMs: HOST_TIMEOUT_MS, ...options}).finally(() => spy.mockRestore())
}

/** Strikes at the victim's call of this number, counted from 0, among those that match. */
function striker(victim: string, pattern: RegExp, position: number, strike: () => void) {
  return (host: string, call: string) => {
    if (host.startsWith(victim) && pattern.test(call) && position-- === 0) strike()
  }
}

describe('a host that is lost', () => {
  const ssh = useSshHosts(3)
  const relays: Relay[] = []
  beforeAll(async () => {
    for (const host of ssh()?.hosts ?? []) relays.push(await startRelay(ssh(), host))
  })
  afterAll(() => relays.forEach((relay) => relay.close()))
  const hostsFile = (defaults = {}, own = (_index: number) => ({})) =>
    ssh().hostsFile(
      relays.map(({entry}, index) => ({...entry, ...own(index)})),
      defaults,
    )
  const signalWorker = (index: number, signal) =>
    ssh()
      .hosts[index].workerPids()
      .forEach((pid) => signalProcess(pid, signal))
  const FAULTS = {
    killed: (index: number) => signalWorker(index, 'SIGKILL'),
    frozen: (index: number) => signalWorker(index, 'SIGSTOP'),
    'cut off': (index: number) => relays[index].cut(),
  }
  const allGone = () =>
    until('the end of the workers', () => ssh().hosts.every((host) => host.processes().length === 0))

  const calmRuns = new Map<string, object>()
  async function calmRun(job: string, data: string) {
    const key = `${job} ${data}`
    if (!calmRuns.has(key)) {
      const calls: [string, string][] = []
      const result = await watched(job, {hosts: hostsFile(), data}, (host, call) => calls.push([host, call]))
      expect(result.bytes).toBe((await JOBS[job]({backend})).bytes)
      calmRuns.set(key, {...result, calls})
    }
    return calmRuns.get(key)
  }

  const random = seeded(6)
  const trials = Array.from({length: RUN_COUNT}, (_, trial) => ({
    trial,
    // Seven stages and three faults, so every pair comes up in 21 runs.
    stage: Object.keys(STAGES)[trial % 7],
    fault: Object.keys(FAULTS)[trial % 3],
    data: trial % 2 === 0 ? 'shared' : 'local',
    transport: random() < 0.5 ? 'ssh2' : 'openssh',
    victim: Math.floor(random() * 3),
    moment: random(),
  }))

  it.each(trials)('changes no byte, $trial: $fault while $stage, $data data, $transport', async (trial) => {
    const {stage, fault, data, transport, victim, moment} = trial
    const [job, pattern] = STAGES[stage]
    const calm = await calmRun(job, data)
    const name = `${relays[victim].entry.host}:${relays[victim].entry.port}`
    // A worker is asked for blocks ahead of need, and the answers to the last few of those calls are never read.
    const matching = calm.calls.filter(([host, call]) => host === name && pattern.test(call))
    const callCount = matching.length - (matching[0][1].startsWith('readNext') ? 6 : 0)
    const times = {struckMs: 0, noticedMs: 0}
    const strike = striker(name, pattern, Math.floor(moment * callCount), () => {
      FAULTS[fault](victim)
      times.struckMs = performance.now()
    })
    const onWarning = ({code}) => code === 'host-lost' && (times.noticedMs = performance.now())
    const {bytes, report} = await watched(job, {hosts: hostsFile({transport}), data, onWarning}, strike)
    const endedMs = performance.now()

    expect(report.lostHosts).toEqual([name])
    expect(bytes).toBe(calm.bytes)
    signalWorker(victim, 'SIGCONT')
    await allGone()
    if (!process.env.GPUMINE_FAULT_RUNS) return
    console.log(
      `${fault}: noticed after ${Math.round(times.noticedMs - times.struckMs)} ms, done ${Math.round(endedMs - times.noticedMs)} ms later`,
    )
    // The slack is for late timers.
    expect(times.noticedMs - times.struckMs).toBeLessThan(1.1 * HOST_TIMEOUT_MS)
  })

  it('changes no byte when another is lost during the recovery', async () => {
    const first = striker('host1', /kmeans.step/, 3, () => FAULTS.killed(0))
    let isIterating = false
    const second = striker('host2', /^load /, 1, () => FAULTS.killed(1))
    const {bytes, report} = await watched('kmeans', {hosts: hostsFile()}, (host, call) => {
      isIterating ||= call.includes('kmeans.step')
      first(host, call)
      if (isIterating) second(host, call)
    })
    expect(report).toMatchObject({lostHosts: {length: 2}, workers: [{rows: report.rows}]})
    expect(bytes).toBe((await calmRun('kmeans', 'local')).bytes)
  })

  it('ends the run with its name where it alone had the rows, or was the last', async () => {
    const files = (index: number) => ({
      files: [scratch.write(`own-${index}.csv`, HEADER + lines.slice(index * 2000, index * 2000 + 2000).join(''))],
    })
    for (const options of [{hosts: hostsFile({}, files), data: 'hosts'}, {hosts: ssh().hostsFile(['host2'])}]) {
      const run = watched(
        'kmeans',
        options,
        striker('host2', /kmeans.step/, 2, () => FAULTS.killed(1)),
      )
      await expect(run).rejects.toMatchObject({exitCode: 75, code: 'host-lost', host: expect.stringContaining('host2')})
      await allGone()
    }
  })

  it('gives no model if the file has changed by the time its rows are read again', async () => {
    const changing = scratch.write('changing.csv', HEADER + lines.join(''))
    const onProgress = ({stage, done}) => {
      if (stage !== 'iterating' || done !== 2) return
      scratch.write('changing.csv', HEADER + lines.join('').replaceAll(',17000', ',17001'))
      FAULTS.killed(0)
    }
    await expect(kmeans(changing, {backend, hosts: hostsFile(), onProgress})).rejects.toMatchObject({
      code: expect.stringContaining('changed'),
    })
  })
})

describe('under Slurm', () => {
  const slurm = useSlurm()

  it.each(['task', 'node'])('a lost %s changes no byte and leaves no job', async (lost) => {
    for (const [name, value] of Object.entries(slurm().env)) vi.stubEnv(name, value)
    onTestFinished(() => void vi.unstubAllEnvs())
    const strike = striker('n2', /kmeans.step/, 3, () =>
      lost === 'node' ? slurm().killNode('n2') : signalProcess(slurm().workerPids('n2')[0], 'SIGKILL'),
    )
    const {bytes, report} = await watched('kmeans', {slurm: 3, slurmArgs: ['-N', '3']}, strike)
    expect(report.lostHosts).toEqual(['n2'])
    expect(bytes).toBe((await JOBS.kmeans({backend})).bytes)
    await until(
      'the end of srun',
      () =>
        !slurm()
          .processes()
          .some(({title}) => title.startsWith('srun')),
    )
    // Slurm keeps a cancelled job as COMPLETING until it has given up on the dead node.
    const isOver = (job: string) => lost === 'node' && job.endsWith('COMPLETING')
    await until('the end of the job', async () => (await slurm().jobs()).every(isOver))
  })
})
