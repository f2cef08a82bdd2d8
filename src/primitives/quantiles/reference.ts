// What the kernels must give, in plain TypeScript.
import type {BlockRows} from '../../core/table.ts'
import type {HistogramParameters, HistogramPartial} from './histogram.ts'
import {keyOf} from './keys.ts'

export function countKeys(
  {cells, dictionaries}: Omit<BlockRows, 'id'>,
  {columns, bucketCount}: HistogramParameters,
): HistogramPartial {
  const counts = new Float64Array(bucketCount)
  const lows = new Uint32Array(bucketCount).fill(0xffffffff)
  const highs = new Uint32Array(bucketCount)
  for (let row = 0; row < cells.length; row += dictionaries.length) {
    for (const {slot, ranges} of columns) {
      const key = keyOf(cells[row + slot])
      const range = ranges.find(({low, high}) => low <= key && key <= high)
      if (!range || Number.isNaN(cells[row + slot])) continue
      const bucket = range.firstBucket + ((key - range.low) >>> range.shift)
      counts[bucket]++
      lows[bucket] = Math.min(lows[bucket], key)
      highs[bucket] = Math.max(highs[bucket], key)
    }
  }
  return {counts, lows, highs}
}
