import {exec} from 'node:child_process'
import {existsSync, mkdirSync, readdirSync, readFileSync} from 'node:fs'
import {promisify} from 'node:util'
import {afterEach, describe, expect, it, onTestFinished} from 'vitest'
import {quoteWord} from '../../src/core/shell-words.ts'
import {gpumine, gpumineJson, repositoryPath, scratchFolder, startGpumine} from '../support/cli.ts'
import {processesWith, until} from '../support/processes.ts'
import {startRelay} from '../support/relay.ts'
import {useSshHosts} from '../support/ssh-hosts.ts'
import {HEADER, tableLines} from './jobs.ts'
import {ENDLESS_JOB, OWN_PROBLEM, problemWith, SLOW_PROBLEM} from './small-job.ts'

const scratch = scratchFolder()
const rows = HEADER + tableLines(6007).join('').repeat(5)
const table = scratch.write('table.csv', rows)
const temporary = scratch.path('tmp')
mkdirSync(temporary)
const env = {TMPDIR: temporary}
const KMEANS = ['kmeans', '-k', 9, '--columns', 'x,y,time', '--standardize', '--missing', 'drop', '--backend', 'cpu']

describe('nothing outlives the combiner', () => {
  const ssh = useSshHosts(2)
  const hosts = (...entries) => ['--hosts', ssh().hostsFile(entries, {env})]
  const mixedFleet = () => hosts('host1', {host: 'host2', transport: 'openssh'}, 'local')

  afterEach(async () => {
    await until('the end of every process', () => processesWith('TMPDIR', temporary).length === 0)
    expect(readdirSync(temporary)).toEqual([])
  })

  it.each([
    ['SIGKILL', null],
    ['SIGINT', 130],
  ])('after %s, and its checkpoint resumes to the same bytes on a fleet of another size', async (signal, status) => {
    const [checkpoint, model] = [scratch.path(signal), scratch.path('model.json')]
    const job = [...KMEANS, '--tol', 0, '--restarts', 12, '--model', model]
    const {child, ended} = startGpumine([...job, ...mixedFleet(), '--checkpoint', checkpoint], {env, stdin: rows})
    await until('the first save', () => existsSync(checkpoint))
    expect(processesWith('TMPDIR', temporary).filter(({title}) => title === 'gpumine-worker')).toHaveLength(3)
    child.kill(signal)
    expect(await ended).toMatchObject({status, stdout: '', stderr: expect.not.stringContaining('Lost')})

    const {notes} = await gpumineJson([...job, table, '--checkpoint', checkpoint, '--workers', 2, '--data', 'shared'])
    expect(notes.map(({code}) => code)).toContain('resumed')
    expect(existsSync(checkpoint)).toBe(false)
    const resumed = readFileSync(model, 'utf8')
    await gpumineJson([...job, table])
    expect(resumed).toBe(readFileSync(model, 'utf8'))
  })

  it('when its link is cut', async () => {
    const relay = await startRelay(ssh(), ssh().hosts[0])
    onTestFinished(relay.close)
    const checkpoint = scratch.path('cut')
    const {ended} = startGpumine(
      [...ENDLESS_JOB, ...hosts(relay.entry), '--host-timeout', 2, '--checkpoint', checkpoint],
      {env},
    )
    await until('the first save', () => existsSync(checkpoint))
    relay.cut()
    expect(await ended).toMatchObject({
      status: 75,
      stderr: expect.stringMatching(/Lost host1:\d+: it was silent for 2 s/),
    })
    await until('the worker to give up', () => ssh().hosts[0].processes().length === 0)
  })

  it('when its output is closed, which is no failure', async () => {
    const {child, ended} = startGpumine(
      [...KMEANS, table, '--assignments', '-', '--append', '--quiet', ...mixedFleet()],
      {env},
    )
    child.stdout.once('data', () => child.stdout.destroy())
    expect(await ended).toMatchObject({status: 0, stderr: ''})
  })

  it('and a reader that pauses for longer than the timeout loses no worker and no row', async () => {
    const words = [process.execPath, repositoryPath('bin/run.js'), ...KMEANS, table, '--assignments', '-', '--append']
    const command = [...words, ...hosts('host1'), '--host-timeout', 2, '--quiet']
      .map((word) => quoteWord(`${word}`))
      .join(' ')
    const {stdout, stderr} = await promisify(exec)(`${command} | { read header; sleep 4; wc -l; }`)
    expect({lineCount: Number(stdout), stderr}).toEqual({lineCount: rows.split('\n').length - 2, stderr: ''})
  })

  it.each(['ssh2', 'openssh'])("even if a worker is stuck in the user's code, over %s", async (transport) => {
    const begun = scratch.path(`begun-${transport}`)
    const problem = scratch.write(
      'stuck.js',
      problemWith(`process.getBuiltinModule('fs').writeFileSync('${begun}', ''); for (;;);`),
    )
    const {child} = startGpumine([...OWN_PROBLEM, problem, ...hosts({host: 'host1', transport})], {env})
    await until('the loop', () => existsSync(begun))
    child.kill('SIGKILL')
  })

  it('while a worker that prints, or computes for longer than the timeout, is not taken for lost', async () => {
    const job = [...OWN_PROBLEM, scratch.write('slow.js', SLOW_PROBLEM), '--host-timeout', 2]
    const {status, stderr} = await gpumine([...job, ...hosts('host1')], {env})
    expect({status, stderr}).toEqual({status: 0, stderr: expect.not.stringContaining('Lost')})
  })
})
