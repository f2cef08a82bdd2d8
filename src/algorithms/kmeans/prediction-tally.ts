import type {MappedBlock} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import type {Nearest} from '../../primitives/nearest/passes.ts'
import {distanceOf} from './model.ts'
import {lineAt} from './outliers.ts'
import type {KMeansModel} from './types.ts'

/** From this many times the centroids' spread on, f32 distances to different centroids start to round alike. */
const MAX_REACH = 1e5
const BIN_COUNT = 16
/** The bins end at twice the outlier line, or at twice the line of this share. */
const USUAL_SHARE = 0.01

/** The diagonal of the box around the points. */
function spreadOf({points}: KMeansModel): number {
  const [lows, highs] = [points[0].slice(), points[0].slice()]
  for (const point of points) {
    for (let at = 0; at < point.length; at++) {
      lows[at] = Math.min(lows[at], point[at])
      highs[at] = Math.max(highs[at], point[at])
    }
  }
  return Math.sqrt(sumOf(lows.map((low, at) => (highs[at] - low) ** 2)))
}

/** What passes by in a prediction, for its warnings and its reports. */
export class PredictionTally {
  readonly line?: number
  readonly sizes: number[]
  /** Rows by their distance, in steps of `binWidth`. The last bin has no end. Without a width, none are counted. */
  readonly bins = Array.from({length: BIN_COUNT}, () => 0)
  readonly binWidth: number
  outlierCount = 0
  farCount = 0
  /** Among the rows, from 0. */
  firstFarRow = 0
  private readonly model: KMeansModel
  private readonly farSquares: number
  private readonly isDrawn: boolean

  constructor(model: KMeansModel, line: number | undefined, isDrawn: boolean) {
    const {outlierLines, sizes} = model
    this.model = model
    this.line = line
    this.isDrawn = isDrawn
    this.sizes = sizes.map(() => 0)
    this.binWidth = (2 * (line ?? (outlierLines ? lineAt(outlierLines, sumOf(sizes), USUAL_SHARE) : 0))) / BIN_COUNT
    this.farSquares = (MAX_REACH * spreadOf(model)) ** 2 || Number.NaN
  }

  async *counting(blocks: AsyncIterable<MappedBlock<Nearest>>): AsyncGenerator<MappedBlock<Nearest>> {
    let firstRow = 0
    for await (const block of blocks) {
      if (block.output) this.count(block.output, firstRow)
      firstRow += block.rowCount
      yield block
    }
  }

  private count({indices, distances = new Float32Array()}: Nearest, firstRow: number): void {
    const {model, line = Infinity, farSquares, binWidth} = this
    for (let row = 0; row < distances.length; row++) {
      if (distances[row] > farSquares && this.farCount++ === 0) this.firstFarRow = firstRow + row
    }
    if (!this.isDrawn && line === Infinity) return
    for (let row = 0; row < distances.length; row++) {
      const distance = distanceOf(model, distances[row])
      this.sizes[indices[row]]++
      if (distance > line) this.outlierCount++
      if (binWidth > 0) this.bins[Math.max(0, Math.min(BIN_COUNT - 1, Math.ceil(distance / binWidth) - 1))]++
    }
  }
}
