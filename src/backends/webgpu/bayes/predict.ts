import binsSource from '../../../../shaders/bayes/bins.wgsl'
import classifySource from '../../../../shaders/bayes/classify.wgsl'
import gatherSource from '../../../../shaders/bayes/gather-rows.wgsl'
import type {ClassifyParameters, Predictions} from '../../../algorithms/bayes/kernels.ts'
import {COST_LIMIT, type Scorer, TERM_KINDS, TERM_WORDS, UNSURE} from '../../../algorithms/bayes/scorer.ts'
import {estimateProbabilities, settleRows, unsureRows} from '../../../algorithms/bayes/settle.ts'
import type {BlockSpan} from '../../types.ts'
import type {GpuChunk} from '../chunk.ts'
import {bayesPipeline} from './shader.ts'

const WORKGROUP_ROWS = 128
const SKIPPED_WORDS = 2

/** These rows of the chunk, as f32[row][4 × quadCount]. */
async function gatherRows(chunk: GpuChunk, rows: Uint32Array): Promise<Float32Array> {
  const pipeline = await bayesPipeline(chunk, 'gather-rows', {}, gatherSource)
  const quadCount = rows.length * chunk.quadCount
  const buffer = chunk.buffer('gathered rows', 16 * quadCount)
  const [cells] = await chunk
    .commands()
    .dispatch(
      chunk.gpu.bind(pipeline, [chunk.buffer('chosen rows', rows), chunk.rows, buffer]),
      Math.ceil(quadCount / 256),
    )
    .finish({buffer, bytes: 16 * quadCount})
  return new Float32Array(cells)
}

export async function classify(
  chunk: GpuChunk,
  {scorer, labelSlot}: ClassifyParameters,
  {start, rowCount}: BlockSpan,
): Promise<Predictions> {
  const {terms, edges, roundedCosts, stride, factor, slack} = scorer
  const lineLength = stride / 4
  const constants = {
    GAUSSIAN: TERM_KINDS.gaussian,
    CATEGORICAL: TERM_KINDS.categorical,
    BINNED: TERM_KINDS.binned,
    MULTINOMIAL: TERM_KINDS.multinomial,
    UNSURE,
    COST_LIMIT,
    VECTORS: [8, 6, 4].find((count) => lineLength % count === 0) ?? 2,
    HAS_LABELS: labelSlot !== undefined,
  }
  const pipeline = await bayesPipeline(chunk, 'classify', constants, binsSource, classifySource)
  const params = Uint32Array.of(start, rowCount, terms.length / TERM_WORDS, lineLength, labelSlot ?? 0, 0, 0)
  new Float32Array(params.buffer).set([factor, slack], 5)
  const bytes = 4 * (SKIPPED_WORDS + rowCount * (constants.HAS_LABELS ? 2 : 1))
  const buffer = chunk.buffer('predictions', bytes)
  const model = [terms, edges, roundedCosts].map((table) => chunk.buffer('model', table))
  const [results] = await chunk
    .commands()
    .dispatch(
      chunk.gpu.bind(pipeline, [chunk.buffer('parameters', params), chunk.rows, ...model, buffer]),
      Math.ceil(rowCount / WORKGROUP_ROWS),
    )
    .finish({buffer, bytes})

  const words = new Uint32Array(results)
  const [missingCount, unseenCount] = words
  const classes = words.subarray(SKIPPED_WORDS, SKIPPED_WORDS + rowCount)
  const unsure = unsureRows(classes)
  if (unsure.length > 0) {
    const cells = await gatherRows(
      chunk,
      unsure.map((row) => start + row),
    )
    settleRows(scorer, classes, unsure, cells, (index) => index * 4 * chunk.quadCount)
  }
  if (labelSlot === undefined) return {classes, missingCount, unseenCount}
  const labels = {codes: words.subarray(SKIPPED_WORDS + rowCount), texts: chunk.dictionaries[labelSlot] ?? []}
  return {classes, missingCount, unseenCount, labels}
}

export async function probabilities(
  chunk: GpuChunk,
  {scorer}: {scorer: Scorer},
  {start, rowCount}: BlockSpan,
): Promise<Predictions> {
  const cells = await gatherRows(
    chunk,
    new Uint32Array(rowCount).map((_, row) => start + row),
  )
  return estimateProbabilities(scorer, cells, rowCount, 4 * chunk.quadCount)
}
