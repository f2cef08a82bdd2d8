import type {CpuChunk} from '../../backends/cpu/chunk.ts'
import {type Kernel, passKernel} from '../../core/backend.ts'
import {
  BUCKET_WORDS,
  COUNT_KEYS,
  type HistogramParameters,
  type HistogramPartial,
  packRanges,
  unpackBuckets,
} from './histogram.ts'

/** The room that `searchColumn` in assembly/quantiles/keys.ts needs. */
export const SEARCH_BYTES = 8 * 128

function countKeys(chunk: CpuChunk, parameters: HistogramParameters): HistogramPartial {
  const packed = packRanges(parameters)
  const [columns, ranges] = [chunk.copyIn(packed.columns), chunk.copyIn(packed.ranges)]
  const wordCount = BUCKET_WORDS * parameters.bucketCount
  const buckets = chunk.allocate(4 * wordCount)
  const found = chunk.allocate(SEARCH_BYTES)
  chunk
    .wasm<{countKeys(...numbers: number[]): void}>('quantiles')
    .countKeys(chunk.rows, chunk.rowCount, chunk.width, columns, parameters.columns.length, ranges, buckets, found)
  return unpackBuckets(chunk.view(Uint32Array, buckets, wordCount))
}

export const kernels: Kernel<CpuChunk>[] = [passKernel(COUNT_KEYS, countKeys)]
