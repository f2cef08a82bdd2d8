// What a fleet costs: real sshd on loopback, so every host is this machine and shares its cores and its GPU.
import {execFile} from 'node:child_process'
import {readFileSync, statSync} from 'node:fs'
import {join} from 'node:path'
import {promisify} from 'node:util'
import {kmeans} from '../src/algorithms/kmeans/library.ts'
import type {KMeansReport} from '../src/algorithms/kmeans/types.ts'
import type {FleetOptions} from '../src/core/fleet.ts'
import type {Input} from '../src/core/table.ts'
import {startRelay} from '../test/support/relay.ts'
import {findSshd, type SshHosts, startSshHosts} from '../test/support/sshd.ts'
import {
  type BenchOptions,
  COMMAND,
  check,
  median,
  repositoryPath,
  sharedPath,
  table,
  withScratchFolder,
} from './harness.ts'
import {hasKdd, KDD_COLUMNS, uniform} from './kmeans/data.ts'

const HOST_COUNT = 8
const TRANSPORTS = ['ssh2', 'openssh']

function hostsOf(ssh: SshHosts, count: number, transport = 'ssh2'): string {
  return ssh.hostsFile(
    Array.from({length: count}, (_, index) => `host${(index % HOST_COUNT) + 1}`),
    {transport},
  )
}

async function gpumine(...args: (string | number)[]): Promise<{stdout: string; wallMs: number}> {
  const startedMs = performance.now()
  const {stdout} = await promisify(execFile)(process.execPath, [COMMAND, ...args.map(String)])
  return {stdout, wallMs: performance.now() - startedMs}
}

async function kmeansCommand(...args: (string | number)[]): Promise<KMeansReport & {wallMs: number}> {
  const {stdout, wallMs} = await gpumine('kmeans', ...args, '--json')
  return {...JSON.parse(stdout), wallMs}
}

const answerOf = ({centroids, inertia}: KMeansReport): string => JSON.stringify([centroids, inertia])

async function kddOverSsh(ssh: SshHosts): Promise<void> {
  if (!hasKdd()) return console.log('\nKDD is absent.')
  const reference = JSON.parse(readFileSync(sharedPath('reference/kmeans/kdd-standardized.json'), 'utf8'))
  const job = [sharedPath(`data/${reference.data}`), '-k', 23, '--standardize', '--columns', KDD_COLUMNS]
  const start = ['--init', sharedPath('reference/kmeans/kdd-standardized.init.csv'), '--tol', 0]
  const print = table('k-means on KDD, three hosts', [
    'Run',
    'Devices',
    'Iterations',
    'Rows astray',
    'Inertia error',
    'Whole command, ms',
  ])
  for (const name of ['first, with deployment', 'second']) {
    const {sizes, inertia, iterations, workers, wallMs} = await kmeansCommand(
      '--hosts',
      hostsOf(ssh, 3),
      ...job,
      ...start,
    )
    const astray = sizes.reduce((sum, size, cluster) => sum + Math.abs(size - reference.sizes[cluster]), 0)
    const error = Math.abs(inertia / reference.inertia - 1)
    check(astray <= 1e-4 * reference.rows && error <= 1e-4, "it is not scikit-learn's")
    print([
      name,
      workers.map(({device}) => device).join(', '),
      `${iterations} (reference ${reference.iterations})`,
      astray,
      error,
      wallMs,
    ])
  }
}

async function warmStarts(ssh: SshHosts, {quick}: BenchOptions, backend: string, transports: string[]): Promise<void> {
  const job = [repositoryPath('datasets/iris.csv'), '-k', 3]
  const print = table('Warm start: k-means on iris as a whole command, ms', [
    'Transport',
    'Backend',
    '1 host',
    '8 hosts',
    'Ratio',
    'Of which login and start, 1',
    '8',
  ])
  for (const transport of transports) {
    const runOn = (count: number): ReturnType<typeof kmeansCommand> =>
      kmeansCommand(...job, '--backend', backend, '--hosts', hostsOf(ssh, count, transport))
    const first = await runOn(HOST_COUNT)
    const pairs: (typeof first)[][] = []
    while (pairs.length < (quick ? 1 : 3)) pairs.push([await runOn(1), await runOn(HOST_COUNT)])
    check(
      pairs.flat().every((report) => answerOf(report) === answerOf(first)),
      'the fleets differ',
    )
    const [one, eight] = [0, 1].map((side) => median(pairs.map((pair) => pair[side].wallMs)))
    const deploys = [0, 1].map((side) => median(pairs.map((pair) => pair[side].timings.deployMs)))
    print([transport, first.workers[0].device, one, eight, eight / one, ...deploys])
  }
}

interface Iterating {
  report: KMeansReport
  /** The median iteration, and this process's processor time in the mean one. */
  wallMs: number
  cpuMs: number
}

async function iterate(
  rows: Input,
  k: number,
  maxIter: number,
  fleet: FleetOptions,
  onIteration?: () => void,
): Promise<Iterating> {
  const marks: {wallMs: number; cpuMs: number}[] = []
  const onProgress = ({stage}: {stage: string}): void => {
    if (stage !== 'iterating') return
    const {user, system} = process.cpuUsage()
    marks.push({wallMs: performance.now(), cpuMs: (user + system) / 1000})
    onIteration?.()
  }
  const {report} = await kmeans(rows, {...fleet, k, init: 'random', tol: 0, maxIter, onProgress})
  // The first half warms the compiler up.
  const late = marks.slice(marks.length >> 1)
  const steps = late.slice(1).map(({wallMs}, index) => wallMs - late[index].wallMs)
  return {report, wallMs: median(steps), cpuMs: (late[steps.length].cpuMs - late[0].cpuMs) / steps.length}
}

async function iterationCosts(ssh: SshHosts, {quick}: BenchOptions): Promise<void> {
  const rows = uniform(quick ? 20_000 : 2_000_000, 32)
  const print = table(`An iteration on ${quick ? '20,000' : '2M'} × 32, k = 23, ms`, [
    'Where',
    'Device',
    'Median',
    'Over alone',
  ])
  const overSsh = TRANSPORTS.map((transport): [string, FleetOptions] => [
    `one host, ${transport}`,
    {hosts: hostsOf(ssh, 1, transport)},
  ])
  const fleets: [string, FleetOptions][] = [['alone', {}], ['--workers 1', {workers: 1}], ...overSsh]
  let alone: Iterating | undefined
  for (const [name, fleet] of fleets) {
    const run = await iterate(rows, 23, quick ? 40 : 300, fleet)
    alone ??= run
    check(answerOf(run.report) === answerOf(alone.report), `${name} differs from alone`)
    print([name, run.report.workers[0].device, run.wallMs, run.wallMs - alone.wallMs])
  }
}

/** Few rows on one thread each, so that little but the combiner's own work is left. */
async function combinerCosts(ssh: SshHosts, {quick}: BenchOptions): Promise<void> {
  const names = [
    'Model',
    'Hosts',
    'Iteration, ms',
    "Combiner's processor, ms",
    'For each host, ms',
    'Bytes for each host',
  ]
  const print = table('One combiner and many hosts', names)
  const relay = await startRelay(ssh, ssh.hosts[0])
  const shapes = quick
    ? [{k: 23, width: 32, counts: [8]}]
    : [
        {k: 23, width: 32, counts: [1, 8, 64]},
        {k: 1024, width: 128, counts: [1, 8]},
      ]
  try {
    for (const {k, width, counts} of shapes) {
      const rows = uniform(k > 100 ? 30_000 : 100_000, width)
      const maxIter = k > 100 || quick ? 10 : 150
      const byteCounts: number[] = []
      const fleet = {backend: 'cpu', hosts: ssh.hostsFile([relay.entry])} as const
      const one = await iterate(rows, k, maxIter, fleet, () => byteCounts.push(relay.byteCount))
      for (const count of counts) {
        const {report, wallMs, cpuMs} = await iterate(rows, k, maxIter, {
          backend: 'cpu',
          threads: 1,
          hosts: hostsOf(ssh, count),
        })
        check(answerOf(report) === answerOf(one.report), `${count} hosts differ from one`)
        print([`${k} × ${width}`, count, wallMs, cpuMs, cpuMs / count, String(byteCounts[2] - byteCounts[1])])
      }
    }
  } finally {
    relay.close()
  }
}

async function loadingRates(ssh: SshHosts, {quick}: BenchOptions): Promise<void> {
  await withScratchFolder(async (folder) => {
    const file = join(folder, 'blobs.csv')
    await gpumine('generate', 'blobs', '--features', 32, '-k', 23, '--size', quick ? '20MB' : '1GB', '--output', file)
    const print = table(`Loading ${Math.round(statSync(file).size / 1e6)} MB of CSV onto the cpu backend`, [
      'Where',
      'Loading, ms',
      'MB/s of CSV',
      'MB/s of f32',
    ])
    const fleets = {
      alone: [],
      'one host, ssh2': ['--hosts', hostsOf(ssh, 1)],
      'four hosts, ssh2': ['--hosts', hostsOf(ssh, 4)],
      'four hosts, openssh': ['--hosts', hostsOf(ssh, 4, 'openssh')],
      'four hosts, --data shared': ['--hosts', hostsOf(ssh, 4), '--data', 'shared', '--threads', 4],
    }
    let answer: string | undefined
    for (const [name, flags] of Object.entries(fleets)) {
      const report = await kmeansCommand(
        file,
        '-k',
        2,
        '--init',
        'random',
        '--max-iter',
        1,
        '--backend',
        'cpu',
        ...flags,
      )
      answer ??= answerOf(report)
      check(answerOf(report) === answer, `${name} differs from alone`)
      const loadMs = report.timings.readMs - (report.timings.deployMs ?? 0)
      print([name, loadMs, statSync(file).size / 1000 / loadMs, (report.rows * 32 * 4) / 1000 / loadMs])
    }
  })
}

const CASES: Record<string, (ssh: SshHosts, options: BenchOptions) => Promise<void>> = {
  kdd: kddOverSsh,
  iteration: iterationCosts,
  'start on cpu': (ssh, options) => warmStarts(ssh, options, 'cpu', TRANSPORTS),
  'start on auto': (ssh, options) => warmStarts(ssh, options, 'auto', ['ssh2']),
  combiner: combinerCosts,
  loading: loadingRates,
}

export async function fleetBenchmarks(options: BenchOptions): Promise<void> {
  if (!findSshd()) return console.log('\nsshd is absent, so the fleet was not measured.')
  const ssh = await startSshHosts(HOST_COUNT)
  try {
    for (const [name, measure] of Object.entries(CASES)) if (options.wants(name)) await measure(ssh, options)
  } finally {
    ssh.stop()
  }
}
