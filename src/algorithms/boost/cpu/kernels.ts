import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import {type Kernel, passKernel} from '../../../core/backend.ts'
import type {Broadcast} from '../../../core/broadcast.ts'
import {handOver} from '../../../core/hand-over.ts'
import {addToTotal, createTotals, type Totals} from '../../../primitives/fixed-point.ts'
import {
  FIT_CACHES,
  type FitSoFar,
  FORGET,
  forgetFit,
  type GradientSums,
  type HistogramRequest,
  type Labels,
  type Losses,
  MEASURE,
  MOST_NODES,
  SUM_GRADIENTS,
  TALLY,
} from '../kernels.ts'
import {type PassShape, packKeys, packLookups, packTask, scoreLinesOf, TASK_WORDS} from '../packing.ts'
import {predictionKernels} from '../predictions.ts'
import {addTrees, type BinnedRows, binRows, boostWasm, type Scores, scoreRows, startScores} from './forest.ts'

/** The bins of one stripe stay in cache while each of its nodes takes its rows. */
const STRIPE_BYTES = 2 ** 19

/** The address of a `Task` of assembly/boost/task.ts. */
function taskOf(chunk: CpuChunk, labels: Labels, tables: number[], shape?: PassShape): number {
  const words = new Uint32Array(TASK_WORDS + tables.length)
  words.set(packTask(chunk, labels, shape))
  words.set(tables, TASK_WORDS)
  return chunk.copyIn(words)
}

/** Arrays by row hold whole vectors of four. */
const lineLengthOf = ({rowCount}: CpuChunk): number => 4 * Math.ceil(rowCount / 4)

/** The addresses that end a `Task`. */
function labelTables(chunk: CpuChunk, labels: Labels): number[] {
  const tables = [packLookups(chunk, labels), packKeys(chunk, labels)].map((table) => chunk.copyIn(table))
  tables.push(chunk.allocate(4 * lineLengthOf(chunk)), chunk.allocate(4 * lineLengthOf(chunk)))
  boostWasm(chunk).gatherLabels(taskOf(chunk, labels, tables), chunk.rows, chunk.width)
  return tables
}

/** Runs a routine that fills totals as assembly/boost/totals.ts keeps them. */
function totalled(chunk: CpuChunk, count: number, fill: (address: number) => void): Totals {
  const address = chunk.allocate(16 * count)
  fill(address)
  const halves = chunk.view(BigInt64Array, address, 2 * count)
  const totals = createTotals(count)
  for (let index = 0; index < count; index++) {
    const low = halves[2 * index]
    addToTotal(totals, index, Number(low & 0xffffffffn))
    addToTotal(totals, index, Number(halves[2 * index + 1] + (low >> 32n)) * 2 ** 32)
  }
  return totals
}

function tally(chunk: CpuChunk, {value: labels}: Broadcast<Labels>): Totals {
  const task = taskOf(chunk, labels, labelTables(chunk, labels))
  return totalled(chunk, 3 * (labels.classes?.length ?? 1), (totals) => boostWasm(chunk).tally(task, totals))
}

/** What a chunk keeps of a fit. */
class Fit {
  private readonly chunk: CpuChunk
  private readonly labels: Labels
  private readonly rows: BinnedRows
  private readonly stripeRows: number
  /** Addresses. By row, `gradients` holds two i32, and `nodes` the place that it has reached in the growing tree. */
  private readonly tables: number[]
  private readonly scores: Scores
  private readonly gradients: number
  private readonly nodes: number
  private readonly firstBins: number
  private readonly scratch: number
  /** Shared, so that the thread which merges reads the histograms in place. */
  private result = new SharedArrayBuffer(0)
  /** The trees in `scores`, and the losses that they leave. */
  private measured?: {treeCount: number; losses: Losses}
  /** The pass that `gradients` and `nodes` are from. */
  private last?: {treeNumber: number; step: number}

  static of(chunk: CpuChunk, fit: FitSoFar): Fit {
    const {binning, labels} = fit
    const rows = chunk.cached(FIT_CACHES.bins, binning.handle, () => binRows(chunk, binning.value, 0, chunk.rowCount))
    return chunk.cached(FIT_CACHES.scores, labels.handle, () => new Fit(chunk, rows, fit))
  }

  private constructor(chunk: CpuChunk, rows: BinnedRows, {labels, base}: FitSoFar) {
    const {rowCount} = chunk
    this.chunk = chunk
    this.labels = labels.value
    this.rows = rows
    this.stripeRows = Math.max(2 ** 12, Math.min(2 ** 16, Math.floor(STRIPE_BYTES / 4 / rows.layout.wordCount)))
    this.tables = labelTables(chunk, labels.value)
    this.scores = startScores(chunk, base, scoreLinesOf(base.length), lineLengthOf(chunk))
    this.gradients = chunk.allocate(8 * lineLengthOf(chunk))
    this.nodes = chunk.allocate(4 * rowCount)
    this.firstBins = chunk.copyIn(rows.layout.firstBins)
    this.scratch = chunk.allocate(8 * this.stripeRows + 4 * MOST_NODES)
  }

  measure({trees: {value: trees}}: FitSoFar): Losses {
    const {chunk, scores} = this
    if (this.measured?.treeCount !== trees.length) {
      addTrees(chunk, this.rows, trees.slice(this.measured?.treeCount ?? 0), scores)
      const task = taskOf(chunk, this.labels, this.tables)
      let peak = 0
      const totals = totalled(chunk, 4, (address) => (peak = boostWasm(chunk).measure(task, scores.address, address)))
      this.measured = {treeCount: trees.length, losses: {totals, peak}}
    }
    // A copy, because partials are combined in place.
    const {totals, peak} = this.measured.losses
    return {totals: totals.slice(), peak}
  }

  sumGradients(request: HistogramRequest): GradientSums {
    const {chunk, gradients, nodes, rows, last} = this
    const {growth, tree, nodeCount, step} = request
    const measured = this.measure(request)
    const losses = request.withLosses ? measured : undefined
    const treeNumber = request.trees.value.length + growth.output
    // A root is summed again when the gradients' scale has changed.
    const isSameTree = step > 0 && last?.treeNumber === treeNumber
    const depth = isSameTree ? Math.min(tree.depth, step - last.step) : tree.depth
    const task = taskOf(chunk, this.labels, this.tables, {
      ...growth,
      wordCount: rows.layout.wordCount,
      nodeCount,
      depth,
    })
    const wasm = boostWasm(chunk)
    if (!isSameTree) {
      wasm.findGradients(task, this.scores.address, gradients)
      chunk.view(Uint32Array, nodes, chunk.rowCount).fill(0)
    }
    this.last = {treeNumber, step}
    const length = 2 * rows.layout.binCount * nodeCount
    const [words, sums] = [chunk.copyIn(tree.words), chunk.allocate(8 * length)]
    wasm.addHistograms(task, words, rows.bins, gradients, nodes, this.firstBins, this.stripeRows, this.scratch, sums)
    const histograms = chunk.view(Float64Array, sums, length)
    // Streamed rows have a new fit for each pass, and shared memory is slow to be freed.
    if (!last) return {sums: handOver(histograms.slice()), losses}
    if (this.result.byteLength < 8 * length) this.result = new SharedArrayBuffer(8 * length)
    const result = new Float64Array(this.result, 0, length)
    result.set(histograms)
    return {sums: result, losses}
  }
}

export const kernels: Kernel<CpuChunk>[] = [
  passKernel(TALLY, tally),
  passKernel(MEASURE, (chunk, fit) => Fit.of(chunk, fit).measure(fit)),
  passKernel(SUM_GRADIENTS, (chunk, request) => Fit.of(chunk, request).sumGradients(request)),
  passKernel(FORGET, forgetFit),
  ...predictionKernels(scoreRows),
]
