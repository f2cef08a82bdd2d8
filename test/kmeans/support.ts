import {createSpace} from '../../src/algorithms/kmeans/space.ts'
import type {Rows} from '../conformance/backends.ts'

export const storedRows = ({cells, rowCount, dictionaries: {length}}: Rows) =>
  Array.from({length: rowCount}, (_, row) => cells.subarray(row * length, (row + 1) * length))

/** For cells within ±`reach`. */
export function spaceOf(slots: number[], {reach = 1, weightSlot = -1, factor = 1 / reach} = {}) {
  return createSpace({
    slots: Uint32Array.from(slots),
    factors: new Float32Array(slots.length).fill(factor),
    sumScales: new Float32Array(slots.length).fill(2 ** 46 / reach),
    weightSlot,
    weightFactor: 1,
  })
}

export const upTo = (count: number) => Array.from({length: count}, (_, index) => index)

export const joined = (arrays: ArrayLike<number>[]) => arrays.flatMap((array) => Array.from(array))

/** Runs with one kernel in use wherever it can run. */
export async function withKernel<Result>(name: string, run: () => Promise<Result>) {
  process.env.GPUMINE_KMEANS_KERNEL = name
  try {
    return await run()
  } finally {
    delete process.env.GPUMINE_KMEANS_KERNEL
  }
}
