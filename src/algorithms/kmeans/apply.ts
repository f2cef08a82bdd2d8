import {nearestMap} from '../../primitives/nearest/passes.ts'
import type {ModelLoader} from '../../primitives/steps/apply-step.ts'
import {planOf, searchOf} from './library-predict.ts'
import {loadKMeansModel} from './model-file.ts'
import type {KMeansModel} from './types.ts'

export const applicable: ModelLoader = async (source, title) => {
  const model = await loadKMeansModel(source as string | KMeansModel, title)
  return {
    model,
    features: model.columns,
    name: 'cluster',
    classes: model.sizes.map((_, cluster) => String(cluster)),
    planOf: (schema) => planOf(model, schema),
    map: nearestMap.name,
    call: {parameters: {...searchOf(model), withDistances: false}, member: 'indices'},
  }
}
