// The same bytes from steps on any threads, workers and hosts, and after a loss.
import {readFileSync} from 'node:fs'
import {afterAll, beforeAll, describe, expect, it, vi} from 'vitest'
import {Member} from '../../src/fleet/member.ts'
import {kmeans} from '../../src/index.ts'
import {writeQuery} from '../formats/duckdb.ts'
import {gpumine, scratchFolder} from '../support/cli.ts'
import {signalProcess} from '../support/processes.ts'
import {type Relay, startRelay} from '../support/relay.ts'
import {useSlurm} from '../support/slurm.ts'
import {useSshHosts} from '../support/ssh-hosts.ts'
import {transformed} from './support.ts'

const scratch = scratchFolder()
/** Sizes over twelve decades, so that a sum of doubles shows any change of order. */
const rowsOf = (from: number, to: number, padBytes = 0) =>
  `SELECT range AS id, (hash(range) % 97)::BIGINT AS shop, 'kind ' || range % 3 AS kind, sin(range) * 10 ** (range % 12 - 6) AS x,
   'two\nlines' || repeat('.', ${padBytes}) AS note FROM range(${from}, ${to})`
const rates = scratch.write(
  'rates.csv',
  `shop,rate\n${Array.from({length: 90}, (_, shop) => `${shop},${shop / 7}\n`).join('')}`,
)

const FRONT = [
  {where: 'x > -100'},
  {sample: 0.7},
  {join: rates, on: 'shop'},
  {derive: 'y = coalesce(rate, 1) * x'},
  {oneHot: 'kind'},
]
const CHAINS = {
  rows: {steps: FRONT, columns: 'x,y,kind=kind 1', keep: 'id,y'},
  merged: {
    steps: [...FRONT, {groupBy: 'shop', aggregate: ['s = sum(y)', 'm = avg(x)', 'n = count(DISTINCT id % 50)']}],
    append: true,
  },
  ordered: {
    steps: [FRONT[0], {groupBy: 'shop', aggregate: ['d = stddev(x)', 'f = first(x)', 's = sum(x)']}, {sort: 'd desc'}],
    append: true,
  },
}

async function run(input, chain: string, options = {}) {
  const assignments = scratch.path('assignments.csv')
  const {report} = await kmeans(input, {...CHAINS[chain], k: 3, maxIter: 3, backend: 'cpu', assignments, ...options})
  const counts = report.steps.map(({rowsIn, rowsOut}) => [rowsIn, rowsOut])
  return {
    report,
    bytes:
      JSON.stringify([report.centroids, report.inertia, counts, report.reproducible]) +
      readFileSync(assignments, 'utf8'),
  }
}

describe('steps on one machine', () => {
  const path = scratch.path('large.csv')
  // A parsing thread starts for each 8 MiB.
  beforeAll(() => writeQuery(path, rowsOf(0, 30_000, 1400)))

  it.each(['rows', 'merged', 'ordered'])('give the same bytes on 1, 2 and 5 threads: %s', async (chain) => {
    const {bytes} = await run(path, chain, {threads: 1})
    for (const threads of [2, 5]) expect((await run(path, chain, {threads})).bytes).toBe(bytes)
  })
})

describe('steps on a fleet', () => {
  const ssh = useSshHosts(2)
  const relays: Relay[] = []
  const [table, parts] = [scratch.path('table.csv'), ['a.csv', 'b.csv'].map((name) => scratch.path(name))]
  const alone: Record<string, string> = {}
  const hostsFile = (data: string) =>
    ssh().hostsFile(relays.map(({entry}, at) => ({...entry, ...(data === 'hosts' && {files: [parts[at]]})})))

  beforeAll(async () => {
    await writeQuery(table, rowsOf(0, 20_011, 100))
    await writeQuery(parts[0], rowsOf(0, 700, 100))
    await writeQuery(parts[1], rowsOf(700, 20_011, 100))
    for (const chain of Object.keys(CHAINS)) alone[chain] = (await run(table, chain)).bytes
    for (const host of ssh()?.hosts ?? []) relays.push(await startRelay(ssh(), host))
  })
  afterAll(() => relays.forEach((relay) => relay.close()))

  it.each([
    ['merged', 'shared'],
    ['rows', 'local'],
  ])('give the same bytes on three workers: %s, %s data', async (chain, data) => {
    expect((await run(table, chain, {workers: 3, data})).bytes).toBe(alone[chain])
  })

  it.each([
    ['rows', 'hosts'],
    ['merged', 'hosts'],
    ['ordered', 'hosts'],
    ['rows', 'shared'],
    ['ordered', 'shared'],
    ['merged', 'local'],
  ])('give them over SSH: %s, %s data', async (chain, data) => {
    const {bytes, report} = await run(table, chain, {hosts: hostsFile(data), data})
    expect([bytes, report.steps[0].ranOn]).toEqual([alone[chain], data === 'local' ? 'combiner' : 'workers'])
  })

  it('send no raw rows where aggregates merge', async () => {
    const steps = [FRONT[0], {groupBy: 'shop', aggregate: 's = sum(round(x, 2))'}]
    const crossing = async (more) => {
      for (const relay of relays) relay.byteCount = 0
      await transformed(table, [...more, ...steps], {hosts: hostsFile('shared'), data: 'shared'})
      return relays[0].byteCount + relays[1].byteCount
    }
    const withRows = await crossing([{sort: 'id'}])
    expect(await crossing([])).toBeLessThan(withRows / 20)
  })

  it('run where the report says, also with no job behind them', async () => {
    const spy = vi.spyOn(Member.prototype, 'call')
    const {text, report} = await transformed(table, FRONT, {workers: 2, data: 'shared'})
    const readCount = spy.mock.calls.filter(([name]) => name === 'beginRead').length
    spy.mockRestore()
    // Each worker reads for --one-hot's values, and for the rows.
    expect([report.steps[0].ranOn, readCount]).toEqual(['workers', 4])
    expect(text).toBe((await transformed(table, FRONT)).text)
  })

  it.each([
    ['merged', 'readNext', 25],
    ['merged', 'takeGroups', 3],
    ['ordered', 'readNext', 9],
    ['rows', 'pass', 2],
  ])('give them after a worker is killed: %s, at %s', async (chain, fatalCall, position) => {
    const victim = `${relays[1].entry.host}:${relays[1].entry.port}`
    const send = Member.prototype['call']
    const spy = vi.spyOn(Member.prototype, 'call').mockImplementation(function (name, request) {
      if (this.host === victim && name === fatalCall && position-- === 0)
        for (const pid of ssh().hosts[1].workerPids()) signalProcess(pid, 'SIGKILL')
      return send.call(this, name, request)
    })
    const {bytes, report} = await run(table, chain, {hosts: hostsFile('shared'), data: 'shared'}).finally(() =>
      spy.mockRestore(),
    )
    expect([bytes, report.lostHosts]).toEqual([alone[chain], [victim]])
  })
})

describe('steps under Slurm', () => {
  const slurm = useSlurm()

  it('give the same bytes, with DuckDB sent to the nodes', async () => {
    const path = await writeQuery(scratch.path('slurm.csv'), rowsOf(0, 3000))
    const words = [
      'transform',
      path,
      '--join',
      rates,
      '--on',
      'shop',
      '--group-by',
      'kind',
      '--aggregate',
      's = sum(x * rate)',
      '--quiet',
    ]
    const {stdout, stderr} = await gpumine([...words, '--slurm', 2, '--slurm-args', '-N 2'], {env: slurm().env})
    expect(stdout, stderr).toMatch(/^kind,s\n/)
    expect(stdout).toBe((await gpumine(words)).stdout)
  })
})
