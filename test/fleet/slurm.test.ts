import {once} from 'node:events'
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import {connect} from 'node:net'
import {join} from 'node:path'
import {afterEach, describe, expect, it} from 'vitest'
import {quoteWord} from '../../src/core/shell-words.ts'
import {dial} from '../../src/protocol/dial-back.ts'
import {gpumine, gpumineJson, repositoryPath, startGpumine} from '../support/cli.ts'
import {signalProcess, until} from '../support/processes.ts'
import {useSlurm} from '../support/slurm.ts'
import {findProgram, freePort} from '../support/sshd.ts'
import {ENDLESS_JOB, OWN_PROBLEM, SLOW_PROBLEM, SMALL_JOB, smallJob} from './small-job.ts'

const THREE_NODES = ['--slurm', 3, '--slurm-args', '-N 3']

describe('under Slurm', () => {
  const slurm = useSlurm()
  const run = (...flags) => smallJob(flags, {env: slurm().env})
  const start = (...words) => startGpumine(words, {env: slurm().env})
  const lastJob = async () => (await slurm().command('scontrol', '-o', 'show', 'job')).split('\n').at(-1)
  const copies = ({notes}) => notes.filter(({code}) => code === 'deployed')
  const commandLine = (...flags) =>
    [process.execPath, repositoryPath('bin/run.js'), ...SMALL_JOB, ...flags]
      .map((word) => quoteWord(`${word}`))
      .join(' ')

  /** Those that this cluster's nodes have logged, since others may share /tmp. */
  async function expectParcelsGone() {
    const parcels = slurm().log.match(/\/tmp\/gpumine-parcel-\w+/g)
    expect(parcels).not.toBeNull()
    await until('the removal of the parcels', () => !parcels.some(existsSync))
  }

  afterEach(async () => {
    if (!slurm()) return
    await until('an empty queue', async () => (await slurm().jobs()).length === 0)
    await until(
      'the end of srun and its tasks',
      () =>
        !slurm()
          .processes()
          .some(({title}) => /gpumine-(worker|installer|janitor)|^srun/.test(title)),
    )
  })

  it('broadcasts the worker once, completes its job, and clears the cache when asked', async () => {
    const first = await run(...THREE_NODES)
    expect(first.workers.map(({host}) => host)).toEqual(['n1', 'n2', 'n3'])
    expect(copies(first)).toHaveLength(1)
    expect(await lastJob()).toMatch(/JobState=COMPLET/)
    expect(copies(await run(...THREE_NODES))).toEqual([])
    await expectParcelsGone()

    const {hosts} = await gpumineJson(['clean', ...THREE_NODES], {env: slurm().env})
    expect(hosts).toHaveLength(3)
    expect(readdirSync(slurm().env.XDG_CACHE_HOME)).toEqual([])
  })

  it('asks for a GPU a task, and installs through --work-dir with no broadcast', async () => {
    const workDir = join(slurm().folder, 'work $(dir)')
    const {status, stdout, stderr} = await gpumine(['doctor', '--slurm', 4, '--work-dir', workDir, '--json'], {
      env: slurm().env,
    })
    expect({status, stderr}).toMatchObject({status: 0, stderr: expect.not.stringContaining('Copied')})
    expect(new Set(JSON.parse(stdout).hosts.map(({host}) => host)).size).toBe(4)
    expect(await lastJob()).toMatch(/TresPerTask=gres.gpu.1/)
    expect(readdirSync(workDir, {recursive: true}).filter((name) => name.endsWith('dawn.node'))).toHaveLength(1)
  })

  it('uses the allocation of sbatch, and leaves it to the rest of the script', async () => {
    const report = join(slurm().folder, 'report.json')
    const after = join(slurm().folder, 'after')
    const script = `${commandLine('--slurm', 3, '--json')} >${report} && srun -n 1 touch ${after}`
    const id = await slurm().command('sbatch', '--parsable', '-N', '3', '-o', '/dev/null', '--wrap', script)
    await until('the end of the batch', async () => (await slurm().jobs()).length === 0)
    expect(JSON.parse(readFileSync(report, 'utf8')).workers).toHaveLength(3)
    expect(existsSync(after)).toBe(true)
    expect(await lastJob()).toContain(`JobId=${id} `)
  })

  it('runs inside a step that holds all of its allocation, or says at once that it is too small', async () => {
    const inStep = (...flags) =>
      slurm().command('srun', '-n', '1', 'sh', '-c', `${commandLine(...flags, '--json')} || true`)
    expect(JSON.parse(await inStep('--slurm', 1)).workers).toHaveLength(1)
    expect(JSON.parse(await inStep('--slurm', 5)).error).toMatchObject({
      code: 'slurm-refused',
      message: expect.stringMatching(/more processors/i),
    })
  })

  it("cancels its step, but not the user's allocation, when it is killed", async () => {
    await slurm().command('salloc', '--no-shell', '-N', '2')
    const [job] = await slurm().jobs()
    const [id] = job.split(' ')
    const checkpoint = join(slurm().folder, 'in-allocation')
    const {child} = startGpumine([...ENDLESS_JOB, '--slurm', 2, '--checkpoint', checkpoint], {
      env: {...slurm().env, SLURM_JOB_ID: id},
    })
    await until('the first save', () => existsSync(checkpoint))
    signalProcess(slurm().workerPids()[0], 'SIGSTOP')
    child.kill('SIGKILL')
    await until('the end of the step', async () => (await slurm().command('squeue', '-hs')) === '')
    expect(await slurm().jobs()).toEqual([`${id} RUNNING`])
    await slurm().command('scancel', id)
  })

  it('broadcasts Node to nodes that have none', async () => {
    const [tools, node] = [join(slurm().folder, 'tools'), join(slurm().folder, 'node')]
    mkdirSync(tools)
    for (const name of 'uname id mkdir chmod cat mv rm sha256sum'.split(' '))
      symlinkSync(findProgram(name), join(tools, name))
    copyFileSync(process.execPath, node)
    // The combiner runs from a copy of Node, which can no longer be started by the time that the tasks look for it.
    const prolog = join(slurm().folder, 'prolog')
    const exports = [`PATH=${tools}`, `HOME=${tools}`, `NVM_DIR=${tools}`].map((setting) => `echo export ${setting}\n`)
    writeFileSync(prolog, `#!/bin/sh\nchmod a-x ${node}\n${exports.join('')}`, {mode: 0o755})
    const flags = ['--slurm', '2', '--slurm-args', `-N 2 --task-prolog=${prolog}`, '--json']
    const report = JSON.parse(await slurm().command(node, repositoryPath('bin/run.js'), ...SMALL_JOB, ...flags))
    expect(copies(report)[0].message).toContain('Copied Node to 2 tasks')
    await expectParcelsGone()
  })

  it('does not take a task for lost that computes for longer than the timeout', async () => {
    const problem = join(slurm().folder, 'slow.js')
    writeFileSync(problem, SLOW_PROBLEM)
    const report = await gpumineJson([...OWN_PROBLEM, problem, '--slurm', 1, '--host-timeout', 2], {env: slurm().env})
    expect(report.lostHosts).toEqual([])
    expect(report.workerTimings[0].computeMs).toBeGreaterThan(2900)
  })

  it('says what Slurm refuses, and runs nothing in --slurm-args', async () => {
    const trace = join(slurm().folder, 'trace')
    const {status, error} = await run('--slurm', 1, '--slurm-args', `-p "$(touch ${trace})"`)
    expect({status, code: error.code}).toEqual({status: 2, code: 'slurm-refused'})
    expect(error.message).toMatch(/invalid partition/i)
    expect(existsSync(trace)).toBe(false)
  })

  it('shows the wait in the queue, and gives up after --queue-timeout', async () => {
    const {status, error, stderr} = await run('--slurm', 1, '--slurm-args', '--hold', '--queue-timeout', '2')
    expect({status, code: error.code}).toEqual({status: 75, code: 'queue-timeout'})
    expect(stderr).toMatch(/Waiting in Slurm's queue for 1 task, as job \d+/)
  })

  it.each(['SIGKILL', 'SIGINT'])('leaves no job in the queue after %s', async (signal) => {
    const {child, ended} = start(...SMALL_JOB, '--slurm', 1, '--slurm-args', '--hold')
    await until('a waiting job', async () => (await slurm().jobs()).length > 0)
    child.kill(signal)
    expect((await ended).status).toBe(signal === 'SIGINT' ? 130 : null)
  })

  it.each(['SIGKILL', 'SIGTERM'])('leaves no job behind after %s, even with a frozen task', async (signal) => {
    const checkpoint = join(slurm().folder, signal)
    const {child, ended} = start(...ENDLESS_JOB, ...THREE_NODES, '--checkpoint', checkpoint)
    await until('the first save', () => existsSync(checkpoint))
    expect(signalProcess(slurm().workerPids('n2')[0], 'SIGSTOP')).toBe(true)
    child.kill(signal)
    expect((await ended).status).toBe(signal === 'SIGTERM' ? 143 : null)
  })

  it('turns away clients without the key, which cannot stall the run', async () => {
    const port = await freePort()
    const {output, ended} = start(...SMALL_JOB, '--slurm', 2, '--slurm-args', '--hold', '--listen', `127.0.0.1:${port}`)
    const [, id] = await until('a waiting job', () => /as job (\d+)/.exec(output.stderr))
    const idlers = Array.from({length: 20}, () =>
      connect(port, '127.0.0.1')
        .on('error', () => {})
        .resume(),
    )
    await once(connect(port, '127.0.0.1').end('GET / HTTP/1.0\r\n\r\n').resume(), 'close')
    const keyless = dial({host: '127.0.0.1', port, key: '00'.repeat(32), task: 0})
    await expect(once(keyless, 'secureConnect')).rejects.toThrow(/alert/)
    await slurm().command('scontrol', 'release', id)
    expect(await ended).toMatchObject({status: 0, stdout: 'HELLO WORLD\n'})
    await until('the idle connections to be closed', () => idlers.every(({closed}) => closed))
  })

  it('keeps the key out of command lines, environments and logs', async () => {
    // This srun notes what passes through its stdin, which is the key's only way.
    const tap = join(slurm().folder, 'tap')
    const script = `#!/bin/bash\nexec ${await slurm().command('which', 'srun')} "$@" < <(tee ${tap})\n`
    await slurm().command('sh', '-c', 'mkdir bin && printf %s "$0" >bin/srun && chmod +x bin/srun', script)
    const env = {...slurm().env, PATH: `${slurm().folder}/bin:${process.env.PATH}`, GPUMINE_VERBOSE: '1'}
    const {child, ended} = startGpumine([...ENDLESS_JOB, ...THREE_NODES], {env})
    await until('three workers', () => slurm().workerPids().length === 3)
    const [, key] = await until('the key', () => /"key":"(\w{64})"/.exec(readFileSync(tap, 'utf8')))
    const visible = slurm()
      .processes()
      .map(({pid, title}) => title + readFileSync(`/proc/${pid}/environ`))
    child.kill()
    const {stdout, stderr} = await ended
    for (const text of [...visible, stdout, stderr, slurm().log, await lastJob()]) expect(text).not.toContain(key)
    rmSync(tap)
  })
})
