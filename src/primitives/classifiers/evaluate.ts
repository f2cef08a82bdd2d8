// Scores a saved model on a table whose answers are known.
import {UserError} from '../../core/errors.ts'
import type {MappedBlock} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import {quoteWord} from '../../core/shell-words.ts'
import type {Schema} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import {quotedNames, resolveColumn} from '../../table/columns.ts'
import {matchColumns, type TrainedLayout} from '../../table/find-columns.ts'
import type {Judge, JudgedRows} from './judge.ts'
import type {EvaluateOptions} from './options.ts'
import type {Curves} from './ranking.ts'
import {
  type ClassScores,
  ClassTally,
  MOST_CONFUSION_CLASSES,
  type NumberScores,
  NumberTally,
  type PredictedNumbers,
} from './scores.ts'
import {foldedName} from './spellings.ts'

/** Enough for a message. A column with another text in every row must not fill the memory. */
const MOST_UNSEEN_LABELS = 1000

export function labelColumnOf(model: Required<TrainedLayout>, schema: Schema, {label}: EvaluateOptions): number {
  return label === undefined ? matchColumns([model.label], model, schema)[0] : resolveColumn(label, schema, '--label')
}

const noLabel = (labelName: string): UserError =>
  new UserError(`No row has a label in column "${labelName}".`, {
    code: 'no-rows',
    cure: 'Evaluation needs the true answers. Use `predict` for rows without them.',
  })

function noKnownLabel(labels: string[], classes: string[]): UserError {
  const byFoldedName = new Map(classes.map((name) => [foldedName(name), name]))
  const pairs = labels.flatMap((label) => {
    const match = byFoldedName.get(foldedName(label))
    return match === undefined ? [] : [`--label-map ${quoteWord(`${label}=${match}`)}`]
  })
  return new UserError(
    `No label is a class of the model. The labels are ${quotedNames(labels)}; the classes are ${quotedNames(classes)}.`,
    {
      code: 'unknown-labels',
      cure:
        pairs.length > 0
          ? `If they mean the same, add ${pairs.join(' ')}`
          : 'Pair them with --label-map FROM=TO, or name the right column with --label.',
    },
  )
}

/** Says why a score is absent. */
export function noteAbsentScores({confusion, auc}: ClassScores, run: Run): void {
  const most = countOf(MOST_CONFUSION_CLASSES, 'class', 'classes')
  if (!confusion) run.note('confusion-left-out', `Left out the confusion matrix, as there are over ${most}.`)
  if (auc === null) run.note('ranking-left-out', 'AUC and average precision need rows of both classes.')
}

export async function scoreClasses(
  blocks: AsyncIterable<MappedBlock<JudgedRows>>,
  judge: Judge,
  labelName: string,
  run: Run,
): Promise<{scores: ClassScores; curves?: Curves}> {
  const tally = new ClassTally(judge)
  const unseenLabels = new Set<string>()
  for await (const {output} of blocks) {
    if (!output) continue
    tally.add(output)
    for (const text of output.unseenLabels) if (unseenLabels.size < MOST_UNSEEN_LABELS) unseenLabels.add(text)
  }
  if (tally.rowCount === 0) throw noLabel(labelName)
  const {scores, curves} = tally.finish()
  const unseen = [...unseenLabels].sort()
  if (scores.unseenClassRows === tally.rowCount) throw noKnownLabel(unseen, judge.classes)
  if (scores.unseenClassRows > 0) {
    const message = `Counted ${countOf(scores.unseenClassRows, 'row')} as wrong for a class that the model lacks`
    run.note('unseen-classes', `${message}: ${quotedNames(unseen, 5)}.`)
  }
  noteAbsentScores(scores, run)
  return {scores, curves}
}

export async function scoreNumbers(
  blocks: AsyncIterable<MappedBlock<PredictedNumbers>>,
  labelName: string,
): Promise<NumberScores> {
  const tally = new NumberTally()
  for await (const {output} of blocks) if (output) tally.add(output)
  if (tally.rowCount === 0) throw noLabel(labelName)
  return tally.finish().scores
}
