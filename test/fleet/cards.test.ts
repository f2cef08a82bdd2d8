import {chmodSync, readdirSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {repositoryPath, scratchFolder} from '../support/cli.ts'
import {useFakeCards} from '../support/fake-cards.ts'
import {processesWith, until} from '../support/processes.ts'
import {useSlurm} from '../support/slurm.ts'
import {useSshHosts} from '../support/ssh-hosts.ts'
import {HEADER, tableLines} from './jobs.ts'

const scratch = scratchFolder()
const lines = tableLines(6007)
const table = scratch.write('table.csv', HEADER + lines.join(''))
const FIT = ['-k', 5, '--columns', 'x,y', '--missing', 'drop', '--init', 'random', '--tol', 0, '--max-iter', 20]
const KMEANS = ['kmeans', table, ...FIT]
const uuidOf = (card: number) => `GPU-${'xxxx-xx-xx-xx-xxxxxx'.replaceAll('x', `a${card}`)}`
const codesOf = ({warnings}) => warnings.map(({code}) => code).filter((code) => /^(gpu|device|host)-/.test(code))
const cardsOf = ({workers}) => workers.map(({card}) => card)
const answerOf = ({status, centroids, inertia, sizes}) => ({status, centroids, inertia, sizes})

/** A PATH with an nvidia-smi that reports this many MiB free of 1,000 on each card. */
function withFreeMemory(...freeByCard: number[]) {
  const rows = freeByCard.map((free, card) => `echo '${card}, ${uuidOf(card)}, 1000, ${free}'\n`)
  chmodSync(scratch.write('nvidia-smi', `#!/bin/sh\n${rows.join('')}`), 0o755)
  return {PATH: `${scratch.folder}:${process.env.PATH}`}
}

describe('a host with three cards', () => {
  const cards = useFakeCards(3)
  const doctor = async (flags = [], env = {}) => {
    const {hosts, ...result} = await cards().gpumine(['doctor', ...flags], env)
    return {...result, ...hosts[0]}
  }
  let single: Promise<object>
  const onOneCard = () =>
    (single ??= cards()
      .gpumine([...KMEANS, '--require-gpu'])
      .then(answerOf))

  async function expectEveryCard(flags: unknown[], env = {}) {
    const expected = await onOneCard()
    const report = await cards().gpumine([...KMEANS, ...flags], env)
    expect(answerOf(report), report.stderr).toEqual(expected)
    expect(report).toMatchObject({opened: [0, 1, 2], reproducible: true})
    expect(codesOf(report)).toEqual([])
    expect(cardsOf(report)).toEqual([0, 1, 2])
    expect(report.workers.every(({rows}) => rows > 0)).toBe(true)
    return report
  }

  it('gives the bytes of one card with --gpus all, and leaves nothing in the home or the temporary folder', async () => {
    const [HOME, TMPDIR] = [scratch.path('home'), scratch.path('tmp')]
    await cards().command(['mkdir', HOME, TMPDIR])
    await expectEveryCard(['--gpus', 'all'], {HOME, TMPDIR, XDG_CACHE_HOME: scratch.path('cache')})
    await until('the end of the workers', () => processesWith('TMPDIR', TMPDIR).length === 0)
    expect([...readdirSync(HOME), ...readdirSync(TMPDIR)]).toEqual([])
  })

  it('changes no byte when one card is lost in mid-run', async () => {
    const expected = await onOneCard()
    const report = await cards().gpumine([...KMEANS, '--gpus', 3], cards().once(/worker/, 'FAKE_LOSE_AFTER', 28))
    expect(answerOf(report)).toEqual(expected)
    expect(report).toMatchObject({opened: [0, 1, 2], lostHosts: [expect.stringMatching(/^local \(card \d\)$/)]})
    expect(report.timings.recoverMs).toBeGreaterThan(0)
  })

  it('goes on with the other cards where one is full', async () => {
    const expected = await onOneCard()
    const report = await cards().gpumine([...KMEANS, '--gpus', 2], cards().once(/worker/, 'FAKE_REFUSE_DEVICE', 1))
    expect(answerOf(report)).toEqual(expected)
    expect(report).toMatchObject({reproducible: true, workers: [{backend: 'webgpu'}], lostHosts: {length: 1}})
  })

  it('opens only the card that CUDA_VISIBLE_DEVICES names, or none', async () => {
    const named = await cards().gpumine([...KMEANS, '--require-gpu'], {CUDA_VISIBLE_DEVICES: '2'})
    expect(named).toMatchObject({opened: [2], workers: [{card: 2}]})
    const none = await doctor([], {CUDA_VISIBLE_DEVICES: ''})
    expect(none).toMatchObject({
      opened: [],
      backend: 'cpu',
      warnings: [{message: expect.stringContaining(`CUDA_VISIBLE_DEVICES is ""`)}],
    })
    const tooMany = await cards().gpumine([...KMEANS, '--gpus', 3], {CUDA_VISIBLE_DEVICES: '2,0'})
    expect(tooMany).toMatchObject({status: 2, opened: [], error: {code: 'gpu-missing'}})
    expect(tooMany.error.message).toContain('only 2 can be had')
  })

  it('takes the least used cards, and doctor lists each with its free memory', async () => {
    const env = withFreeMemory(10, 900, 500)
    expect(await doctor(['--gpus', 2], env)).toMatchObject({opened: [1, 2], chosenCards: [1, 2]})
    const health = await doctor([], {...env, CUDA_VISIBLE_DEVICES: `0,${uuidOf(2)}`})
    expect(health).toMatchObject({
      opened: [2],
      cards: [10, 900, 500].map((free, index) => ({index, freeMemoryBytes: free * 2 ** 20, isAllowed: index !== 1})),
    })
  })

  it("notices a driver that ignores the mask, and then takes no card that may be someone else's", async () => {
    const env = {FAKE_IGNORE_PROFILE: '1', CUDA_VISIBLE_DEVICES: '1'}
    const auto = await doctor([], env)
    expect(auto).toMatchObject({status: 0, opened: [], backend: 'cpu', warnings: [{code: 'gpu-unknown'}]})
    expect(auto.warnings[0].message).toContain('ConstrainDevices')
    expect(await doctor(['--require-gpu'], env)).toMatchObject({status: 1, opened: [], error: {code: 'gpu-unknown'}})
    const unlimited = await doctor([], {FAKE_IGNORE_PROFILE: '1'})
    expect(unlimited).toMatchObject({backend: 'webgpu', chosenCards: [], warnings: [{code: 'gpu-shared'}]})
  })

  it('tries each card and then the CPU where none gives a device, or gives 75 under --require-gpu', async () => {
    const env = {FAKE_REFUSE_DEVICE: '1'}
    const auto = await cards().gpumine([...KMEANS, '--gpus', 1], env)
    expect(auto).toMatchObject({status: 0, opened: [0, 1, 2], workers: [{backend: 'cpu', card: null}]})
    expect(auto.warnings).toContainEqual({
      code: 'gpu-busy',
      message: expect.stringMatching(/gave no device.*vkCreateDevice/),
    })
    const required = await cards().gpumine([...KMEANS, '--require-gpu'], env)
    expect(required).toMatchObject({
      status: 75,
      error: {code: 'gpu-busy', message: expect.stringContaining('vkCreateDevice')},
    })
    expect(required.stderr).not.toMatch(/^\s+at /m)
  })

  describe('over SSH', () => {
    const ssh = useSshHosts(0)
    const addHost = () => ssh().add({shell: `${cards().wrapper.join(' ')} /bin/sh`, env: cards().env})
    let host

    it('opens each card once behind one login', async () => {
      host = await addHost()
      const {workers} = await expectEveryCard(['--hosts', ssh().hostsFile([host.name]), '--gpus', 'all'])
      expect(workers.map((worker) => worker.host)).toEqual(Array(3).fill(host.name))
      expect(host.log().match(/Accepted/g)).toHaveLength(1)
      await until('the end of the workers', () => host.processes().length === 0)
    })

    it("shares the host's own files among the cards that the hosts file lists, also when one is lost", async () => {
      host ??= await addHost()
      const expected = await onOneCard()
      const entry = {host: host.name, gpus: [uuidOf(2), 0], env: cards().once(/worker\.js/, 'FAKE_LOSE_AFTER', 28)}
      const report = await cards().gpumine([...KMEANS, '--hosts', ssh().hostsFile([entry]), '--data', 'hosts'])
      expect(answerOf(report), report.stderr).toEqual(expected)
      expect([...new Set(report.opened)]).toEqual([0, 2])
      expect(codesOf(report)).toEqual(['device-reopened'])
      expect(report.workers.every(({rows}) => rows > 0)).toBe(true)
    })
  })

  describe('under Slurm', () => {
    const slurm = useSlurm(() => ({
      wrapper: cards()?.wrapper,
      gpuFiles: cards() && [0, 1, 2].map((card) => `/dev/nvidia${card}`),
    }))
    const tasks = async (count: number, args: string, ...flags) => {
      const report = await cards().gpumine(
        ['doctor', '--slurm', count, '--slurm-args', `-w n1 ${args}`, ...flags],
        slurm().env,
      )
      return {...report, chosen: report.hosts.map(({chosenCards}) => chosenCards)}
    }

    it('opens each card of a task once', async () => {
      await expectEveryCard(['--slurm', 1, '--slurm-args', '--gres=gpu:3', '--gpus', 'all'], slurm().env)
    })

    it("gives each task its own card, and never opens another job's", async () => {
      await slurm().command('salloc', '--no-shell', '-w', 'n1', '--gres=gpu:1')
      expect(await tasks(1, '', '--gpus', 2)).toMatchObject({opened: [1, 2], chosen: [[1, 2]]})
      expect(await tasks(2, '--gres=gpu:2 --overcommit')).toMatchObject({opened: [1, 2], chosen: [[1], [2]]})
      const command = [process.execPath, repositoryPath('bin/run.js'), 'doctor', '--json']
      const {stdout, opened} = await cards().command(['srun', '-w', 'n1', ...command], slurm().env)
      expect({opened, ...JSON.parse(stdout).hosts[0]}).toMatchObject({opened: [], warnings: [{code: 'gpu-unknown'}]})
    })
  })
})
