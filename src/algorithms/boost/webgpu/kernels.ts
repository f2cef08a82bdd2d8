import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import type {Commands} from '../../../backends/webgpu/commands.ts'
import type {BoundKernel} from '../../../backends/webgpu/bindings.ts'
import {type Kernel, passKernel, warmUpKernel} from '../../../core/backend.ts'
import type {Broadcast} from '../../../core/broadcast.ts'
import {awaitedLater} from '../../../core/waiting.ts'
import {TOTAL_BYTES, type Totals} from '../../../primitives/fixed-point.ts'
import {
  FIT_CACHES,
  FIT_WARM_UP,
  type FitSoFar,
  FORGET,
  forgetFit,
  type GradientSums,
  type HistogramRequest,
  type Labels,
  type Losses,
  MEASURE,
  SUM_GRADIENTS,
  TALLY,
} from '../kernels.ts'
import {packKeys, packLookups, packTask, scoreLinesOf, TASK_WORDS} from '../packing.ts'
import {predictionKernels} from '../predictions.ts'
import {addTrees, type BinnedRows, binRows, scoreRows} from './forest.ts'
import {boostPipeline, SHADER_NAMES, STRIPE_ROWS} from './shaders.ts'

/** Enough workgroups to fill a large card, or a processor. More would only flush their sums more often. */
const workgroupCountFor = ({gpu}: GpuChunk): number => (gpu.isSoftware ? 4 : 1024)
const MOST_STRIPES_PER_GROUP = 64
const LEVEL_SHADERS = ['route', 'histogram', 'to-floats'] as const

const stripeCountOf = ({rowCount}: GpuChunk): number => Math.ceil(rowCount / STRIPE_ROWS)
const powerOfTwoAbove = (size: number): number => 2 ** Math.ceil(Math.log2(size))

const labelTables = (chunk: GpuChunk, labels: Labels): GPUBuffer[] => [
  chunk.buffer('lookups', packLookups(chunk, labels)),
  chunk.buffer('row keys', packKeys(chunk, labels)),
]

function compileAll(chunk: GpuChunk): void {
  for (const name of SHADER_NAMES) void boostPipeline(chunk, name)
}

async function tally(chunk: GpuChunk, {value: labels}: Broadcast<Labels>): Promise<Totals> {
  const pipeline = await boostPipeline(chunk, 'tally')
  // Rows that were loaded before the fit was known have had no warm-up.
  compileAll(chunk)
  const bytes = 3 * (labels.classes?.length ?? 1) * TOTAL_BYTES
  const buffer = chunk.buffer('totals', bytes)
  const buffers = [chunk.buffer('task', packTask(chunk, labels)), chunk.rows, ...labelTables(chunk, labels), buffer]
  const commands = chunk.commands().dispatch(chunk.gpu.bind(pipeline, buffers), stripeCountOf(chunk))
  const [totals] = await commands.finish({buffer, bytes})
  return new Uint32Array(totals)
}

/** What a chunk keeps of a fit. */
interface Fit {
  rows: BinnedRows
  /** Those of a level. */
  pipelines: Promise<GPUComputePipeline[]>
  task: GPUBuffer
  lookups: GPUBuffer
  keys: GPUBuffer
  scores: GPUBuffer
  losses: GPUBuffer
  order: GPUBuffer
  firstBins: GPUBuffer
  /** The trees in `scores`. */
  treeCount?: number
  /** The most nodes of a pass so far, and the most bytes of its tree. */
  nodeRoom: number
  treeRoom: number
}

/** The fit's state, which holds all its trees once `commands` are sent. */
async function caughtUp(chunk: GpuChunk, commands: Commands, fit: FitSoFar): Promise<Fit> {
  const {binning, labels, base, trees} = fit
  const {rowCount} = chunk
  const binner = await boostPipeline(chunk, 'bin-rows')
  const rows = chunk.cached(FIT_CACHES.bins, binning.handle, () =>
    binRows(chunk, commands, binner, binning.value, {start: 0, rowCount}),
  )
  const state = chunk.cached(FIT_CACHES.scores, labels.handle, (): Fit => {
    chunk.forget(FIT_CACHES.level)
    const [lookups, keys] = labelTables(chunk, labels.value)
    return {
      rows,
      pipelines: awaitedLater(Promise.all(LEVEL_SHADERS.map((name) => boostPipeline(chunk, name)))),
      task: chunk.buffer('task', 4 * TASK_WORDS),
      lookups,
      keys,
      scores: chunk.buffer('scores', 4 * scoreLinesOf(base.length) * rowCount),
      losses: chunk.buffer('losses', 4 * TOTAL_BYTES + 4),
      order: chunk.buffer('rows by node', 2 * STRIPE_ROWS * stripeCountOf(chunk)),
      firstBins: chunk.buffer('columns', rows.layout.firstBins),
      nodeRoom: 0,
      treeRoom: 0,
    }
  })
  if (state.treeCount === trees.value.length) return state
  const {task, lookups, keys, losses, scores} = state
  await addTrees(chunk, commands, rows, fit, state.treeCount ?? 0, scores)
  const measurer = chunk.gpu.bind(await boostPipeline(chunk, 'measure'), [
    task,
    chunk.rows,
    lookups,
    keys,
    losses,
    scores,
  ])
  commands.clear(losses).dispatch(measurer, stripeCountOf(chunk))
  state.treeCount = trees.value.length
  return state
}

const lossesOf = (bytes: ArrayBuffer): Losses => ({
  totals: new Uint32Array(bytes.slice(0, 4 * TOTAL_BYTES)),
  peak: new Float32Array(bytes, 4 * TOTAL_BYTES)[0],
})

async function measure(chunk: GpuChunk, fit: FitSoFar): Promise<Losses> {
  const commands = chunk.commands()
  const {task, losses} = await caughtUp(chunk, commands, fit)
  chunk.gpu.write(task, packTask(chunk, fit.labels.value))
  const [bytes] = await commands.finish({buffer: losses, bytes: losses.size})
  return lossesOf(bytes)
}

/** The buffers of a pass, which are made again only when a tree outgrows them. */
interface Level {
  tree: GPUBuffer
  histograms: GPUBuffer
  /** Fresh pages for each pass would cost more than the copy into them. */
  result: ArrayBuffer
  router: BoundKernel
  summer: BoundKernel
  converter: BoundKernel
}

async function levelFor(chunk: GpuChunk, state: Fit, {tree, nodeCount}: HistogramRequest): Promise<Level> {
  const {gpu} = chunk
  const {task, rows, lookups, keys, scores, order, firstBins} = state
  const [route, histogram, toFloats] = await state.pipelines
  state.nodeRoom = Math.max(state.nodeRoom, nodeCount)
  state.treeRoom = Math.max(state.treeRoom, powerOfTwoAbove(tree.words.byteLength))
  const {nodeRoom, treeRoom} = state
  return chunk.cached(FIT_CACHES.level, `${nodeRoom} ${treeRoom}`, () => {
    const words = chunk.buffer('tree', treeRoom)
    const ends = chunk.buffer('rows by node', 4 * nodeRoom * stripeCountOf(chunk))
    const histograms = chunk.buffer('histograms', 16 * rows.layout.binCount * nodeRoom)
    return {
      tree: words,
      histograms,
      result: new ArrayBuffer(histograms.size),
      router: gpu.bind(route, [task, rows.bins, words, keys, order, ends]),
      summer: gpu.bind(histogram, [task, chunk.rows, lookups, scores, rows.bins, order, ends, firstBins, histograms]),
      converter: gpu.bind(toFloats, [task, firstBins, histograms]),
    }
  })
}

async function sumGradients(chunk: GpuChunk, request: HistogramRequest): Promise<GradientSums> {
  const {labels, growth, tree, nodeCount} = request
  const commands = chunk.commands()
  const state = await caughtUp(chunk, commands, request)
  const level = await levelFor(chunk, state, request)
  const {wordCount, binCount} = state.rows.layout
  const stripeCount = stripeCountOf(chunk)
  const groupsPerStripe = nodeCount * Math.ceil(wordCount / 4)
  const share = Math.max(1, (stripeCount * groupsPerStripe) / workgroupCountFor(chunk))
  const stripesPerGroup = Math.min(MOST_STRIPES_PER_GROUP, 2 ** Math.floor(Math.log2(share)))
  const shape = {...growth, wordCount, nodeCount, depth: tree.depth, stripesPerGroup}
  chunk.gpu.write(state.task, packTask(chunk, labels.value, shape))
  chunk.gpu.write(level.tree, tree.words)
  const bytes = 16 * binCount * nodeCount
  const lossReads = request.withLosses ? [{buffer: state.losses, bytes: state.losses.size}] : []
  const [sums, losses] = await commands
    .clear(level.histograms, 0, bytes)
    .dispatch(level.router, stripeCount)
    .dispatch(level.summer, groupsPerStripe * Math.ceil(stripeCount / stripesPerGroup))
    .dispatch(level.converter, Math.ceil(bytes / 8 / 256))
    .finish({buffer: level.histograms, bytes, into: level.result}, ...lossReads)
  return {sums: new Float64Array(sums, 0, bytes / 8), losses: losses && lossesOf(losses)}
}

export const kernels: Kernel<GpuChunk>[] = [
  warmUpKernel(FIT_WARM_UP, compileAll),
  passKernel(TALLY, tally),
  passKernel(MEASURE, measure),
  passKernel(SUM_GRADIENTS, sumGradients),
  passKernel(FORGET, forgetFit),
  ...predictionKernels(scoreRows),
]
