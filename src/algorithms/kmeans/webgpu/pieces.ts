import {Commands} from '../../../backends/webgpu/commands.ts'
import {type Gpu, USAGE} from '../../../backends/webgpu/gpu.ts'
import {paced} from '../../../backends/webgpu/pacing.ts'

/** Several reads of this size overlap, and pin little host memory. */
const PIECE_BYTES = 2 ** 23
const PIECES_AT_ONCE = 3

/** Bytes `start` to `end` of a buffer, to the same place in `target`. */
export async function readInPieces(
  gpu: Gpu,
  buffer: GPUBuffer,
  target: Uint32Array,
  start: number,
  end: number,
): Promise<void> {
  let next = start
  const readPieces = async (): Promise<void> => {
    while (next < end) {
      const [offset, bytes] = [next, Math.min(PIECE_BYTES, end - next)]
      next += bytes
      await gpu.withReadback(bytes, async (readback) => {
        const copying = new Commands(gpu).copy({buffer, offset, bytes}, readback).finish()
        await paced(Promise.all([copying, gpu.map(readback, USAGE.mapRead, bytes)]))
        target.set(new Uint32Array(readback.getMappedRange(0, bytes)), offset / 4)
        readback.unmap()
      })
    }
  }
  await Promise.all(Array.from({length: PIECES_AT_ONCE}, readPieces))
}
