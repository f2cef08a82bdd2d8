import {existsSync} from 'node:fs'
import {createSpace} from '../../../src/primitives/nearest/space.ts'
import type {Rows} from '../../support/backends.ts'
import {sharedPath} from '../../support/needs.ts'

export {KDD_COLUMNS} from '../../../bench/data.ts'
export {withKernel} from '../../../bench/kmeans/loaded.ts'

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

export const hasGpu = existsSync('/dev/nvidiactl')

/** Minutes of work on two cores, so they run where there is a GPU, or with GPUMINE_TEST_LONG=1. */
export const runsLongTests = hasGpu || Boolean(process.env.GPUMINE_TEST_LONG)

export const column = (values: number[]) => ({values: Float64Array.from(values), columnCount: 1})

export const KDD_PATH = sharedPath('data/kdd99/kddcup.data_10_percent.gz')
