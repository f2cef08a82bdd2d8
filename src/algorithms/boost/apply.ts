import {broadcast} from '../../core/broadcast.ts'
import type {ModelLoader} from '../../primitives/steps/apply-step.ts'
import {binningOfModel} from './binning.ts'
import {PREDICT, type Prediction} from './kernels.ts'
import type {BoostModel} from './model.ts'
import {loadBoostModel} from './model-format.ts'
import {forestOf} from './packing.ts'
import {featureFields} from './predict.ts'

export const applicable: ModelLoader = async (source, title) => {
  const model = await loadBoostModel(source as string | BoostModel, title)
  const {classes, regression} = model
  const parameters: Prediction = {...forestOf(model, broadcast(binningOfModel(model))), regression}
  return {
    model,
    features: model.features.map(({name}) => name),
    name: 'prediction',
    classes,
    planOf: (schema) => ({fields: featureFields(model, schema)}),
    map: PREDICT.name,
    call: {parameters, member: classes ? 'classes' : 'numbers'},
  }
}
