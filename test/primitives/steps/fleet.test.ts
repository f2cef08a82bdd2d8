// --pca and --apply give the same bytes wherever the rows lie, and after a loss.
import {beforeAll, describe, expect, it, vi} from 'vitest'
import {Member} from '../../../src/fleet/member.ts'
import {kmeans, trainBoost} from '../../../src/index.ts'
import {scratchFolder} from '../../support/cli.ts'
import {needsBackend} from '../../support/needs.ts'
import {signalProcess} from '../../support/processes.ts'
import {useSshHosts} from '../../support/ssh-hosts.ts'
import {CUSTOMER_NAMES, csvOf, customers, QUIET, written} from './support.ts'

const scratch = scratchFolder()
const ROWS = customers(60_000)
const [TABLE, ...PARTS] = [ROWS, ROWS.slice(0, 700), ROWS.slice(700)].map((rows, at) =>
  scratch.write(`${at}.csv`, csvOf([CUSTOMER_NAMES, ...rows])),
)
let steps: object[]

beforeAll(async () => {
  const few = Buffer.from(csvOf([CUSTOMER_NAMES, ...ROWS.slice(0, 300)]))
  const trained = {...QUIET, trees: 2, label: 'age', regress: true, steps: [{derive: 'spend = ln(spend)'}]}
  steps = [{apply: (await trainBoost(few, trained)).model}, {pca: 3}]
})

async function bytesOf(options = {}) {
  const chosen = {...QUIET, steps: steps as never, standardize: true, k: 3, maxIter: 3, keep: 'id', ...options}
  let result
  const text = await written(async (assignments) => (result = await kmeans(TABLE, {...chosen, assignments})))
  return {bytes: JSON.stringify(result.model) + text, lostHosts: result.report.lostHosts}
}

describe('on hosts', () => {
  const ssh = useSshHosts(2)
  const hostsFile = (data: string) =>
    ssh().hostsFile(ssh().hosts.map(({name}, at) => ({host: name, ...(data === 'hosts' && {files: [PARTS[at]]})})))
  let alone: string
  beforeAll(async () => void (alone = (await bytesOf()).bytes))

  it.each(['local', 'hosts'])('with %s data', async (data) => {
    expect((await bytesOf({hosts: hostsFile(data), data})).bytes).toBe(alone)
  })

  it('with shared data, after a worker is killed among the projected rows', async () => {
    const victim = ssh().hosts[1].name
    const send = Member.prototype['call']
    const spy = vi.spyOn(Member.prototype, 'call').mockImplementation(function (name, request) {
      if (this.host === victim && (request as {name?: string}).name?.startsWith('pca.projected/kmeans'))
        for (const pid of ssh().hosts[1].workerPids()) signalProcess(pid, 'SIGKILL')
      return send.call(this, name, request)
    })
    const found = await bytesOf({hosts: hostsFile('shared'), data: 'shared'}).finally(() => spy.mockRestore())
    expect(found).toEqual({bytes: alone, lostHosts: [victim]})
  })
})

describe('on a device', () => {
  needsBackend('webgpu')
  it('also where rows are streamed through it', async () => {
    const streamed = await bytesOf({backend: 'webgpu', gpuMemory: '1.5MB'})
    expect(streamed).toEqual(await bytesOf({backend: 'webgpu'}))
  })
})
