import binsSource from '../../../../shaders/bayes/bins.wgsl'
import keysSource from '../../../../shaders/bayes/count-keys.wgsl'
import valuesSource from '../../../../shaders/bayes/count-values.wgsl'
import totalsSource from '../../../../shaders/shared/totals.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {TOTAL_BYTES, TOTAL_WORDS} from '../../../primitives/fixed-point.ts'
import type {CountParameters, HistogramParameters, HistogramPartial} from '../kernels.ts'
import {planCounts} from '../limbs.ts'
import {BUCKET_WORDS, packRanges, packTables, unpackBuckets} from '../packing.ts'
import type {Totals} from '../totals.ts'
import {bayesPipeline} from './shader.ts'

/** A word must hold the sum of this many 16-bit limbs. */
const STRIPE_ROWS = 16_384

/** Runs one workgroup for each stripe of each column, and reads the last buffer back. */
async function sweepColumns(
  chunk: GpuChunk,
  pipeline: GPUComputePipeline,
  columnCount: number,
  [params, ...tables]: ArrayBufferView[],
  bytes: number,
): Promise<Uint32Array> {
  const buffer = chunk.buffer('counts', bytes)
  const inputs = [
    chunk.buffer('parameters', params),
    chunk.rows,
    ...tables.map((table) => chunk.buffer('columns', table)),
  ]
  const [words] = await chunk
    .commands()
    .dispatch(chunk.gpu.bind(pipeline, [...inputs, buffer]), Math.ceil(chunk.rowCount / STRIPE_ROWS) * columnCount)
    .finish({buffer, bytes})
  return new Uint32Array(words)
}

export async function countValues(chunk: GpuChunk, parameters: CountParameters): Promise<Totals[]> {
  const {labels, weights} = parameters
  const plan = planCounts(chunk, parameters)
  const {tables, classCount} = plan
  const constants = {STRIPE_ROWS, IS_WEIGHTED: weights !== undefined, LIMBS: plan.limbsPerCount}
  const pipeline = await bayesPipeline(chunk, 'count-values', constants, totalsSource, binsSource, valuesSource)
  const params = Int32Array.of(
    chunk.rowCount,
    tables.length,
    classCount,
    labels.slot,
    weights?.slot ?? 0,
    weights?.exponent ?? 0,
  )
  const inputs = [params, packTables(tables), plan.edges]
  const words = await sweepColumns(chunk, pipeline, tables.length, inputs, plan.limbCount * TOTAL_BYTES)
  return plan.collect({words, wordCount: TOTAL_WORDS})
}

export async function countKeys(chunk: GpuChunk, parameters: HistogramParameters): Promise<HistogramPartial> {
  const {columns, ranges} = packRanges(parameters)
  const pipeline = await bayesPipeline(chunk, 'count-keys', {STRIPE_ROWS}, keysSource)
  const columnCount = parameters.columns.length
  const inputs = [Uint32Array.of(chunk.rowCount, columnCount), columns, ranges]
  return unpackBuckets(
    await sweepColumns(chunk, pipeline, columnCount, inputs, 4 * BUCKET_WORDS * parameters.bucketCount),
  )
}
