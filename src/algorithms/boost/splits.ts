// The best split of one node, from its histogram: f64[bin][gradient, hessian].
import type {ByteColumn} from './binning.ts'
import type {Histograms} from './histograms.ts'
import {VALUE_BINS} from './model.ts'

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

/** The f64s of a search, as assembly/boost/splits.ts reads and updates them. */
const SEARCH = {score: 4, lastBin: 5, leftGradient: 6, leftHessian: 7, length: 8}

interface Searched {
  /** Of the histogram. */
  address: number
  histogram: Float64Array
  total: Sums
  search: Float64Array
}

const leftOf = ({search}: Searched): Sums => ({
  gradient: search[SEARCH.leftGradient],
  hessian: search[SEARCH.leftHessian],
})

const isLeftHeavier = ({search, total}: Searched): boolean => 2 * search[SEARCH.leftHessian] >= total.hessian

type Found = Pick<Split, 'left' | 'test'> | undefined

export const without = (whole: Sums, part: Sums): Sums => ({
  gradient: whole.gradient - part.gradient,
  hessian: whole.hessian - part.hessian,
})

const isFilled = (histogram: Float64Array, bin: number): boolean =>
  histogram[2 * bin + 1] !== 0 || histogram[2 * bin] !== 0

export const canSplit = ({hessian}: Sums, {leastHessian}: SplitRules): boolean => hessian >= 2 * leastHessian

/** A cut's score is Σ gradient² / weight over its sides, and weight is hessian + l2. The first wins a tie. */
export class Splitter {
  private readonly histograms: Histograms
  private readonly searchAddress: number
  /** Of a column's bins in another order. */
  private readonly sortedAddress: number
  private readonly meanGradients = new Float64Array(VALUE_BINS + 1)

  constructor(histograms: Histograms) {
    this.histograms = histograms
    this.searchAddress = histograms.heap.allocate(8 * SEARCH.length).address
    this.sortedAddress = histograms.heap.allocate(16 * (VALUE_BINS + 1)).address
  }

  bestSplit(address: number, total: Sums, rules: SplitRules): Split | undefined {
    if (!canSplit(total, rules)) return undefined
    const unsplitScore = total.gradient ** 2 / (total.hessian + rules.l2)
    const search = this.histograms.heap.view(Float64Array, this.searchAddress, SEARCH.length)
    // The share keeps the rounding of a large score from passing for a gain.
    const leastScore = unsplitScore * (1 + 2 ** -40) + rules.leastGain
    search.set([total.gradient, total.hessian, rules.l2, rules.leastHessian, leastScore])
    const node = {address, histogram: this.histograms.sumsOf(address), total, search}
    let best: Split | undefined
    for (const column of rules.columns) {
      const found = column.isCategorical ? this.bestSet(node, column, rules.l2) : this.bestThreshold(node, column)
      if (found) best = {column, gain: search[SEARCH.score] - unsplitScore, left: found.left, test: found.test}
    }
    return best
  }

  private improves(address: number, first: number, end: number): boolean {
    return this.histograms.wasm.improves(this.searchAddress, address, first, end) !== 0
  }

  /** Missing cells go where they gain most. Where the node has none, they follow the heavier side. */
  private bestThreshold(node: Searched, {firstBin, binCount}: ByteColumn): Found {
    const end = firstBin + binCount - 1
    const hasMissing = isFilled(node.histogram, firstBin)
    const goesLeft = this.improves(node.address, firstBin, end)
    const goesRight = hasMissing && this.improves(node.address, firstBin + 1, end)
    if (!goesLeft && !goesRight) return undefined
    const missingLeft = hasMissing ? !goesRight : isLeftHeavier(node)
    return {left: leftOf(node), test: {lastBin: node.search[SEARCH.lastBin] - firstBin, missingLeft}}
  }

  /**
   * The best set is a run of the categories in the order of their leaf values. Missing cells count as one of them. The
   * side that holds those, or else the heavier side, goes left, and takes the categories that the node lacks.
   */
  private bestSet(node: Searched, column: ByteColumn, l2: number): Found {
    const {meanGradients} = this
    const sums = node.histogram.subarray(2 * column.firstBin)
    const bins: number[] = []
    for (let bin = 0; bin < column.binCount; bin++) {
      if (!isFilled(sums, bin)) continue
      bins.push(bin)
      meanGradients[bin] = sums[2 * bin] / (sums[2 * bin + 1] + l2 || 1)
    }
    bins.sort((left, right) => meanGradients[left] - meanGradients[right])
    const sortedSums = this.histograms.heap.view(Float64Array, this.sortedAddress, 2 * bins.length)
    for (const [rank, bin] of bins.entries()) {
      sortedSums[2 * rank] = sums[2 * bin]
      sortedSums[2 * rank + 1] = sums[2 * bin + 1]
    }
    if (!this.improves(this.sortedAddress, 0, bins.length - 1)) return undefined
    const lowCount = node.search[SEARCH.lastBin] + 1
    const [low, high] = [bins.slice(0, lowCount), bins.slice(lowCount)]
    const isLowLeft = isFilled(sums, 0) ? low.includes(0) : isLeftHeavier(node)
    const rightBins = (isLowLeft ? high : low).sort((left, right) => left - right)
    return {left: isLowLeft ? leftOf(node) : without(node.total, leftOf(node)), test: {rightBins}}
  }
}
