import countKeysSource from '../../../shaders/quantiles/count-keys.wgsl'
import keysSource from '../../../shaders/quantiles/keys.wgsl'
import gridSource from '../../../shaders/shared/grid.wgsl'
import rowsSource from '../../../shaders/shared/rows.wgsl'
import type {GpuChunk} from '../../backends/webgpu/chunk.ts'
import {type Kernel, passKernel, warmUpKernel} from '../../core/backend.ts'
import {
  BUCKET_WORDS,
  COUNT_KEYS,
  type HistogramParameters,
  type HistogramPartial,
  packRanges,
  QUANTILES_WARM_UP,
  unpackBuckets,
} from './histogram.ts'

const STRIPE_ROWS = 16_384
const SOURCES = [gridSource, rowsSource, keysSource, countKeysSource]

const countingPipeline = ({gpu, quadCount}: GpuChunk): Promise<GPUComputePipeline> =>
  gpu.specialized('quantiles/count-keys', {QUADS: quadCount, STRIPE_ROWS}, ...SOURCES)

async function countKeys(chunk: GpuChunk, parameters: HistogramParameters): Promise<HistogramPartial> {
  const {gpu, rowCount} = chunk
  const {columns, ranges} = packRanges(parameters)
  const pipeline = await countingPipeline(chunk)
  const columnCount = parameters.columns.length
  const bytes = 4 * BUCKET_WORDS * parameters.bucketCount
  const buffer = chunk.buffer('buckets', bytes)
  const [params, ...tables] = [Uint32Array.of(rowCount, columnCount), columns, ranges].map((words) =>
    chunk.buffer('ranges', words),
  )
  const [words] = await chunk
    .commands()
    .dispatch(
      gpu.bind(pipeline, [params, chunk.rows, ...tables, buffer]),
      Math.ceil(rowCount / STRIPE_ROWS) * columnCount,
    )
    .finish({buffer, bytes})
  return unpackBuckets(new Uint32Array(words))
}

export const kernels: Kernel<GpuChunk>[] = [
  warmUpKernel(QUANTILES_WARM_UP, (chunk: GpuChunk) => void countingPipeline(chunk)),
  passKernel(COUNT_KEYS, countKeys),
]
