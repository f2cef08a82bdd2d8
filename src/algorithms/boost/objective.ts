// The loss that a fit lowers: where its scores start, and the fixed point in which its gradients are summed.
import type {Dataset} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import {extentOf, narrowingOf} from '../../primitives/stored-values.ts'
import {exponentAbove, totalAsNumber} from '../../primitives/fixed-point.ts'
import {broadcast} from '../../core/broadcast.ts'
import {type Growth, type Labels, type Losses, TALLY, TOTAL_ONE} from './kernels.ts'
import type {BoostModel} from './model.ts'

/** The shaders count a probability in this many parts of 1. */
const CERTAIN = 2 ** 24
/** A class with no weight among the training rows starts at this share. */
const LEAST_SHARE = 1e-7
/** A split must gain this much for each unit of a row's weight, and with a numeric label of its squared error. */
const LEAST_GAIN = 1e-6

/** A power of two, within f32, that brings this size below 1. */
const factorFor = (size: number): number => 2 ** -Math.max(-126, Math.min(126, exponentAbove(size)))

export function labelsOf(dataset: Dataset, slot: number, classes?: string[], weightSlot?: number): Labels {
  const {min, max} = dataset.summaries[slot]
  const factor = classes ? 1 : factorFor(max - min || Math.abs(max))
  const weights =
    weightSlot === undefined ? undefined : {slot: weightSlot, factor: factorFor(extentOf(dataset, weightSlot))}
  return {slot, classes, factor, centre: classes ? 0 : Math.fround(min * factor), weights}
}

export interface Tally {
  /** By class. A numeric label has one. */
  rowCounts: number[]
  weights: number[]
  /** Of a numeric label, as `Labels` counts it. */
  mean: number
}

export async function tally(dataset: Dataset, labels: Labels): Promise<Tally> {
  const totals = await dataset.pass(TALLY, broadcast(labels))
  const byClass = (part: number): number[] =>
    (labels.classes ?? ['']).map((_, place) => totalAsNumber(totals, 3 * place + part))
  const weights = byClass(1)
  return {
    rowCounts: byClass(0),
    weights: weights.map((weight) => weight / TOTAL_ONE),
    mean: byClass(2)[0] / weights[0],
  }
}

/** The scales of one round's integers, and what those integers are worth. */
export interface Units extends Pick<Growth, 'gradientScale' | 'hessianScale'> {
  /** A gradient and a hessian of 1, for a row whose weight is 1 in the file. */
  gradientOne: number
  hessianOne: number
  leastGain: number
}

export class Objective {
  readonly labels: Labels
  readonly base: number[]
  readonly regression: BoostModel['regression']
  private readonly rowCount: number
  private readonly meanWeight: number
  /** What a stored weight times its factor is worth in the file. */
  private readonly weightUnit: number

  constructor(dataset: Dataset, labels: Labels, {rowCounts, weights, mean}: Tally) {
    const total = sumOf(weights)
    this.rowCount = sumOf(rowCounts)
    this.meanWeight = total / this.rowCount
    const {weights: weighing} = labels
    this.weightUnit = weighing ? 1 / (weighing.factor * narrowingOf(dataset, weighing.slot).scale) : 1
    if (labels.classes) {
      const logs = weights.map((weight) => Math.log(Math.max(weight / total, LEAST_SHARE)))
      const middle = sumOf(logs) / logs.length
      const base = logs.length === 2 ? [logs[1] - logs[0]] : logs.map((log) => log - middle)
      this.base = base.map((score) => Number(score.toPrecision(6)))
      this.labels = labels
      return
    }
    const {offset, scale} = narrowingOf(dataset, labels.slot)
    const [centre, unit] = [Math.fround(labels.centre + mean), 1 / (labels.factor * scale)]
    this.base = [0]
    this.labels = {...labels, centre}
    this.regression = {offset: offset + centre * unit, unit}
  }

  /** The log loss or the root mean squared error: of the training rows, and of those kept aside. */
  lossesOf({totals}: Losses): [training: number, aside: number] {
    const lossAt = (first: number): number => {
      const mean = totalAsNumber(totals, first) / totalAsNumber(totals, first + 1)
      return this.regression ? Math.sqrt(mean) * this.regression.unit : mean
    }
    return [lossAt(0), lossAt(2)]
  }

  /**
   * A row of typical size gets 24 bits, or fewer where the rows are so many that a sum could pass 2^52. No row gets more
   * than 30. Both follow from totals over all rows, so every worker rounds alike.
   */
  unitsFor({totals, peak}: Losses): Units {
    const {rowCount, meanWeight, weightUnit, regression} = this
    const typicalLimit = 2 ** Math.min(24, 52 - exponentAbove(rowCount))
    const scaleFor = (typical: number, largest: number): number =>
      2 ** (exponentAbove(Math.min(typicalLimit / typical, 2 ** 30 / largest)) - 1)
    const scale = scaleFor(meanWeight, 1)
    const gainOfRow = LEAST_GAIN * meanWeight * weightUnit
    if (!regression) {
      // XGBoost doubles the hessian of many classes, which keeps a round's trees from overshooting together.
      const hessianScale = (scale / CERTAIN ** 2) * (this.base.length > 1 ? 2 : 1)
      const one = scale / weightUnit
      return {gradientScale: scale / CERTAIN, hessianScale, gradientOne: one, hessianOne: one, leastGain: gainOfRow}
    }
    // Σ w|e| ≤ √(Σ w × Σ we²). The 1 covers what rounding took from each row's loss.
    const meanLoss = (totalAsNumber(totals, 0) / rowCount + 1) / TOTAL_ONE
    const gradientScale = scaleFor(Math.sqrt(meanWeight * meanLoss), peak)
    return {
      gradientScale,
      hessianScale: scale,
      gradientOne: gradientScale / weightUnit,
      hessianOne: scale / weightUnit,
      leastGain: (gainOfRow * meanLoss) / meanWeight,
    }
  }
}
