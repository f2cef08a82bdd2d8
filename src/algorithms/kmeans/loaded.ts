import {beginCall, type CallOptions, type LoadedTable, pickFeatures, refuseGaps} from '../../primitives/loaded-table.ts'
import {deliverKMeans, type KMeansOutputs, type KMeansResult} from './library.ts'
import {deliverRange, type RangeOptions} from './library-range.ts'
import type {KRangeReport} from './range.ts'
import {type FitOptions, fitSettings} from './settings.ts'
import {type LoadedTraining, trainLoaded} from './train.ts'

export interface KMeansMethods {
  kmeans(
    options?: CallOptions & FitOptions & KMeansOutputs & {standardize?: boolean; distance?: boolean},
  ): Promise<KMeansResult>
  chooseK(options: CallOptions & RangeOptions & {standardize?: boolean}): Promise<KRangeReport>
}

async function prepareKMeans(
  loaded: LoadedTable,
  {run, dataset}: ReturnType<typeof beginCall>,
  options: CallOptions & FitOptions & {standardize?: boolean},
): Promise<LoadedTraining> {
  const {schema} = loaded
  const {weightSlot, inputColumns} = loaded.layout
  const picked = pickFeatures(loaded, options, false)
  refuseGaps(loaded, picked, 'k-means')
  const [names, slots] = [picked.map(({name}) => name), picked.map(({slot}) => slot)]
  const missing = loaded.options.missing === 'drop' ? 'drop' : 'error'
  const features = {names, slots, weightSlot, standardize: options.standardize ?? false, metric: 'euclidean' as const}
  return {
    schema,
    dataset,
    selection: {features, columns: slots.map((slot) => dataset.plan.fields[slot].column), missing},
    settings: await fitSettings(options, names, run),
    reading: {inputColumns, missing, na: loaded.options.na},
  }
}

export function kmeansMethods(loaded: LoadedTable): KMeansMethods {
  const {fleet} = loaded
  return {
    async kmeans(options = {}) {
      const call = beginCall(loaded, options)
      return deliverKMeans(
        async () => trainLoaded(fleet, call.run, await prepareKMeans(loaded, call, options), options),
        options,
      )
    },

    async chooseK(options) {
      const call = beginCall(loaded, options)
      return deliverRange(fleet, call.run, ({k}) => prepareKMeans(loaded, call, {...options, k}), options)
    },
  }
}
