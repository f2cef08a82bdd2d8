import {broadcast} from '../../core/broadcast.ts'
import type {Fleet, MappedBlock} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import type {Field} from '../../core/table.ts'
import {labelColumnOf, scoreClasses} from '../../primitives/classifiers/evaluate.ts'
import type {JudgedRows} from '../../primitives/classifiers/judge.ts'
import {type EvaluateOptions, judgeOf} from '../../primitives/classifiers/options.ts'
import type {Curves} from '../../primitives/classifiers/ranking.ts'
import type {ClassScores} from '../../primitives/classifiers/scores.ts'
import type {TableToPredict} from '../../primitives/steps/open.ts'
import type {BayesModel} from './model.ts'
import {type BayesPredictReport, featureFields, Remarked} from './predict.ts'
import {scorerOf} from './scorer.ts'
import {JUDGE, judgingCost} from './scoring.ts'

export interface BayesEvaluation extends BayesPredictReport, ClassScores {}

export async function evaluateBayesOn(
  model: BayesModel,
  {table, schema}: TableToPredict,
  options: EvaluateOptions,
  fleet: Fleet,
  run: Run,
): Promise<{evaluation: BayesEvaluation; curves?: Curves}> {
  const judge = judgeOf(model.classes, options)
  const column = labelColumnOf(model, schema, options)
  const fields: Field[] = [...featureFields(model, schema), {kind: 'text', column, missing: 'drop'}]
  const parameters = broadcast({scorers: [scorerOf(model)], judge, labelSlot: model.features.length})
  const stream = table.stream({fields, fixedNarrowing: true}, JUDGE, parameters, judgingCost(judge))
  const remarked = new Remarked(run)
  async function* blocks(): AsyncGenerator<MappedBlock<JudgedRows>> {
    for await (const block of remarked.watch(stream)) yield {...block, output: block.output?.byFold[0]}
  }
  const {scores, curves} = await run.stage('predict', () =>
    scoreClasses(blocks(), judge, schema.columns[column].name, run),
  )
  return {evaluation: {...scores, ...remarked.report(model, fleet, stream.extent)}, curves}
}
