// A yardstick for sharing rows among unlike workers: a k-means pass of one fixed shape.
import {stepPass} from '../algorithms/kmeans/kernels.ts'
import {createSpace} from '../algorithms/kmeans/space.ts'
import type {Backend} from '../core/backend.ts'
import {hashKeys} from '../core/random.ts'

const WIDTH = 32
const CLUSTER_COUNT = 23
const BLOCK_ROW_COUNT = 2 ** 13
/** A GPU needs many rows before its speed shows through its latency. A slow worker stops after the first size. */
const BLOCK_COUNTS = {gpu: [32, 256], cpu: [2, 32]}
const LONG_ENOUGH_MS = 8
const PASS_COUNT = 4

const uniform = (count: number, seed: number): Float32Array =>
  Float32Array.from({length: count}, (_, index) => hashKeys(seed, index) / 2 ** 32)

async function fastestPassMs(backend: Backend, cells: Float32Array, blockCount: number): Promise<number> {
  const space = createSpace({
    slots: Uint32Array.from({length: WIDTH}, (_, slot) => slot),
    factors: new Float32Array(WIDTH).fill(1),
    sumScales: new Float32Array(WIDTH).fill(2 ** 46),
    weightSlot: -1,
    weightFactor: 1,
  })
  const shard = backend.openShard({width: WIDTH, expectedRowCount: blockCount * BLOCK_ROW_COUNT})
  try {
    for (let id = 0; id < blockCount; id++) {
      await shard.load({id, rowCount: BLOCK_ROW_COUNT, cells: cells.slice(), dictionaries: Array(WIDTH).fill(null)})
    }
    let fastestMs = Infinity
    for (let pass = 1; pass <= PASS_COUNT; pass++) {
      // Other centroids each time, so that nothing cached can spare the work.
      const parameters = {space, centroids: uniform(CLUSTER_COUNT * WIDTH, pass)}
      const startedMs = performance.now()
      await shard.pass(stepPass.name, parameters)
      fastestMs = Math.min(fastestMs, performance.now() - startedMs)
    }
    return fastestMs
  } finally {
    await shard.close()
  }
}

/** In rows a millisecond. */
export async function measureSpeed(backend: Backend): Promise<number> {
  const cells = uniform(BLOCK_ROW_COUNT * WIDTH, 0)
  let speed = 0
  for (const blockCount of BLOCK_COUNTS[backend.info.isGpu ? 'gpu' : 'cpu']) {
    const passMs = await fastestPassMs(backend, cells, blockCount)
    speed = Math.max(speed, (blockCount * BLOCK_ROW_COUNT) / passMs)
    if (passMs >= LONG_ENOUGH_MS) break
  }
  return speed
}
