import {mkdirSync, readdirSync, readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {applyChanges} from '../../../src/algorithms/kmeans/changes.ts'
import {type KMeansPartial, stepPass} from '../../../src/algorithms/kmeans/kernels.ts'
import {broadcast} from '../../../src/core/broadcast.ts'
import {kmeans} from '../../../src/index.ts'
import {createTotals, totalAsNumber} from '../../../src/primitives/fixed-point.ts'
import {type Nearest, nearestMap} from '../../../src/primitives/nearest/passes.ts'
import {gpumine, scratchFolder} from '../../support/cli.ts'
import {needsBackend, needsSharedData} from '../../support/needs.ts'
import {openBackend} from '../../support/workers.ts'
import {hasGpu, KDD_COLUMNS, KDD_PATH, runsLongTests, spaceOf, upTo} from './support.ts'

const scratch = scratchFolder()

describe.each(['cpu', 'webgpu'] as const)('rows that do not fit, on %s', (backend) => {
  needsSharedData()
  needsBackend(backend)

  it('change no byte of the model or the assignments, and leave no file', async () => {
    const temporary = scratch.path(`tmp-${backend}`)
    mkdirSync(temporary)
    const size = hasGpu && backend === 'webgpu' ? ['-k', 23] : ['-k', 4, '--max-iter', 3, '--skip', 380_000]
    async function bytesOf(flags: string[], hostBytes = '') {
      const [model, rows] = [scratch.path('model.json'), scratch.path('rows.csv')]
      const job = ['kmeans', KDD_PATH, '--columns', KDD_COLUMNS, '--standardize', '--backend', backend, ...size]
      const env = {TMPDIR: temporary, GPUMINE_HOST_MEMORY: hostBytes}
      const {status, stderr} = await gpumine([...job, ...flags, '--model', model, '--assignments', rows], {env})
      expect(status, stderr).toBe(0)
      return readFileSync(model, 'utf8') + readFileSync(rows, 'utf8')
    }
    const resident = await bytesOf([])
    if (backend === 'webgpu') expect((await bytesOf(['--gpu-memory', '7MB'])) === resident, 'streamed').toBe(true)
    expect((await bytesOf(['--gpu-memory', '7MB'], '4000000')) === resident, 'spilled').toBe(true)
    expect(readdirSync(temporary)).toEqual([])
  })

  it('are refused with the cure where they cannot be spilled', async () => {
    const env = {TMPDIR: scratch.path('absent'), GPUMINE_HOST_MEMORY: '1000000'}
    const {status, stderr} = await gpumine(['kmeans', KDD_PATH, '--backend', backend, '--gpu-memory', '7MB'], {env})
    expect([status, stderr]).toEqual([1, expect.stringMatching(/do not fit in memory[^]*TMPDIR/)])
  })
})

describe.each(['cpu', 'webgpu'] as const)('very many rows on %s', (backend) => {
  needsBackend(backend)

  it.runIf(backend === 'cpu' || runsLongTests)('sum to an inertia that an f32 total would not reach', async () => {
    const values = new Float32Array(20e6).map((_, row) => (row % 2) * 2 - 1)
    const {report} = await kmeans({values, columnCount: 1}, {backend, init: [[0]]})
    expect(report).toMatchObject({inertia: 20e6, sizes: [20e6]})
  })

  // On the GPU, more than 2^32 values in many bindings of over 65,535 workgroups each. On the CPU, more than 4 GiB.
  it.runIf(backend === 'cpu' ? runsLongTests : hasGpu)('are assigned rightly to the last', async () => {
    const [width, rowCount, blockCount] = [16, 2 ** 20, backend === 'cpu' ? 66 : 257]
    const opened = await openBackend({backend, threads: 2})
    const shard = opened.openShard({width, expectedRowCount: rowCount * blockCount})
    for (const id of upTo(blockCount)) {
      const cells = new Float32Array(width * rowCount).fill(0.25)
      if (id === blockCount - 1) cells.fill(1, -width)
      await shard.load({id, rowCount, cells, dictionaries: upTo(width).map(() => null)})
    }
    const parameters = {space: spaceOf(upTo(width)), centroids: broadcast(new Float32Array(2 * width).fill(1, width))}
    const {kept} = (await shard.pass(stepPass.name, parameters)) as KMeansPartial
    const totals = createTotals(2 * (width + 1))
    applyChanges(totals, kept, (cluster) => cluster)
    const {indices: clusters} = (await shard.map(
      nearestMap.name,
      {...parameters, anchors: parameters.centroids},
      blockCount - 1,
    )) as Nearest
    await shard.close()
    await opened.close()
    expect([...clusters.subarray(-2)]).toEqual([0, 1])
    expect([width, 2 * width + 1].map((at) => totalAsNumber(totals, at))).toEqual([rowCount * blockCount - 1, 1])
    expect(totalAsNumber(totals, width - 1)).toBe((rowCount * blockCount - 1) * 2 ** 44)
  })
})
