// Scores the rows that were trained on: each fold by a model that has not seen it, or all by the model itself.
import {broadcast} from '../../core/broadcast.ts'
import type {Table} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import type {Run} from '../../core/run.ts'
import type {Folds} from '../../primitives/classifiers/folds.ts'
import type {JudgedRows} from '../../primitives/classifiers/judge.ts'
import {judgeOf} from '../../primitives/classifiers/options.ts'
import type {Curves} from '../../primitives/classifiers/ranking.ts'
import {type ClassScores, ClassTally} from '../../primitives/classifiers/scores.ts'
import {type ClassValidation, type FoldRows, validateClasses} from '../../primitives/classifiers/validation.ts'
import {type Fit, fitBayes} from './fit.ts'
import type {BayesLayout} from './layout.ts'
import type {BayesModel} from './model.ts'
import {type Scorer, scorerOf} from './scorer.ts'
import {JUDGE, type JudgeParameters, judgingCost} from './scoring.ts'
import {lessFold, type Training} from './training.ts'
import type {CountedWords} from './words/count.ts'

export interface Trained {
  table: Table
  training: Training
  layout: BayesLayout
  fit: Fit
  words?: CountedWords
  /** Adds the words, less those of a fold, and what the user gave. */
  complete(this: void, fit: Fit, fold?: number): BayesModel
}

/** The folds whose models fit in this much memory are scored in one sweep. */
const SWEEP_BYTES = 256 * 2 ** 20

const bytesOf = ({costs, roundedCosts, words}: Scorer): number =>
  sumOf(
    [costs, roundedCosts, ...words.flatMap(({index, rebates}) => [index.slots, index.records, rebates])].map(
      ({byteLength}) => byteLength,
    ),
  )

const slotsOf = ({features, texts}: BayesLayout): number[] => [...features, ...texts].map(({slot}) => slot)

async function* sweep(
  {table, training: {dataset}, layout, words}: Trained,
  parameters: Omit<JudgeParameters, 'labelSlot'>,
): FoldRows<JudgedRows> {
  const {folds, firstFold = 0} = parameters
  const sent = broadcast({...parameters, labelSlot: layout.label.slot, folds: words ? words.folds : folds})
  // Rows on a device would be scored on one thread, so they are read again unless their folds are needed.
  const blocks =
    words?.stream(JUDGE, sent) ??
    (folds ? dataset.map(JUDGE, sent) : table.stream(dataset.plan, JUDGE, sent, judgingCost(parameters.judge)))
  for await (const {output} of blocks) {
    for (const [place, rows] of output?.byFold.entries() ?? []) yield {fold: firstFold + place, rows}
  }
}

export function validateBayes(
  trained: Trained,
  folds: Folds,
  run: Run,
): Promise<{validation: ClassValidation; curves?: Curves}> {
  const {training, layout, fit, complete} = trained
  const judge = judgeOf(fit.model.classes)
  async function* foldRows(): FoldRows<JudgedRows> {
    for (let index = 0; index < folds.count; ) {
      const firstFold = index
      const scorers: Scorer[] = []
      for (; index < folds.count && sumOf(scorers.map(bytesOf)) < SWEEP_BYTES; index++) {
        run.progress({stage: 'validating', done: index, total: folds.count, unit: 'folds'})
        scorers.push(
          scorerOf(complete(await fitBayes(lessFold(training, {folds, index}), fit.places), index), slotsOf(layout)),
        )
      }
      yield* sweep(trained, {scorers, judge, folds, firstFold})
    }
  }
  return validateClasses(folds, judge, foldRows(), run)
}

export async function scoreTrainingRows(
  trained: Trained,
  model: BayesModel,
): Promise<{scores: ClassScores; curves?: Curves}> {
  const judge = judgeOf(model.classes)
  const tally = new ClassTally(judge)
  for await (const {rows} of sweep(trained, {scorers: [scorerOf(model, slotsOf(trained.layout))], judge}))
    tally.add(rows)
  return tally.finish()
}
