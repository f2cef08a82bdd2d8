// A worker's part in scoring a classifier: it holds predictions against labels, and keeps a few bytes for each row.
import {addToTotal, createTotals, type Totals} from '../fixed-point.ts'

export interface ClassPredictions {
  /** By row, the place of its class. */
  classes: Uint32Array
  /** f64[row][class] */
  probabilities?: Float64Array
}

/** For two classes. */
export interface Decision {
  positive: number
  /** The positive class is predicted from this probability on. Without it, the likelier class is. */
  threshold?: number
}

export interface Judge {
  classes: string[]
  /** Labels that stand for a class of another name, with its place. */
  aliases: [label: string, place: number][]
  decision?: Decision
}

/** A text slot's cells, and what their codes stand for. */
export interface Labels {
  codes: Uint32Array
  texts: readonly string[]
}

export interface JudgedRows {
  /** By row, the place of its label, or the number of classes for a label that is none of them. */
  actual: Uint32Array
  predicted: Uint32Array
  /** With two classes: by row, the probability of the positive one. */
  positives?: Float64Array
  /** One total: the log loss of the rows whose label is a class, in units of LOSS_UNIT. */
  loss: Totals
  unseenLabels: string[]
}

export const LOSS_UNIT = 2 ** -52

/** Applies the threshold, if there is one, in place. That needs the probabilities. */
export function decide({classes, probabilities}: ClassPredictions, decision: Decision | undefined): void {
  if (decision?.threshold === undefined) return
  if (!probabilities) throw new Error('A threshold needs probabilities.')
  const {positive, threshold} = decision
  for (let row = 0; row < classes.length; row++) {
    classes[row] = probabilities[2 * row + positive] >= threshold ? positive : 1 - positive
  }
}

/** The predictions come in batches of consecutive rows, so that a table of all rows by all classes is never needed. */
export function judgeRows(
  {classes, aliases, decision}: Judge,
  {codes, texts}: Labels,
  batches: Iterable<Required<ClassPredictions>>,
): JudgedRows {
  const placeOf = new Map([...classes.map((name, place) => [name, place] as const), ...aliases])
  const places = texts.map((text) => placeOf.get(text) ?? classes.length)
  const actual = codes.map((code) => places[code])
  const predicted = new Uint32Array(codes.length)
  const positives = decision && new Float64Array(codes.length)
  const loss = createTotals(1)
  let row = 0
  for (const batch of batches) {
    decide(batch, decision)
    predicted.set(batch.classes, row)
    const {probabilities} = batch
    for (let at = 0; at < probabilities.length; at += classes.length, row++) {
      if (positives) positives[row] = probabilities[at + decision.positive]
      if (actual[row] === classes.length) continue
      // scikit-learn's floor, which keeps the loss finite.
      const chance = Math.max(Number.EPSILON, probabilities[at + actual[row]])
      if (chance < 1) addToTotal(loss, 0, Math.round(-Math.log(chance) / LOSS_UNIT))
    }
  }
  return {actual, predicted, positives, loss, unseenLabels: texts.filter((text) => !placeOf.has(text))}
}
