// Rows as bins, and the scores that trees give them.
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import type {Commands} from '../../../backends/webgpu/commands.ts'
import type {BlockSpan} from '../../../core/backend.ts'
import type {Respelling} from '../../../primitives/classifiers/spellings.ts'
import {type BinLayout, type Binning, layoutOf} from '../binning.ts'
import type {Forest} from '../kernels.ts'
import {joinTrees, NONE, packColumns} from '../packing.ts'
import type {ScoredRows} from '../predictions.ts'
import {boostPipeline} from './shaders.ts'

/** Drivers end a shader that loops for too long, some of them silently. */
const MOST_TREES_PER_DISPATCH = 1024

export interface BinnedRows {
  layout: BinLayout
  rowCount: number
  bins: GPUBuffer
  /** As in shaders/boost/bin-rows.wgsl. */
  extras: GPUBuffer
  respelling?: Respelling
}

/** Makes the buffers now, and fills them when `commands` are sent. */
export function binRows(
  chunk: GpuChunk,
  commands: Commands,
  pipeline: GPUComputePipeline,
  binning: Binning,
  {start, rowCount, labelSlot = NONE}: {start: number; rowCount: number; labelSlot?: number},
): BinnedRows {
  const layout = layoutOf(binning)
  const {wordCount} = layout
  const {columns, tables, respelling} = packColumns(chunk, binning, layout)
  const params = chunk.buffer('parameters', Uint32Array.of(start, rowCount, wordCount, labelSlot))
  const bins = chunk.buffer('bins', 4 * wordCount * rowCount)
  const extras = chunk.buffer('labels', 8 + (labelSlot === NONE ? 0 : 4 * rowCount))
  const buffers = [params, chunk.rows, chunk.buffer('columns', columns), chunk.buffer('edges', tables), bins, extras]
  commands.dispatch(chunk.gpu.bind(pipeline, buffers), Math.ceil((Math.ceil(rowCount / 32) * wordCount) / 8))
  return {layout, rowCount, bins, extras, respelling}
}

/** Adds the trees from `firstTree` on to the scores, which start from the base if that is 0. */
export async function addTrees(
  chunk: GpuChunk,
  commands: Commands,
  {layout, rowCount, bins}: BinnedRows,
  {trees: {value: trees}, base}: Forest,
  firstTree: number,
  scores: GPUBuffer,
): Promise<void> {
  const pipeline = await boostPipeline(chunk, 'add-trees')
  const batchLength = base.length * Math.floor(MOST_TREES_PER_DISPATCH / base.length)
  const baseScores = chunk.buffer('base', Float32Array.from(base))
  let first = firstTree
  do {
    const batch = trees.slice(first, first + batchLength)
    const params = Uint32Array.of(rowCount, layout.wordCount, base.length, batch.length, first === 0 ? 1 : 0)
    const buffers = [chunk.buffer('parameters', params), bins, chunk.buffer('trees', joinTrees(batch))]
    commands.dispatch(chunk.gpu.bind(pipeline, [...buffers, baseScores, scores]), Math.ceil(rowCount / 256))
    first += batchLength
  } while (first < trees.length)
}

export async function scoreRows(
  chunk: GpuChunk,
  forest: Forest,
  block: BlockSpan,
  labelSlot?: number,
): Promise<ScoredRows> {
  const {binning, base} = forest
  const [pipeline] = await Promise.all([boostPipeline(chunk, 'bin-rows'), boostPipeline(chunk, 'add-trees')])
  const commands = chunk.commands()
  const rows = binRows(chunk, commands, pipeline, binning.value, {...block, labelSlot})
  const bytes = 4 * base.length * block.rowCount
  const buffer = chunk.buffer('scores', bytes)
  await addTrees(chunk, commands, rows, forest, 0, buffer)
  const [scores, extras] = await commands.finish({buffer, bytes}, {buffer: rows.extras, bytes: rows.extras.size})
  const [missingCount, unseenCount] = new Uint32Array(extras, 0, 2)
  return {
    scores: new Float32Array(scores),
    gaps: {missingCount, unseenCount, respelling: rows.respelling},
    labels: new Float32Array(extras, 8, labelSlot === undefined ? 0 : block.rowCount),
  }
}
