// The best split of one node, from its histogram: f64[bin][gradient, hessian].
import type {ByteColumn} from './binning.ts'

export interface Sums {
  gradient: number
  hessian: number
}

/** In the histogram's units. */
export interface SplitRules {
  l2: number
  /** At least 1, so that no child is empty. */
  leastHessian: number
  leastGain: number
  /** The columns that this tree may use. */
  columns: ByteColumn[]
}

export interface Split {
  column: ByteColumn
  gain: number
  left: Sums
  /** Bins up to `lastBin` go left, or else `rightBins` go right. */
  test: {lastBin: number; missingLeft: boolean} | {rightBins: number[]}
}

/** Finds the best cut among runs of bins. A cut's score is Σ gradient² / weight over its sides, and weight is hessian + l2. */
class Search {
  /** The best so far: its score, the last bin on its left, and the sums there. The first wins a tie. */
  score: number
  last = 0
  leftGradient = 0
  leftHessian = 0
  private readonly total: Sums
  private readonly rules: SplitRules

  constructor(total: Sums, rules: SplitRules, score: number) {
    this.total = total
    this.rules = rules
    this.score = score
  }

  /**
   * Tries sending bins `first` to each bin before `end` left. Says whether one of those cuts is the best so far.
   * With W for both weights together, a score is also gradient² / W + excess² / (W × left weight × right weight),
   * which rules most cuts out without a division.
   */
  improves(sums: Float64Array, first: number, end: number): boolean {
    const gradient = this.total.gradient
    const hessian = this.total.hessian
    const l2 = this.rules.l2
    const leastHessian = this.rules.leastHessian
    const weight = hessian + 2 * l2
    let best = this.score
    let bar = best * weight - gradient * gradient
    let leftGradient = 0
    let leftHessian = 0
    for (let bin = first; bin < end; bin++) {
      leftGradient += sums[2 * bin]
      leftHessian += sums[2 * bin + 1]
      const leftWeight = leftHessian + l2
      const excess = leftGradient * weight - gradient * leftWeight
      if (excess * excess <= bar * leftWeight * (weight - leftWeight)) continue
      if (leftHessian < leastHessian || hessian - leftHessian < leastHessian) continue
      const rightGradient = gradient - leftGradient
      const score =
        (leftGradient * leftGradient) / leftWeight + (rightGradient * rightGradient) / (hessian - leftHessian + l2)
      if (score <= best) continue
      best = score
      bar = best * weight - gradient * gradient
      this.last = bin
      this.leftGradient = leftGradient
      this.leftHessian = leftHessian
    }
    const isBetter = best > this.score
    this.score = best
    return isBetter
  }

  get left(): Sums {
    return {gradient: this.leftGradient, hessian: this.leftHessian}
  }

  get isLeftHeavier(): boolean {
    return 2 * this.leftHessian >= this.total.hessian
  }
}

type Found = Pick<Split, 'left' | 'test'> | undefined

export const without = (whole: Sums, part: Sums): Sums => ({
  gradient: whole.gradient - part.gradient,
  hessian: whole.hessian - part.hessian,
})

const isFilled = (histogram: Float64Array, bin: number): boolean =>
  histogram[2 * bin + 1] !== 0 || histogram[2 * bin] !== 0

/** Missing cells go where they gain most. Where the node has none, they follow the heavier side. */
function bestThreshold(search: Search, histogram: Float64Array, {firstBin, binCount}: ByteColumn): Found {
  const end = firstBin + binCount - 1
  const hasMissing = isFilled(histogram, firstBin)
  const goesLeft = search.improves(histogram, firstBin, end)
  const goesRight = hasMissing && search.improves(histogram, firstBin + 1, end)
  if (!goesLeft && !goesRight) return undefined
  const missingLeft = hasMissing ? !goesRight : search.isLeftHeavier
  return {left: search.left, test: {lastBin: search.last - firstBin, missingLeft}}
}

const sortedSums = new Float64Array(2 * 256)
const meanGradients = new Float64Array(256)

/**
 * The best set is a run of the categories in the order of their leaf values. Missing cells count as one of them. The side
 * that holds those, or else the heavier side, goes left, and takes the categories that the node lacks.
 */
function bestSet(search: Search, histogram: Float64Array, column: ByteColumn, total: Sums, l2: number): Found {
  const sums = histogram.subarray(2 * column.firstBin)
  const bins: number[] = []
  for (let bin = 0; bin < column.binCount; bin++) {
    if (!isFilled(sums, bin)) continue
    bins.push(bin)
    meanGradients[bin] = sums[2 * bin] / (sums[2 * bin + 1] + l2 || 1)
  }
  bins.sort((left, right) => meanGradients[left] - meanGradients[right])
  for (const [rank, bin] of bins.entries()) {
    sortedSums[2 * rank] = sums[2 * bin]
    sortedSums[2 * rank + 1] = sums[2 * bin + 1]
  }
  if (!search.improves(sortedSums, 0, bins.length - 1)) return undefined
  const [low, high] = [bins.slice(0, search.last + 1), bins.slice(search.last + 1)]
  const isLowLeft = isFilled(sums, 0) ? low.includes(0) : search.isLeftHeavier
  const rightBins = (isLowLeft ? high : low).sort((left, right) => left - right)
  return {left: isLowLeft ? search.left : without(total, search.left), test: {rightBins}}
}

export const canSplit = ({hessian}: Sums, {leastHessian}: SplitRules): boolean => hessian >= 2 * leastHessian

export function bestSplit(histogram: Float64Array, total: Sums, rules: SplitRules): Split | undefined {
  if (!canSplit(total, rules)) return undefined
  const unsplitScore = total.gradient ** 2 / (total.hessian + rules.l2)
  // The share keeps the rounding of a large score from passing for a gain.
  const search = new Search(total, rules, unsplitScore * (1 + 2 ** -40) + rules.leastGain)
  let best: Split | undefined
  for (const column of rules.columns) {
    const found = column.isCategorical
      ? bestSet(search, histogram, column, total, rules.l2)
      : bestThreshold(search, histogram, column)
    if (found) best = {column, gain: search.score - unsplitScore, left: found.left, test: found.test}
  }
  return best
}
