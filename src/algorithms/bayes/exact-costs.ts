// Scores in f64, for near ties, extreme values and probabilities. Every backend runs this same code, so all of them
// print the same predictions.
import {binOf, keyOf} from '../../primitives/quantiles/keys.ts'
import type {Predictions, SkippedCells} from './kernels.ts'
import {type Scorer, TERM_KINDS, TERM_WORDS, UNSURE} from './scorer.ts'

/** Fills `totals` with the costs of the row that starts at `cells[at]`, and returns the cheapest class. */
function costRow(scorer: Scorer, cells: Float32Array, at: number, totals: Float64Array, skipped: SkippedCells): number {
  const {classCount, stride, terms, edges, costs} = scorer
  for (let place = 0; place < classCount; place++) totals[place] = costs[place]
  for (let term = 0; term < terms.length; term += TERM_WORDS) {
    const kind = terms[term]
    const cell = cells[at + terms[term + 1]]
    const valueCount = terms[term + 3]
    let line = terms[term + 2] * stride
    if (Number.isNaN(cell)) {
      skipped.missingCount++
    } else if (kind === TERM_KINDS.gaussian) {
      for (let place = 0; place < classCount; place++, line++) {
        const distance = (cell - costs[line]) * costs[line + stride]
        totals[place] += distance * distance + costs[line + 2 * stride]
      }
    } else if (kind === TERM_KINDS.multinomial) {
      for (let place = 0; place < classCount; place++) totals[place] += cell * costs[line + place]
    } else if (kind === TERM_KINDS.categorical && cell >= valueCount) {
      skipped.unseenCount++
    } else {
      line += stride * (kind === TERM_KINDS.binned ? binOf(keyOf(cell), edges, terms[term + 4], valueCount - 1) : cell)
      for (let place = 0; place < classCount; place++) totals[place] += costs[line + place]
    }
  }
  const best = cheapest(totals)
  if (totals[best] < Infinity) return best
  // Only a model with values far beyond f32 overflows f64. The priors are then all that is left.
  totals.set(costs.subarray(0, classCount))
  return cheapest(totals)
}

function cheapest(totals: Float64Array): number {
  let best = 0
  for (let place = 0; place < totals.length; place++) {
    if (Number.isNaN(totals[place])) totals[place] = Infinity
    if (totals[place] < totals[best]) best = place
  }
  return best
}

export function unsureRows(classes: Uint32Array): Uint32Array {
  const rows: number[] = []
  for (let row = classes.indexOf(UNSURE); row >= 0; row = classes.indexOf(UNSURE, row + 1)) rows.push(row)
  return Uint32Array.from(rows)
}

/** Decides the `unsure` rows. The cells of `unsure[i]` start at `cells[startOf(i)]`. */
export function decideUnsureRows(
  scorer: Scorer,
  classes: Uint32Array,
  unsure: ArrayLike<number>,
  cells: Float32Array,
  startOf: (index: number) => number,
): void {
  const totals = new Float64Array(scorer.classCount)
  const ignored = {missingCount: 0, unseenCount: 0}
  for (let index = 0; index < unsure.length; index++) {
    classes[unsure[index]] = costRow(scorer, cells, startOf(index), totals, ignored)
  }
}

/** `cells` is f32[rowCount][rowStride]. */
export function estimateProbabilities(
  scorer: Scorer,
  cells: Float32Array,
  rowCount: number,
  rowStride: number,
): Predictions {
  const {classCount} = scorer
  const classes = new Uint32Array(rowCount)
  const probabilities = new Float64Array(rowCount * classCount)
  const totals = new Float64Array(classCount)
  const skipped = {missingCount: 0, unseenCount: 0}
  for (let row = 0; row < rowCount; row++) {
    classes[row] = costRow(scorer, cells, row * rowStride, totals, skipped)
    const lowest = totals[classes[row]]
    let sum = 0
    for (let place = 0; place < classCount; place++) sum += totals[place] = Math.exp(lowest - totals[place])
    for (let place = 0; place < classCount; place++) probabilities[row * classCount + place] = totals[place] / sum
  }
  return {classes, probabilities, ...skipped}
}
