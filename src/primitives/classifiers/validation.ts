// Scores on the rows that are kept aside from training: those of all folds together, and of each fold.
import {refuseFlag} from '../../core/errors.ts'
import type {Run} from '../../core/run.ts'
import {countOf} from '../../core/terminal-text.ts'
import {quotedNames} from '../../table/columns.ts'
import {noteAbsentScores} from './evaluate.ts'
import type {Folds} from './folds.ts'
import type {Judge, JudgedRows} from './judge.ts'
import {type Curves, MOST_PROBABILITIES} from './ranking.ts'
import {validationText} from './score-text.ts'
import {type ClassScores, ClassTally, type NumberScores, NumberTally, type PredictedNumbers} from './scores.ts'

type Scheme = {method: 'holdout' | 'cv'; folds: number; rows: number}

type FoldScores = Pick<ClassScores, 'accuracy' | 'logLoss' | 'auc' | 'averagePrecision'>

export type ClassValidation = Scheme & ClassScores & {perFold: ({rows: number} & FoldScores)[]}
export type NumberValidation = Scheme & NumberScores & {perFold: ({rows: number} & NumberScores)[]}

/** Some rows of one fold, as predicted by a model that was trained without that fold. */
export type FoldRows<Rows> = AsyncIterable<{fold: number; rows: Rows}>

const schemeOf = ({count}: Folds, rows: number): Scheme => ({method: count > 1 ? 'cv' : 'holdout', folds: count, rows})

/** The fewest rows that surely give each fold one, and leave one to train on. */
const fewestRowsOf = ({share}: Folds): number => Math.ceil(1 / Math.min(share, 1 - share) - 1e-9)

const flagOf = ({count, share}: Folds): string => (count > 1 ? `--cv ${count}` : `--holdout ${share}`)

export function checkFoldRows(folds: Folds, rowCount: number): void {
  const fewest = fewestRowsOf(folds)
  // A holdout whose share is no unit fraction can pass over one whole run of rows.
  const needed = folds.count === 1 && fewest * Math.min(folds.share, 1 - folds.share) > 1 + 1e-9 ? 2 * fewest : fewest
  if (rowCount >= needed) return
  refuseFlag(
    `${flagOf(folds)} needs at least ${countOf(needed, 'row')}, and the table has ${rowCount}.`,
    folds.count > 1 ? 'Ask for fewer folds.' : 'Give a share nearer to 0.5.',
  )
}

/** `rowCounts` is by class. */
export function checkFoldClasses(folds: Folds, classes: string[], rowCounts: number[], run: Run): void {
  const fewest = fewestRowsOf(folds)
  const rare = classes.filter((_, place) => rowCounts[place] < fewest)
  if (rare.length === 0) return
  const [subject, them] = rare.length === 1 ? ['The class', 'it'] : ['The classes', 'them']
  const rarest = rowCounts.reduce((left, right) => Math.min(left, right))
  const [finding, flag] =
    folds.count > 1
      ? [`some folds lack ${them}`, `--cv ${rarest}`]
      : [`one side may lack ${them}`, `--holdout ${Math.ceil(100 / rarest) / 100}`]
  run.warn(
    'rare-class',
    `${subject} ${quotedNames(rare, 5)} ${rare.length === 1 ? 'has' : 'have'} fewer than ${countOf(fewest, 'row')}, ` +
      `so with ${flagOf(folds)} ${finding}. ${rarest > 1 ? `Use ${flag}, or add` : 'Add'} rows, or merge ${them} into another class.`,
  )
}

async function tallyFolds<Rows>(
  parts: FoldRows<Rows>,
  whole: {add(rows: Rows): void},
  byFold: (typeof whole)[],
): Promise<void> {
  for await (const {fold, rows} of parts) {
    whole.add(rows)
    if (byFold[fold] !== whole) byFold[fold].add(rows)
  }
}

export async function validateClasses(
  folds: Folds,
  judge: Judge,
  parts: FoldRows<JudgedRows>,
  run: Run,
): Promise<{validation: ClassValidation; curves?: Curves}> {
  const whole = new ClassTally(judge)
  const byFold = Array.from({length: folds.count}, () =>
    folds.count > 1 ? new ClassTally(judge, Math.floor(MOST_PROBABILITIES / folds.count)) : whole,
  )
  await tallyFolds(parts, whole, byFold)
  const {scores, curves} = whole.finish()
  noteAbsentScores(scores, run)
  const perFold = byFold.map((tally) => {
    const {accuracy, logLoss, auc, averagePrecision} = tally === whole ? scores : tally.finish().scores
    return {rows: tally.rowCount, accuracy, logLoss, ...(judge.decision && {auc, averagePrecision})}
  })
  const validation = {...schemeOf(folds, whole.rowCount), ...scores, perFold}
  run.note('validation', validationText(validation))
  return {validation, curves}
}

/** The folds must come one after another, each in the input's order. */
export async function validateNumbers(
  folds: Folds,
  parts: FoldRows<PredictedNumbers>,
  run: Run,
): Promise<NumberValidation> {
  const whole = new NumberTally()
  const byFold = Array.from({length: folds.count}, () => new NumberTally())
  await tallyFolds(parts, whole, byFold)
  const perFold = byFold.map((tally) => ({rows: tally.rowCount, ...tally.finish().scores}))
  const validation = {...schemeOf(folds, whole.rowCount), ...whole.finish().scores, perFold}
  run.note('validation', validationText(validation))
  return validation
}
