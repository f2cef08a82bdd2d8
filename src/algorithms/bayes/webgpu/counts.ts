import binsSource from '../../../../shaders/quantiles/bins.wgsl'
import labelsSource from '../../../../shaders/bayes/labels.wgsl'
import valuesSource from '../../../../shaders/bayes/count-values.wgsl'
import totalsSource from '../../../../shaders/shared/totals.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {TOTAL_BYTES, TOTAL_WORDS, type Totals} from '../../../primitives/fixed-point.ts'
import type {CountParameters} from '../kernels.ts'
import {planCounts} from '../limbs.ts'
import {packTables} from '../packing.ts'
import {bayesPipeline, foldBuffer} from './shader.ts'

/** A word must hold the sum of this many 16-bit limbs. */
const STRIPE_ROWS = 16_384

export async function countValues(chunk: GpuChunk, parameters: CountParameters): Promise<Totals[]> {
  const {labels, weights, fold} = parameters
  const plan = planCounts(chunk, parameters)
  const {tables, classCount} = plan
  const constants = {
    STRIPE_ROWS,
    IS_WEIGHTED: weights !== undefined,
    HAS_FOLD: fold !== undefined,
    LIMBS: plan.limbsPerCount,
  }
  const pipeline = await bayesPipeline(
    chunk,
    'count-values',
    constants,
    totalsSource,
    binsSource,
    labelsSource,
    valuesSource,
  )
  const params = Int32Array.of(
    chunk.rowCount,
    tables.length,
    classCount,
    labels.slot,
    weights?.slot ?? 0,
    weights?.exponent ?? 0,
  )
  const bytes = plan.limbCount * TOTAL_BYTES
  const buffer = chunk.buffer('counts', bytes)
  const [first, ...others] = [params, packTables(tables), plan.edges].map((words) => chunk.buffer('columns', words))
  const [words] = await chunk
    .commands()
    .dispatch(
      chunk.gpu.bind(pipeline, [first, chunk.rows, ...others, buffer, foldBuffer(chunk, fold)]),
      Math.ceil(chunk.rowCount / STRIPE_ROWS) * tables.length,
    )
    .finish({buffer, bytes})
  return plan.collect({words: new Uint32Array(words), wordCount: TOTAL_WORDS})
}
