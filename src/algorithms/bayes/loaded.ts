// Naive Bayes on a table that the library has loaded.
import {broadcast} from '../../core/broadcast.ts'
import {refuseFlag, UserError} from '../../core/errors.ts'
import type {Dataset} from '../../core/fleet.ts'
import type {RunOptions} from '../../core/run.ts'
import {beginCall, type CallOptions, labelOf, type LoadedTable, pickFeatures} from '../../primitives/loaded-table.ts'
import {refuseOtherSteps} from '../../primitives/steps/replay.ts'
import {narrowingOf} from '../../primitives/stored-values.ts'
import {textColumnsOf, textSlotsAfter} from './layout.ts'
import {deliverTraining, type TrainingOutputs} from './library.ts'
import {loadBayesModel} from './model-format.ts'
import type {BayesModel} from './model.ts'
import type {BayesLayoutOptions, FitOptions} from './options.ts'
import {type BayesPredictReport, Remarked} from './predict.ts'
import {type Scorer, scorerOf} from './scorer.ts'
import {type Classes, CLASSIFY_ALL, fitsBytes, giveBack, type Remarks} from './scoring.ts'
import {type BayesTraining, trainLoaded} from './train.ts'

export interface LoadedPrediction {
  /** For each loaded row, its position in `report.classes`. */
  predictions: Classes
  report: BayesPredictReport
}

export interface BayesMethods {
  /** The columns of `text` are read from the input again. */
  trainBayes(
    options?: CallOptions & FitOptions & TrainingOutputs & Pick<BayesLayoutOptions, 'text'>,
  ): Promise<BayesTraining>
  /** Predictions are bytes, or words past 255 classes. `into` is an array of that kind to fill, in place of a new one. */
  predictBayes(model: string | BayesModel, options?: RunOptions & {into?: Classes}): Promise<LoadedPrediction>
}

/** The model for cells as they were narrowed in this table, and the slot of each of its features. */
function matchLoaded(model: BayesModel, {layout, rows, remembered}: LoadedTable): {model: BayesModel; slots: number[]} {
  refuseOtherSteps(model, remembered())
  const loaded = new Map(layout.features.map((feature) => [feature.name, feature]))
  const slots = model.features.map(({name, kind}) => {
    const wanted = kind === 'binned' ? 'gaussian' : kind
    const found = loaded.get(name)
    if (found?.kind === wanted) return found.slot
    throw new UserError(`The model needs "${name}" as a ${kind} column, which the dataset does not hold.`, {
      code: 'missing-column',
      column: name,
      cure:
        kind === 'words'
          ? 'Free text is not loaded: call predictBayes(model, input).'
          : 'Load the table with the `label`, `categorical` and `multinomial` of training.',
    })
  })
  const features = model.features.map((feature, at) =>
    'scale' in feature ? {...feature, ...narrowingOf(rows, slots[at])} : feature,
  )
  return {model: {...model, features}, slots}
}

export async function classifyLoaded(
  dataset: Dataset,
  scorer: Scorer,
  into: Classes,
  remark: (remarks: Remarks) => void,
): Promise<void> {
  const firstRows = new Map(dataset.blocks.map(({id, firstRow}) => [id, firstRow]))
  for (const {blocks, classes, ...remarks} of await dataset.pass(CLASSIFY_ALL, broadcast(scorer))) {
    for (const {id, start, rowCount} of blocks) into.set(classes.subarray(start, start + rowCount), firstRows.get(id))
    giveBack(classes)
    remark(remarks)
  }
}

export function bayesMethods(loaded: LoadedTable): BayesMethods {
  const {fleet, table, schema} = loaded
  return {
    async trainBayes(options = {}) {
      const {run, dataset} = beginCall(loaded, options)
      const texts = textSlotsAfter(dataset.plan, schema, textColumnsOf(schema, options))
      const features = pickFeatures(loaded, options, true)
        .filter(({name}) => !texts.some((text) => text.name === name))
        .map((feature) =>
          feature.kind === 'gaussian' && options.bins !== undefined ? {...feature, kind: 'binned' as const} : feature,
        )
      const layout = {...loaded.layout, label: labelOf(loaded, 'Naive Bayes'), features, texts}
      return deliverTraining(options, () =>
        trainLoaded(
          {fleet, table, dataset, layout, na: loaded.options.na, remembered: loaded.remembered()},
          options,
          run,
        ),
      )
    },

    async predictBayes(modelOrPath, options = {}) {
      const {run, dataset} = beginCall(loaded, options)
      const {model, slots} = matchLoaded(await loadBayesModel(modelOrPath), loaded)
      const type = fitsBytes(model.classes.length) ? Uint8Array : Uint32Array
      const {into: predictions = new type(dataset.rowCount)} = options
      if (!(predictions instanceof type) || predictions.length !== dataset.rowCount) {
        refuseFlag('`into` does not fit the predictions.', `Give a ${type.name} of length ${dataset.rowCount}.`)
      }
      const remarked = new Remarked(run)
      await run.stage('predict', () =>
        classifyLoaded(dataset, scorerOf(model, slots), predictions, (remarks) => remarked.add(remarks)),
      )
      return {predictions, report: remarked.report(model, fleet, dataset)}
    },
  }
}
