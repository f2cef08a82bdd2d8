import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import type {BlockSpan} from '../../../core/backend.ts'
import {decideUnsureRows, estimateProbabilities, unsureRows} from '../exact-costs.ts'
import type {ClassifyParameters, Predictions, SkippedCells} from '../kernels.ts'
import {type Scorer, TERM_WORDS} from '../scorer.ts'
import {bayesWasm} from './wasm.ts'

export const cellsOf = (chunk: CpuChunk, {start, rowCount}: BlockSpan): Float32Array =>
  chunk.cells().subarray(start * chunk.width, (start + rowCount) * chunk.width)

/** Decides the rows that f32 left unsure, and adds the labels if they were asked for. */
export function finishPredictions(
  chunk: CpuChunk,
  {scorer, labelSlot}: ClassifyParameters,
  block: BlockSpan,
  rough: SkippedCells & {classes: Uint32Array},
): Predictions {
  const {width} = chunk
  const cells = cellsOf(chunk, block)
  const unsure = unsureRows(rough.classes)
  decideUnsureRows(scorer, rough.classes, unsure, cells, (index) => unsure[index] * width)
  if (labelSlot === undefined) return rough
  const codes = rough.classes.map((_, row) => cells[row * width + labelSlot])
  return {...rough, labels: {codes, texts: chunk.dictionaries[labelSlot] ?? []}}
}

export function classify(chunk: CpuChunk, parameters: ClassifyParameters, block: BlockSpan): Predictions {
  const {terms, edges, roundedCosts, stride, factor, slack} = parameters.scorer
  const rows = [chunk.rows + block.start * chunk.width * 4, block.rowCount, chunk.width]
  const table = [
    chunk.copyIn(terms),
    terms.length / TERM_WORDS,
    chunk.copyIn(edges),
    chunk.copyIn(roundedCosts),
    stride,
  ]
  const [totals, classes, skipped] = [4 * stride, 4 * block.rowCount, 8].map((bytes) => chunk.allocate(bytes))
  bayesWasm(chunk).classify(...rows, ...table, factor, slack, totals, classes, skipped)
  const [missingCount, unseenCount] = chunk.view(Uint32Array, skipped, 2)
  const rough = {classes: chunk.view(Uint32Array, classes, block.rowCount).slice(), missingCount, unseenCount}
  return finishPredictions(chunk, parameters, block, rough)
}

export function probabilities(chunk: CpuChunk, {scorer}: {scorer: Scorer}, block: BlockSpan): Predictions {
  return estimateProbabilities(scorer, cellsOf(chunk, block), block.rowCount, chunk.width)
}
