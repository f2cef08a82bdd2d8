// Whole commands with steps: orders grouped by customer, what steps on single rows add, spilling, and the network.
import {execFile} from 'node:child_process'
import {existsSync, statSync} from 'node:fs'
import {availableParallelism} from 'node:os'
import {join} from 'node:path'
import {promisify} from 'node:util'
import type {KMeansReport} from '../src/algorithms/kmeans/types.ts'
import {connect} from '../src/formats/duckdb/open.ts'
import {sqlText} from '../src/formats/duckdb/sql.ts'
import {startRelay} from '../test/support/relay.ts'
import {findSshd, startSshHosts} from '../test/support/sshd.ts'
import {measure, runCountOf, stagesOf} from './commands/measure.ts'
import {writeBlobs} from './files/process.ts'
import {type BenchOptions, COMMAND, check, figure, table, withScratchFolder} from './harness.ts'
import {isAbsent, versus, withPeers} from './peer.ts'

const GROUPING = [
  ['--where', 'amount > 5', '--group-by', 'customer_id'],
  ['--aggregate', 'orders = count(*)', '--aggregate', 'spend = sum(amount)', '--aggregate', 'items = avg(quantity)'],
].flat()
const SEGMENTS = ['--standardize', '-k', '8']

async function writeOrders(path: string, rowCount: number, customerCount: number): Promise<string> {
  if (existsSync(path)) return path
  const database = await connect({threads: availableParallelism()})
  const orders = `SELECT range AS order_id, hash(range) % ${customerCount} AS customer_id,
    DATE '2024-01-01' + (hash(range, 1) % 365)::INTEGER AS day, 1 + hash(range, 2) % 9 AS quantity,
    (hash(range, 3) % 20000)::INTEGER * 0.01 AS amount FROM range(${rowCount})`
  await database.run(`SET preserve_insertion_order = false; COPY (${orders}) TO ${sqlText(path)}`)
  database.close()
  return path
}

const sizesOf = (quick: boolean): {rowCount: number; customerCount: number} =>
  quick ? {rowCount: 1e6, customerCount: 33_000} : {rowCount: 30e6, customerCount: 1e6}

function ordersIn(folder: string, quick: boolean, factor = 1): Promise<string> {
  const {rowCount, customerCount} = sizesOf(quick)
  return writeOrders(join(folder, `orders-${factor}.csv`), rowCount, factor * customerCount)
}

function blobsIn(folder: string, quick: boolean): string {
  const path = join(folder, 'blobs-1g.csv')
  return existsSync(path) ? path : writeBlobs(path, quick ? 3e7 : 1e9)
}

const stepTimesOf = (report?: KMeansReport): string =>
  report?.steps.map(({step, ms}) => `${step.split(' ')[0]} ${figure(ms / 1000)}`).join(', ') ?? ''

function printer(
  title: string,
): (name: string, runCount: number, args: string[], baseMs?: number) => {ms: number; report: KMeansReport} {
  const print = table(title, ['Command', 'Rows into k-means', 's', 'Ratio', 'Peak GB', 'Stages, s', 'Steps, s'])
  return (name, runCount, args, baseMs) => {
    const {ms, answer, peakBytes} = measure<KMeansReport>(runCount, ['kmeans', ...args])
    const report = answer as KMeansReport
    print([
      name,
      `${report.rows}`,
      ms / 1000,
      baseMs ? ms / baseMs : '',
      peakBytes / 1e9,
      stagesOf(report),
      stepTimesOf(report),
    ])
    return {ms, report}
  }
}

async function orders(folder: string, {quick, wants, wantsPeer}: BenchOptions): Promise<void> {
  const [{rowCount, customerCount}, runCount] = [sizesOf(quick), runCountOf(quick)]
  const path = await ordersIn(folder, quick)
  const time = printer(
    `${rowCount / 1e6}M orders (${figure(statSync(path).size / 1e9)} GB of CSV), filtered and grouped, then k-means`,
  )
  const {ms, report} = time(`${customerCount} customers`, runCount, [path, ...GROUPING, ...SEGMENTS])
  if (wantsPeer('pyarrow')) {
    type Answer = {ms: number; groups: number; kept: number}
    const peer = await withPeers((peers) => peers.ask<Answer>('steps_pyarrow.group_orders', {path, runs: runCount}))
    if (!isAbsent(peer))
      check(peer.groups === report.rows && peer.kept === report.steps[0].rowsOut, 'the groups differ')
    console.log(`| pyarrow reads, filters and groups alone, in ms | | ${versus(peer, ms)} | | | | |`)
  }
  if (!wants('spill')) return
  const many = await ordersIn(folder, quick, 10)
  const limit = quick ? '64MB' : '512MB'
  time(
    `${10 * customerCount} customers, --step-memory ${limit}`,
    1,
    [many, ...GROUPING, ...SEGMENTS, '--step-memory', limit],
    ms,
  )
}

function rowSteps(folder: string, {quick}: BenchOptions): void {
  const path = blobsIn(folder, quick)
  const time = printer(`Steps on single rows of ${figure(statSync(path).size / 1e9)} GB of CSV, 32 columns`)
  // As many iterations for both, so that only the steps differ.
  const job = [path, '-k', '23', '--max-iter', '10', '--tol', '0']
  const derives = ['x2 = ln(1 + abs(x2))', 'ratio = x3 / (1 + abs(x4))', 'size = sqrt(x5 * x5 + x6 * x6)']
  const steps = ['--where', 'x1 > -9', ...derives.flatMap((text) => ['--derive', text])]
  const {ms} = time('plain', runCountOf(quick), job)
  time('--where and three --derives', runCountOf(quick), [...job, ...steps], ms)
}

async function network(folder: string, {quick}: BenchOptions): Promise<void> {
  if (!findSshd()) return console.log('\nsshd is absent.')
  const rowCount = quick ? 3e5 : 3e6
  const path = await writeOrders(join(folder, 'network.csv'), rowCount, rowCount / 30)
  const ssh = await startSshHosts(2)
  const relays = await Promise.all(ssh.hosts.map((host) => startRelay(ssh, host)))
  try {
    const hosts = ssh.hostsFile(
      relays.map(({entry}) => entry),
      {backend: 'cpu'},
    )
    const bytesOf = async (...args: string[]): Promise<number> => {
      for (const relay of relays) relay.byteCount = 0
      await promisify(execFile)(process.execPath, [COMMAND, 'kmeans', path, ...SEGMENTS, '--hosts', hosts, ...args])
      return relays.reduce((sum, {byteCount}) => sum + byteCount, 0)
    }
    const rows = ['--where', 'amount > 5', '--derive', 'amount = ln(amount)', '--columns', 'quantity,amount']
    const size = figure(statSync(path).size / 1e6)
    const print = table(
      `Bytes between the combiner and two hosts, for ${size} MB of orders by ${rowCount / 30} customers`,
      ['Steps', '--data', 'MB'],
    )
    print([
      'the first run, which copies gpumine and DuckDB',
      'shared',
      (await bytesOf(...rows, '--data', 'shared')) / 1e6,
    ])
    for (const data of ['shared', 'local']) {
      print(['--where, --derive', data, (await bytesOf(...rows, '--data', data)) / 1e6])
      print(['--where, --group-by', data, (await bytesOf(...GROUPING, '--data', data)) / 1e6])
    }
  } finally {
    for (const relay of relays) relay.close()
    ssh.stop()
  }
}

export const stepBenchmarks = (options: BenchOptions): Promise<void> =>
  withScratchFolder(async (scratch) => {
    const {quick} = options
    const folder = (!quick && process.env.GPUMINE_BENCH_DATA) || scratch
    if (options.wants('inputs')) {
      await Promise.all([ordersIn(folder, quick), ordersIn(folder, quick, 10)])
      blobsIn(folder, quick)
    }
    if (options.wants('rows')) rowSteps(folder, options)
    if (options.wants('orders') || options.wants('spill')) await orders(folder, options)
    if (options.wants('network')) await network(folder, options)
  })
