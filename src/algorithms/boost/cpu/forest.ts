// Rows as bins, and the scores that trees give them.
import {inBatches} from '../../../backends/cpu/batches.ts'
import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import type {BlockSpan} from '../../../core/backend.ts'
import type {Respelling} from '../../../primitives/classifiers/spellings.ts'
import {SEARCH_BYTES} from '../../../primitives/quantiles/cpu.ts'
import {type BinLayout, type Binning, layoutOf} from '../binning.ts'
import type {Forest, PackedTree} from '../kernels.ts'
import {joinTrees, packColumns} from '../packing.ts'
import type {ScoredRows} from '../predictions.ts'

type Routine = (...numbers: number[]) => number

/** The functions of assembly/boost.ts. */
export const boostWasm = (
  chunk: CpuChunk,
): Record<'binRows' | 'addTrees' | 'gatherLabels' | 'tally' | 'measure' | 'findGradients' | 'addHistograms', Routine> =>
  chunk.wasm('boost')

export interface BinnedRows {
  layout: BinLayout
  rowCount: number
  /** Addresses: of u8[row][4 × wordCount], and of the counts of missing and unseen cells. */
  bins: number
  gaps: number
  respelling?: Respelling
}

export function binRows(chunk: CpuChunk, binning: Binning, start: number, rowCount: number): BinnedRows {
  const layout = layoutOf(binning)
  const {columns, tables, respelling} = packColumns(chunk, binning, layout)
  const [bins, gaps] = [chunk.allocate(4 * layout.wordCount * rowCount), chunk.allocate(8)]
  const described = [chunk.copyIn(columns), chunk.copyIn(tables), layout.wordCount]
  const scratch = chunk.allocate(SEARCH_BYTES)
  inBatches(0, rowCount, (from, to) => {
    const rows = [chunk.rows + 4 * (start + from) * chunk.width, to - from, chunk.width]
    boostWasm(chunk).binRows(...rows, ...described, bins + 4 * layout.wordCount * from, gaps, scratch)
  })
  return {layout, rowCount, bins, gaps, respelling}
}

/** f32[line][lineLength] at `address`. The first `count` lines are scores. */
export interface Scores {
  address: number
  count: number
  lineLength: number
}

export function startScores(chunk: CpuChunk, base: number[], lineCount: number, lineLength: number): Scores {
  const address = chunk.allocate(4 * lineCount * lineLength)
  for (const [line, score] of base.entries())
    chunk.view(Float32Array, address + 4 * line * lineLength, lineLength).fill(score)
  return {address, count: base.length, lineLength}
}

export function addTrees(
  chunk: CpuChunk,
  {bins, rowCount, layout}: BinnedRows,
  trees: PackedTree[],
  scores: Scores,
): void {
  const forest = [chunk.copyIn(joinTrees(trees)), trees.length]
  boostWasm(chunk).addTrees(
    bins,
    rowCount,
    layout.wordCount,
    ...forest,
    scores.address,
    scores.count,
    scores.lineLength,
  )
}

export function scoreRows(
  chunk: CpuChunk,
  forest: Forest,
  {start, rowCount}: BlockSpan,
  labelSlot?: number,
): ScoredRows {
  const {binning, base, trees} = forest
  const rows = binRows(chunk, binning.value, start, rowCount)
  const scores = startScores(chunk, base, base.length, rowCount)
  addTrees(chunk, rows, trees.value, scores)
  const [missingCount, unseenCount] = chunk.view(Uint32Array, rows.gaps, 2)
  const cells = chunk.cells()
  const labels = new Float32Array(labelSlot === undefined ? 0 : rowCount)
  for (let row = 0; row < labels.length; row++) labels[row] = cells[(start + row) * chunk.width + (labelSlot ?? 0)]
  return {
    scores: chunk.view(Float32Array, scores.address, base.length * rowCount),
    gaps: {missingCount, unseenCount, respelling: rows.respelling},
    labels,
  }
}
