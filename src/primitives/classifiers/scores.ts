// The scores of a model on rows whose answers are known, tallied one block at a time.
import {sumOf} from '../../core/numbers.ts'
import {addTotals, createTotals, totalAsNumber} from '../fixed-point.ts'
import {type Judge, type JudgedRows, LOSS_UNIT} from './judge.ts'
import {type Curves, Ranking, type RankingScores} from './ranking.ts'

/** A ratio is null where it would divide by 0. */
export interface ClassScore {
  class: string
  /** Rows of this class, and rows predicted as it. */
  rows: number
  predicted: number
  precision: number | null
  recall: number | null
  f1: number | null
}

/** The fields of `RankingScores`, `positive` and `threshold` are for two classes. */
export interface ClassScores extends Partial<RankingScores> {
  correct: number
  accuracy: number
  /** Over the rows whose label is a class of the model. */
  logLoss: number | null
  positive?: string
  threshold?: number
  perClass: ClassScore[]
  /** [actual][predicted], over the model's classes. Absent past MOST_CONFUSION_CLASSES. */
  confusion?: number[][]
  /** Rows whose label is no class of the model, and how they were predicted. They count as wrong. */
  unseenClassRows: number
  unseenClassPredictions: number[]
}

export interface NumberScores {
  rmse: number
  mae: number
  /** Null where every row has the same label. */
  r2: number | null
}

export interface PredictedNumbers {
  actual: ArrayLike<number>
  predicted: ArrayLike<number>
}

export const MOST_CONFUSION_CLASSES = 1000

const UNRANKED: RankingScores = {auc: null, averagePrecision: null, aucError: 0, averagePrecisionError: 0}

const ratio = (part: number, whole: number): number | null => (whole === 0 ? null : part / whole)

export class ClassTally {
  rowCount = 0
  private readonly judge: Judge
  /** These four are by class. */
  private readonly rows: Float64Array
  private readonly hits: Float64Array
  private readonly predicted: Float64Array
  private readonly unseen: Float64Array
  private readonly confusion?: Float64Array
  private readonly ranking?: Ranking
  private readonly loss = createTotals(1)

  /** With `mostProbabilities`, the tally is one of many: it keeps so few, and no confusion matrix. */
  constructor(judge: Judge, mostProbabilities?: number) {
    const {length} = judge.classes
    this.judge = judge
    this.rows = new Float64Array(length)
    this.hits = new Float64Array(length)
    this.predicted = new Float64Array(length)
    this.unseen = new Float64Array(length)
    if (length <= MOST_CONFUSION_CLASSES && !mostProbabilities) this.confusion = new Float64Array(length * length)
    if (judge.decision) this.ranking = new Ranking(mostProbabilities)
  }

  add({actual, predicted, positives, loss}: JudgedRows): void {
    const {confusion, ranking} = this
    const classCount = this.rows.length
    const positive = this.judge.decision?.positive
    this.rowCount += actual.length
    addTotals(this.loss, loss)
    for (let row = 0; row < actual.length; row++) {
      const own = actual[row]
      const given = predicted[row]
      this.predicted[given]++
      if (own === classCount) {
        this.unseen[given]++
        continue
      }
      this.rows[own]++
      if (own === given) this.hits[own]++
      if (confusion) confusion[own * classCount + given]++
      if (positives) ranking?.add(positives[row], own === positive)
    }
  }

  finish(): {scores: ClassScores; curves?: Curves} {
    const {classes, decision} = this.judge
    const {confusion} = this
    const perClass = classes.map((name, place): ClassScore => {
      const [hits, rows, predicted] = [this.hits[place], this.rows[place], this.predicted[place]]
      const f1 = ratio(2 * hits, rows + predicted)
      return {class: name, rows, predicted, precision: ratio(hits, predicted), recall: ratio(hits, rows), f1}
    })
    const correct = sumOf([...this.hits])
    const unseenClassPredictions = [...this.unseen]
    const unseenClassRows = sumOf(unseenClassPredictions)
    const ranked = this.ranking?.measure()
    const scores = {
      correct,
      accuracy: correct / this.rowCount,
      logLoss: ratio(totalAsNumber(this.loss, 0) * LOSS_UNIT, this.rowCount - unseenClassRows),
      ...(decision && {...(ranked?.scores ?? UNRANKED), positive: classes[decision.positive]}),
      ...(decision?.threshold !== undefined && {threshold: decision.threshold}),
      perClass,
      ...(confusion && {
        confusion: classes.map((_, own) => [...confusion.subarray(own * classes.length, (own + 1) * classes.length)]),
      }),
      unseenClassRows,
      unseenClassPredictions,
    }
    return {scores, curves: ranked?.curves}
  }
}

/** Its sums are f64, so the rows must come in an order that does not depend on the fleet. */
export class NumberTally {
  rowCount = 0
  private mean = 0
  private scatter = 0
  private squaredError = 0
  private absoluteError = 0

  add({actual, predicted}: PredictedNumbers): void {
    for (let row = 0; row < actual.length; row++) {
      const error = predicted[row] - actual[row]
      const gap = actual[row] - this.mean
      this.mean += gap / ++this.rowCount
      this.scatter += gap * (actual[row] - this.mean)
      this.squaredError += error * error
      this.absoluteError += Math.abs(error)
    }
  }

  finish(): {scores: NumberScores} {
    const {rowCount, scatter, squaredError, absoluteError} = this
    const r2 = scatter === 0 ? null : 1 - squaredError / scatter
    return {scores: {rmse: Math.sqrt(squaredError / rowCount), mae: absoluteError / rowCount, r2}}
  }
}
