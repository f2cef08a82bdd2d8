import {homedir} from 'node:os'
import {join} from 'node:path'
import {describe, expect, it} from 'vitest'
import {splitWords} from '../../src/core/shell-words.ts'
import {readHostsFile} from '../../src/fleet/hosts-file.ts'
import {parseListen} from '../../src/fleet/slurm/listener.ts'
import {srunArguments} from '../../src/fleet/slurm/step.ts'
import {matchesHost} from '../../src/fleet/ssh/known-hosts.ts'
import {repositoryPath, scratchFolder} from '../support/cli.ts'
import {smallJob} from './small-job.ts'

const scratch = scratchFolder()
const read = (json: unknown) => readHostsFile(scratch.write('hosts.json', JSON.stringify(json)))

describe('a hosts file', () => {
  it('may be the example', async () => {
    const entries = await readHostsFile(repositoryPath('hosts.example.json'))
    expect(entries.map(({isLocal, user, port}) => [isLocal, user, port]).slice(0, 4)).toEqual([
      [true, 'ada', undefined],
      [false, 'ada', undefined],
      [false, 'grace', 2222],
      [false, 'ada', 2222],
    ])
    expect(entries[1].identityFile).toBe(join(homedir(), '.ssh/id_ed25519'))
  })

  it('merges defaults, finds paths beside itself and gives each host its own name', async () => {
    const defaults = {port: 1, env: {A: 'a', B: 'b'}, identityFile: 'key'}
    const hosts = ['a', 'a', {host: 'a', port: 2, env: {B: 'own'}}, 'ada@corp@[::1]:3', 'fe80::1']
    expect(await read({defaults, hosts})).toMatchObject([
      {host: 'a', port: 1, identityFile: scratch.path('key')},
      {host: 'a#2', name: 'a'},
      {host: 'a:2', port: 2, env: {A: 'a', B: 'own'}},
      {name: '::1', user: 'ada@corp', port: 3},
      {name: 'fe80::1', port: 1},
    ])
  })

  it.each([
    [[], 'at least one host'],
    [[{host: 'a', wieght: 2}], 'hosts[0]: Unrecognized key: "wieght"'],
    [[{host: 'a', weight: 0}], 'hosts[0].weight'],
    [[{host: 'a', env: {'A;B': ''}}], 'hosts[0].env'],
    [{defaults: {user: '-oProxyCommand=x'}, hosts: ['a']}, 'defaults.user'],
    ...['-oProxyCommand=x', 'a b', "a'b", '$(id)', 'a:0', 'a:port', '-l@a', 'a\n', ''].map((name) => [
      [name],
      '[user@]name[:port]',
    ]),
  ])('%j is refused, with the place', async (json, words) => {
    await expect(read(json)).rejects.toMatchObject({
      exitCode: 2,
      code: 'bad-hosts-file',
      message: expect.stringContaining(words),
    })
  })

  it('gives the line of a syntax error', async () => {
    const file = scratch.write('broken.json', '[\n"a"\n"b"]')
    expect(await smallJob(['--hosts', file])).toMatchObject({status: 2, error: {file, line: 3}})
  })
})

describe('fleet flags', () => {
  it.each([
    [['--workers', 2, '--slurm', 2], 'cannot be used together'],
    [['--queue-timeout', 5], 'without --slurm'],
    [['--slurm', 1, '--listen', '127.0.0.1:99999'], 'HOST[:PORT]'],
    [['--slurm', 1, '--slurm-args', '-p "gpu'], 'never closed'],
    [['--slurm', 1], 'needs srun'],
  ])('%j is refused', async (flags, words) => {
    const {status, error} = await smallJob(flags, {env: {PATH: scratch.folder}})
    expect({status, message: error.message}).toEqual({status: 2, message: expect.stringContaining(words)})
  })

  it('splits --slurm-args as a shell would, and evaluates nothing', () => {
    expect(splitWords(`-p gpu  --comment="a \\"b\\" $HOME"'c d' e\\ f $(x) ''`, '')).toEqual([
      '-p',
      'gpu',
      '--comment=a "b" $HOMEc d',
      'e f',
      '$(x)',
      '',
    ])
  })

  it('asks for a GPU a task, unless the user has asked or needs none', () => {
    expect(srunArguments({slurm: 2})).toContain('--gpus-per-task=1')
    expect(srunArguments({slurm: 2, slurmArgs: ['--gres=gpu:a100:1']})).not.toContain('--gpus-per-task=1')
    expect(srunArguments({slurm: 2, backend: 'cpu'})).not.toContain('--gpus-per-task=1')
  })

  it('reads --listen', () => {
    expect(['head', '[::1]:7', ':7'].map(parseListen)).toEqual([
      {host: 'head', port: 0},
      {host: '::1', port: 7},
      {port: 7},
    ])
  })
})

it.each([
  ['gpu1,gpu2', 'gpu2', true],
  ['*.Example.org', 'a.example.org', true],
  ['gpu?,!gpu3', 'gpu3', false],
  ['a.b', 'axb', false],
  ['[gpu1]:2222', '[gpu1]:2222', true],
  ['gpu1', '[gpu1]:2222', false],
])('known_hosts pattern %s against %s: %s', (patterns, name, matches) => {
  expect(matchesHost(patterns, name)).toBe(matches)
})
