import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import type {BlockCells} from '../exact-costs.ts'
import {TERM_WORDS} from '../scorer.ts'
import {fitsBytes, type ScoringDevice, type Span} from '../scoring.ts'
import {bayesWasm} from './wasm.ts'

export function cellsOf(chunk: CpuChunk, {start, rowCount}: Span, places?: Uint32Array): BlockCells {
  const {width} = chunk
  const all = chunk.cells().subarray(start * width, (start + rowCount) * width)
  if (!places) return {cells: all, width}
  const cells = new Float32Array(places.length * width)
  for (let at = 0, to = 0; at < places.length; at++) {
    for (let from = places[at] * width, end = from + width; from < end; ) cells[to++] = all[from++]
  }
  return {cells, width}
}

export const CPU_SCORING: ScoringDevice<CpuChunk> = {
  cellsOf: async (chunk, span, places) => cellsOf(chunk, span, places),
  async classify(chunk, {classCount, terms, edges, roundedCosts, stride, factor, slack}, {start, rowCount}) {
    const rows = [chunk.rows + start * chunk.width * 4, rowCount, chunk.width]
    const table = [
      chunk.copyIn(terms),
      terms.length / TERM_WORDS,
      chunk.copyIn(edges),
      chunk.copyIn(roundedCosts),
      stride,
    ]
    const [totals, classes, skipped] = [4 * stride, 4 * rowCount, 8].map((bytes) => chunk.allocate(bytes))
    bayesWasm(chunk).classify(...rows, ...table, factor, slack, totals, classes, skipped)
    const [missingCount, unseenCount] = chunk.view(Uint32Array, skipped, 2)
    const words = chunk.view(Uint32Array, classes, rowCount)
    return {classes: fitsBytes(classCount) ? new Uint8Array(words) : words.slice(), missingCount, unseenCount}
  },
}
