// What a fleet costs: real sshd on loopback, so every host is this machine and shares its cores and its GPU.
import {execFile} from 'node:child_process'
import {existsSync, readFileSync, statSync} from 'node:fs'
import {availableParallelism} from 'node:os'
import {performance} from 'node:perf_hooks'
import {promisify} from 'node:util'
import {kmeans} from '../src/algorithms/kmeans/library.ts'
import type {KMeansReport} from '../src/algorithms/kmeans/types.ts'
import type {FleetOptions} from '../src/core/fleet.ts'
import type {Input} from '../src/core/table.ts'
import {openFleet} from '../src/library/fleet.ts'
import {findSshd, type SshHosts, startSshHosts} from '../test/support/sshd.ts'
import {Inputs} from './commands/inputs.ts'
import {type LinkShape, withLink} from './fleet/link.ts'
import {besideNeighbour} from './fleet/neighbour.ts'
import {
  type BenchOptions,
  COMMAND,
  check,
  figure,
  median,
  repositoryPath,
  sharedPath,
  table,
  timeMs,
  withScratchFolder,
} from './harness.ts'
import {hasKdd, KDD_COLUMNS, uniform} from './data.ts'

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
  /** The median iteration, and how long the combiner's thread works in the mean one. */
  wallMs: number
  busyMs: number
}

async function iterate(rows: Input, k: number, maxIter: number, fleet: FleetOptions): Promise<Iterating> {
  const marks: {wallMs: number; busyMs: number}[] = []
  const onProgress = ({stage}: {stage: string}): void => {
    if (stage !== 'iterating') return
    marks.push({wallMs: performance.now(), busyMs: performance.eventLoopUtilization().active})
  }
  const {report} = await kmeans(rows, {...fleet, k, init: 'random', tol: 0, maxIter, onProgress})
  // The first half warms the compiler up.
  const late = marks.slice(marks.length >> 1)
  const steps = late.slice(1).map(({wallMs}, index) => wallMs - late[index].wallMs)
  return {report, wallMs: median(steps), busyMs: (late[steps.length].busyMs - late[0].busyMs) / steps.length}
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

const NEAR: LinkShape = {delayMs: 1}
const FAR: LinkShape = {delayMs: 10, bitsPerSecond: 1e9}

/** With rows few enough that a GPU's own work is small, and many enough that nearly every cluster changes on each host. */
async function combinerShare(ssh: SshHosts, {quick, wants}: BenchOptions): Promise<void> {
  const rows = uniform(quick ? 8000 : 262_144, 128)
  const print = table('An iteration at k = 1,024 on 128 columns, ms', [
    'Where',
    'Device',
    'Whole',
    "The combiner's thread",
  ])
  const alone = wants('share alone') ? await iterate(rows, 1024, 14, {gpus: 1}) : undefined
  if (alone) print(['alone', alone.report.workers[0].device, alone.wallMs, ''])
  for (const [name, shape] of Object.entries({'1 ms each way': NEAR, '1 Gbit/s, 10 ms each way': FAR})) {
    if (!wants(`share ${name}`)) continue
    const {report, wallMs, busyMs} = await withLink(ssh, ssh.hosts, shape, (entries) =>
      iterate(rows, 1024, 14, {hosts: ssh.hostsFile(entries), workDir: ssh.folder}),
    )
    if (alone) check(answerOf(report) === answerOf(alone.report), 'eight hosts differ from one')
    print([`8 hosts, ${name}`, report.workers[0].device, wallMs, busyMs])
  }
}

interface Loaded {
  times: number[]
  report: KMeansReport
}

/** The workers are up before the clock starts, or rows would be parsed ahead during the login. */
async function load(file: string, options: FleetOptions, runCount: number): Promise<Loaded> {
  const fleet = await openFleet({...options, backend: 'cpu'})
  try {
    let rows = await fleet.load(repositoryPath('datasets/iris.csv'))
    const times: number[] = []
    while (times.length < runCount) {
      await rows.release()
      times.push(await timeMs(async () => (rows = await fleet.load(file))))
    }
    return {times, report: (await rows.kmeans({k: 2, init: 'random', maxIter: 1})).report}
  } finally {
    await fleet.close()
  }
}

async function loadingRates(ssh: SshHosts, {quick, wants}: BenchOptions): Promise<void> {
  await withScratchFolder(async (folder) => {
    const text = new Inputs(folder, quick).blobs('1g')
    const array = text.replace(/csv$/, 'npy')
    if (!existsSync(array)) await gpumine('convert', text, '--output', array)
    const print = table(`Loading ${Math.round(statSync(text).size / 1e6)} MB of CSV onto the cpu backend`, [
      'Where',
      'Each load, ms',
      'Median, MB/s of f32',
      'Of alone',
    ])
    let alone: Loaded | undefined
    const measure = async (name: string, options: FleetOptions, file = text, runCount = 3): Promise<void> => {
      if (alone && !wants(`loading ${name}`)) return
      const loaded = await load(file, {...options, workDir: ssh.folder}, quick ? 1 : runCount)
      alone ??= loaded
      check(answerOf(loaded.report) === answerOf(alone.report), `${name} differs from alone`)
      const loadMs = median(loaded.times)
      const rate = (loaded.report.rows * 32 * 4) / 1000 / loadMs
      print([name, loaded.times.map(figure).join(', '), rate, median(alone.times) / loadMs])
    }
    // The four share this machine's cores.
    const four = ssh.hosts.slice(0, 4)
    const threads = Math.ceil(availableParallelism() / 4)
    const hosts = (transport: string, entries: (string | object)[] = four.map(({name}) => name)): FleetOptions => ({
      hosts: ssh.hostsFile(entries, {transport, threads}),
    })
    await measure('alone', {})
    await measure('four hosts, ssh2', hosts('ssh2'))
    // With nothing to parse, the hosts have the cores that they would have on machines of their own.
    await measure('four hosts, ssh2, the same rows as .npy', hosts('ssh2'), array)
    await measure('four hosts, openssh', hosts('openssh'))
    await measure('four hosts, --data shared', {...hosts('ssh2'), data: 'shared'})
    await withLink(ssh, four, FAR, (entries) =>
      measure('four hosts, 1 Gbit/s, 10 ms each way', hosts('ssh2', entries), text, 1),
    )
  })
}

const CASES: Record<string, (ssh: SshHosts, options: BenchOptions) => Promise<void>> = {
  kdd: kddOverSsh,
  iteration: iterationCosts,
  'start on cpu': (ssh, options) => warmStarts(ssh, options, 'cpu', TRANSPORTS),
  'start on auto': (ssh, options) => warmStarts(ssh, options, 'auto', ['ssh2']),
  share: combinerShare,
  loading: loadingRates,
  neighbour: (_, options) => besideNeighbour(options),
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
