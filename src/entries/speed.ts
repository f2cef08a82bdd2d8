// A yardstick for sharing rows among unlike workers: a search for nearest anchors, of one fixed shape.
import type {Backend} from '../core/backend.ts'
import {broadcast} from '../core/broadcast.ts'
import {hashKeys} from '../core/random.ts'
import {searchPass} from '../primitives/nearest/passes.ts'
import {plainSpace} from '../primitives/nearest/space.ts'

const WIDTH = 32
const ANCHOR_COUNT = 23
const BLOCK_ROW_COUNT = 2 ** 13
/** A GPU needs many rows before its speed shows through its latency. A slow worker stops after the first size. */
const BLOCK_COUNTS = {gpu: [32, 256], cpu: [2, 32]}
const LONG_ENOUGH_MS = 8
const PASS_COUNT = 4

const uniform = (count: number, seed: number): Float32Array =>
  Float32Array.from({length: count}, (_, index) => hashKeys(seed, index) / 2 ** 32)

async function fastestPassMs(backend: Backend, cells: Float32Array, blockCount: number): Promise<number> {
  const space = plainSpace(new Float32Array(WIDTH).fill(1))
  const shard = backend.openShard({width: WIDTH, expectedRowCount: blockCount * BLOCK_ROW_COUNT})
  try {
    for (let id = 0; id < blockCount; id++) {
      await shard.load({id, rowCount: BLOCK_ROW_COUNT, cells: cells.slice(), dictionaries: Array(WIDTH).fill(null)})
    }
    let fastestMs = Infinity
    for (let pass = 1; pass <= PASS_COUNT; pass++) {
      // Other anchors each time, so that nothing cached can spare the work.
      const parameters = {space, anchors: broadcast(uniform(ANCHOR_COUNT * WIDTH, pass))}
      const startedMs = performance.now()
      await shard.pass(searchPass.name, parameters)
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
