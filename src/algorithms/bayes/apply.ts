import {broadcast} from '../../core/broadcast.ts'
import type {ModelLoader} from '../../primitives/steps/apply-step.ts'
import {loadBayesModel} from './model-format.ts'
import type {BayesModel} from './model.ts'
import {featureFields} from './predict.ts'
import {scorerOf} from './scorer.ts'
import {PREDICT, type PredictParameters} from './scoring.ts'

export const applicable: ModelLoader = async (source, title) => {
  const model = await loadBayesModel(source as string | BayesModel, title)
  return {
    model,
    features: model.features.map(({name}) => name),
    name: 'prediction',
    classes: model.classes,
    planOf: (schema) => ({fields: featureFields(model, schema)}),
    map: PREDICT.name,
    call: {parameters: broadcast<PredictParameters>({scorer: scorerOf(model)}), member: 'classes'},
  }
}
