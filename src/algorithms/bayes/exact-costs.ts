// Scores in f64, for near ties, extreme values, probabilities and words. Every backend runs this same code on the CPU, so
// all of them print the same predictions.
import {Heap} from '../../backends/cpu/heap.ts'
import type {PackedTexts} from '../../core/table.ts'
import type {ClassPredictions} from '../../primitives/classifiers/judge.ts'
import {type ChunkScorer, TERM_WORDS} from './scorer.ts'
import {wordCoster} from './words/costs.ts'

/** Cells whose term was left out of their row's scores. */
export interface SkippedCells {
  missingCount: number
  unseenCount: number
}

/** Rows on the host, as f32[row][width]. */
export interface BlockCells {
  cells: Float32Array
  width: number
  passages?: PackedTexts
}

/** A batch's costs stay in the cache. */
const BATCH_VALUES = 2 ** 14
/** The exponential of anything lower is 0. */
const LEAST_EXPONENT = -746

/** Not a chunk's, because the rows of a device have none on the host. */
let heap: Heap | undefined

/** The cheapest of the classes whose costs start at `first`. It leaves no NaN among them. */
function cheapest(totals: Float64Array, first: number, classCount: number): number {
  let best = first
  for (let at = first; at < first + classCount; at++) {
    if (Number.isNaN(totals[at])) totals[at] = Infinity
    if (totals[at] < totals[best]) best = at
  }
  return best - first
}

/** Each row's class, and its costs as f64[row][stride], which last until the next batch. */
function* costBatches(
  scorer: ChunkScorer,
  {cells, width, passages}: BlockCells,
  skipped: SkippedCells,
): Generator<{classes: Uint32Array; totals: Float64Array}> {
  const {classCount, stride, costs} = scorer
  const memory = (heap ??= new Heap())
  const batchRowCount = Math.ceil(BATCH_VALUES / Math.max(stride, width))
  const tables = [scorer.terms, scorer.edges, costs]
  const sizes = [...tables.map(({byteLength}) => byteLength), 4 * batchRowCount * width, 8 * batchRowCount * stride, 8]
  const rooms = sizes.map((bytes) => memory.allocate(bytes))
  try {
    const [terms, edges, lines, rows, sums, counts] = rooms.map(({address}) => address)
    memory.view(Uint32Array, terms, scorer.terms.length).set(scorer.terms)
    memory.view(Uint32Array, edges, scorer.edges.length).set(scorer.edges)
    memory.view(Float64Array, lines, costs.length).set(costs)
    const totals = memory.view(Float64Array, sums, batchRowCount * stride)
    const costers = passages ? scorer.words.map((words) => wordCoster(words, passages, totals)) : []
    const {sumCosts} = memory.exportsOf('bayes') as {sumCosts: (...numbers: number[]) => void}
    for (let start = 0; start < cells.length; start += batchRowCount * width) {
      const batch = cells.subarray(start, start + batchRowCount * width)
      const classes = new Uint32Array(batch.length / width)
      memory.view(Float32Array, rows, batch.length).set(batch)
      sumCosts(rows, classes.length, width, terms, scorer.terms.length / TERM_WORDS, edges, lines, stride, sums, counts)
      for (let row = 0, first = 0; row < classes.length; row++, first += stride) {
        for (let column = 0; column < costers.length; column++) {
          const passage = batch[row * width + scorer.words[column].slot]
          if (Number.isNaN(passage)) skipped.missingCount++
          else costers[column](passage, first)
        }
        classes[row] = cheapest(totals, first, classCount)
        if (totals[first + classes[row]] < Infinity) continue
        // Only a model with values far beyond f32 overflows f64. The priors are then all that is left.
        totals.set(costs.subarray(0, classCount), first)
        classes[row] = cheapest(totals, first, classCount)
      }
      yield {classes, totals}
    }
    const [missingCount, unseenCount] = memory.view(Uint32Array, counts, 2)
    skipped.missingCount += missingCount
    skipped.unseenCount += unseenCount
  } finally {
    for (const {free} of rooms) free()
  }
}

export function exactClasses(
  scorer: ChunkScorer,
  rows: BlockCells,
  skipped: SkippedCells = {missingCount: 0, unseenCount: 0},
): Uint32Array {
  const all = new Uint32Array(rows.cells.length / rows.width)
  let end = 0
  for (const {classes} of costBatches(scorer, rows, skipped)) {
    all.set(classes, end)
    end += classes.length
  }
  return all
}

/** Batches of consecutive rows, whose probabilities last until the next. */
export function* exactPredictions(
  scorer: ChunkScorer,
  rows: BlockCells,
  skipped: SkippedCells,
): Generator<Required<ClassPredictions>> {
  const {classCount, stride} = scorer
  for (const {classes, totals} of costBatches(scorer, rows, skipped)) {
    // They take the costs' place, closing up the gaps of the spare classes.
    for (let row = 0, from = 0, to = 0; row < classes.length; row++, from += stride, to += classCount) {
      const lowest = totals[from + classes[row]]
      let sum = 0
      for (let place = 0; place < classCount; place++) {
        const exponent = lowest - totals[from + place]
        sum += totals[to + place] = exponent < LEAST_EXPONENT ? 0 : Math.exp(exponent)
      }
      for (let place = 0; place < classCount; place++) totals[to + place] /= sum
    }
    yield {classes, probabilities: totals.subarray(0, classes.length * classCount)}
  }
}
