import {execFileSync, spawnSync} from 'node:child_process'
import {mkdirSync, readFileSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {describe, expect, it, onTestFinished} from 'vitest'
import {cardAllowance} from '../../src/backends/cards/allowance.ts'
import {isOnCard} from '../../src/backends/cards/mask.ts'
import {placeOnNode} from '../../src/core/slurm-task.ts'
import {findAdapter} from '../../src/backends/webgpu/adapter.ts'
import {loadDawn} from '../../src/backends/webgpu/dawn.ts'
import {Gpu} from '../../src/backends/webgpu/gpu.ts'
import {gpumineJson, repositoryPath, scratchFolder} from '../support/cli.ts'
import {needs, needsBackend} from '../support/needs.ts'

const scratch = scratchFolder()

describe('the cards that are allowed', () => {
  // Minor numbers need not follow the buses.
  const cards = [2, 3, 0, 1].map((minor, index) => ({index, minor, uuid: `GPU-${'abcd'[index]}0${index % 2}`}))
  const inJob = (list: string, count: number, more = {}) => ({
    SLURMD_NODENAME: 'n1',
    SLURM_STEP_GPUS: list,
    SLURM_GPUS_ON_NODE: String(count),
    CUDA_VISIBLE_DEVICES: list,
    ...more,
  })
  const secondOfTwo = {SLURM_STEP_TASKS_PER_NODE: '1(x2),2', SLURM_NODEID: '2', SLURM_LOCALID: '1'}

  it.each([
    ['nothing is said', {}, [0, 1, 2, 3], true],
    ['indices', {CUDA_VISIBLE_DEVICES: '3, 1'}, [3, 1], false],
    ['the start of a UUID', {CUDA_VISIBLE_DEVICES: 'GPU-c'}, [2], false],
    ['a list that goes wrong', {CUDA_VISIBLE_DEVICES: '1,-1,2'}, [1], false],
    ['a slice of a card, which Vulkan cannot use', {CUDA_VISIBLE_DEVICES: 'MIG-a00'}, [], false],
    ['sbatch', {SLURMD_NODENAME: 'n1', SLURM_JOB_GPUS: '2', SLURM_GPUS_ON_NODE: '1'}, [2], false],
    ['a job that names more than it holds', inJob('2', 1, {CUDA_VISIBLE_DEVICES: '0,1,2,3'}), [2], false],
    ['a job with no GPU', {SLURMD_NODENAME: 'n1'}, [], false],
    ['a cluster that manages none', {SLURMD_NODENAME: 'n1', CUDA_VISIBLE_DEVICES: '1'}, [1], false],
    ['--gres among two tasks', inJob('0,1,2,3', 4, secondOfTwo), [1, 3], true],
    ['--gpus-per-task=2', inJob('2,3', 4, secondOfTwo), [2, 3], true],
  ])('with %s', (_, env, indices, mayTakeAny) => {
    const allowance = cardAllowance(undefined, env, cards)
    expect(allowance.allowed.map(({index}) => index)).toEqual(indices)
    expect(allowance.mayTakeAny).toBe(mayTakeAny)
  })

  it('are counted anew where control groups hide the rest', () => {
    const own = [{index: 0, minor: 3}]
    expect(cardAllowance(undefined, inJob('3', 1, {CUDA_VISIBLE_DEVICES: '0'}), own).allowed).toEqual(own)
  })

  it('are shared, knowingly, by more tasks than there are cards', () => {
    expect(cardAllowance(undefined, inJob('2', 1, secondOfTwo), cards)).toMatchObject({
      allowed: [cards[2]],
      isShared: true,
    })
    expect(placeOnNode({})).toEqual({taskIndex: 0, taskCount: 1})
  })

  it('bound what a hosts file may name', () => {
    expect(() => cardAllowance([0], {CUDA_VISIBLE_DEVICES: '1'}, cards)).toThrow('CUDA_VISIBLE_DEVICES is "1"')
    expect(() => cardAllowance([4], {}, cards)).toThrow('none such')
  })

  it("are told from the one that opened by the process's mappings", () => {
    const maps = (name: string) => `7f00-7f01 rw-s 00000000 00:05 451      /dev/${name}\n`
    expect(isOnCard(cards[0], maps('nvidiactl') + maps('nvidia2'))).toBe(true)
    expect(isOnCard(cards[0], maps('nvidiactl') + maps('nvidia0'))).toBe(false)
  })
})

describe('a lack of memory', () => {
  needsBackend('webgpu')

  it("is known by its class, in Metal's words too", async () => {
    const gpu = await Gpu.open(await findAdapter())
    onTestFinished(() => gpu.close())
    const error = Object.create(loadDawn().globals.GPUOutOfMemoryError.prototype, {
      message: {value: 'Buffer allocation failed'},
    })
    gpu.device.popErrorScope = async () => error
    await expect(gpu.check()).rejects.toMatchObject({code: 'out-of-memory'})
  })
})

describe('with the libstdc++ of RHEL 9', () => {
  const maps = process.platform === 'linux' ? readFileSync('/proc/self/maps', 'utf8') : ''
  const [library] = /\/\S+\/libstdc\+\+\.so\S*/.exec(maps) ?? []
  needs(library, 'a Node that uses the shared libstdc++')

  it('doctor names libstdc++ 12 and a cure that needs no root', async () => {
    // The loader compares the names of versions, so this copy is one that stops before 3.4.30.
    const older = readFileSync(library, 'latin1').replaceAll('GLIBCXX_3.4.30', 'GLIBCXX_0.0.00')
    scratch.write('libstdc++.so.6', Buffer.from(older, 'latin1'))
    const {hosts} = await gpumineJson(['doctor'], {env: {LD_LIBRARY_PATH: scratch.folder}})
    const {reason, cure} = hosts[0].backends.find(({backend}) => backend === 'webgpu')
    expect(reason).toContain('libstdc++ 12')
    expect(cure).toMatch(/Without root.*LD_LIBRARY_PATH/)
    expect(reason + cure).not.toContain('glibc')
  })
})

describe("Slurm's --mem under cgroup v2", () => {
  needs(spawnSync('unshare', ['--mount', 'true']).status === 0, 'the right to mount in a private namespace')

  it("is the least limit up the tree, shared among the node's tasks", () => {
    const tree = scratch.path('cgroup')
    const limits = {slurm: 'max', job_7: 600e6, step_0: 900e6, user: 'max', task_1: 'max'}
    let group = '/'
    for (const [name, limit] of Object.entries(limits)) {
      group = join(group, name)
      mkdirSync(join(tree, group), {recursive: true})
      writeFileSync(join(tree, group, 'memory.max'), `${limit}\n`)
    }
    const script = 'mount --bind "$0" /sys/fs/cgroup && exec "$@"'
    const probe = scratch.write(
      'probe.mjs',
      // doctor's worker is another process, which sees the stand-in once it has mounted it for itself.
      `import {execFileSync} from 'node:child_process'
      execFileSync('mount', ['--bind', ${JSON.stringify(scratch.write('own', `0::${group}\n`))}, \`/proc/\${process.pid}/cgroup\`])`,
    )
    const doctor = [process.execPath, repositoryPath('bin/run.js'), 'doctor', '--backend', 'cpu', '--json']
    const env = {...process.env, NODE_OPTIONS: `--import=${probe}`, SLURM_STEP_TASKS_PER_NODE: '3', SLURM_NODEID: '0'}
    const stdout = execFileSync('unshare', ['--mount', 'sh', '-c', script, tree, ...doctor], {env, encoding: 'utf8'})
    expect(JSON.parse(stdout).hosts[0]).toMatchObject({memoryBytes: 200e6, freeMemoryBytes: 200e6})
  })
})
