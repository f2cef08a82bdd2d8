// One table in three formats, alone and over SSH.
import {mkdirSync, readdirSync, statSync} from 'node:fs'
import {join} from 'node:path'
import {beforeAll, describe, expect, it} from 'vitest'
import {Run} from '../../src/core/run.ts'
import {provideDuckDb} from '../../src/fleet/deploy/bundle-duckdb.ts'
import {trainBayes} from '../../src/index.ts'
import {writeQuery} from '../formats/duckdb.ts'
import {failureOf} from '../formats/support.ts'
import {scratchFolder} from '../support/cli.ts'
import {useSshHosts} from '../support/ssh-hosts.ts'

const scratch = scratchFolder()
/** What version 0.1 sent a host with the cpu backend. */
const RELEASED_BUNDLE_BYTES = 7_287_889
const FORMATS = ['csv', 'parquet', 'jsonl']
const TABLE = `SELECT sin(range) * 100 AS x, 1700000000 + range AS seconds, CASE WHEN range % 11 > 0 THEN range / 8 END AS gaps,
  'é' || range % 5 AS shop, range % 3 = 0 AS flag FROM range(1500)`
const folderOf = (format: string, part = '') => scratch.path(join(format, part))

describe('CSV, Parquet and JSON Lines', () => {
  const ssh = useSshHosts(2)
  const train = (input, options = {}) => trainBayes(input, {backend: 'cpu', threads: 1, label: 'flag', ...options})
  const copies = ({notes}) => notes.filter(({code, message}) => code === 'deployed' && message.includes('DuckDB'))
  const hasDuckDb = ({home}) =>
    readdirSync(join(home, '.cache'), {recursive: true}).some((name) => name.endsWith('duckdb.node'))
  const cachedBytes = ({home}) =>
    readdirSync(join(home, '.cache'), {recursive: true}).reduce(
      (sum, name) => sum + statSync(join(home, '.cache', name)).size,
      0,
    )
  let model

  beforeAll(async () => {
    for (const format of FORMATS) {
      for (const [part, key, rows] of [
        ['a', 'north', 'LIMIT 300'],
        ['a', 'south', 'LIMIT 300 OFFSET 300'],
        ['b', 'south', 'OFFSET 600'],
      ]) {
        const folder = folderOf(format, `${part}/region=${key}`)
        mkdirSync(folder, {recursive: true})
        await writeQuery(join(folder, `part.${format}`), `${TABLE} ${rows}`)
      }
    }
    model = (await train(folderOf('csv'))).model
  })

  it('give one model alone', async () => {
    expect(model.features.map(({name}) => name)).toEqual(['x', 'seconds', 'gaps', 'shop', 'region'])
    for (const format of FORMATS) expect((await train(folderOf(format))).model).toEqual(model)
  })

  it('give it over SSH in each --data mode, and send DuckDB only to a host that reads with it, once', async () => {
    const {hosts} = ssh()
    const overSsh = async (format: string, data: string) => {
      const entries = hosts.map(({name}, at) => ({
        host: name,
        ...(data === 'hosts' && {files: [folderOf(format, 'ab'[at])]}),
      }))
      const {model: found, report} = await train(folderOf(format), {hosts: ssh().hostsFile(entries), data})
      expect(found, `${format} ${data}`).toEqual(model)
      return copies(report).length
    }
    for (const [format, data] of [
      ['csv', 'shared'],
      ['csv', 'hosts'],
      ['parquet', 'local'],
      ['jsonl', 'local'],
    ])
      await overSsh(format, data)
    expect(hosts.map(hasDuckDb)).toEqual([false, false])
    expect(cachedBytes(hosts[0])).toBeLessThan(RELEASED_BUNDLE_BYTES)
    expect(await overSsh('parquet', 'shared')).toBe(2)
    expect(hosts.map(hasDuckDb)).toEqual([true, true])
    for (const [format, data] of [
      ['parquet', 'hosts'],
      ['jsonl', 'shared'],
      ['jsonl', 'hosts'],
    ])
      expect(await overSsh(format, data)).toBe(0)
  })
})

describe('a host of another platform', () => {
  it.each([
    ['win32-arm64', /--data local.*npm install .* @duckdb\/node-bindings-win32-arm64@\d/],
    ['linux-ppc64', /--data local\.$/],
  ])('is told the way forward: %s', async (platform, cure) => {
    const error = await failureOf(provideDuckDb({host: 'far', call: async () => platform} as never, new Run()))
    expect(error).toMatchObject({code: 'no-duckdb', host: 'far', cure: expect.stringMatching(cure)})
  })
})
