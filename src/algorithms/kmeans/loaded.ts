import type {CheckpointOptions} from '../../output/checkpoint.ts'
import {
  beginCall,
  type CallOptions,
  type LoadedTable,
  pickFeatures,
  refuseGaps,
  withRereading,
} from '../../primitives/loaded-table.ts'
import type {KMeansOutputs} from './deliver.ts'
import {deliverKMeans, type KMeansResult} from './library.ts'
import {deliverRange, type RangeOptions} from './library-range.ts'
import {type FeatureOptions, featuresOf, type Selection} from './load.ts'
import type {Job} from './prepare.ts'
import type {KRangeReport} from './range.ts'
import type {FitOptions} from './settings.ts'

type Options = CallOptions & Pick<FeatureOptions, 'standardize' | 'metric' | 'missing'> & CheckpointOptions

export interface KMeansMethods {
  kmeans(options?: Options & FitOptions & KMeansOutputs): Promise<KMeansResult>
  chooseK(options: Omit<Options, keyof CheckpointOptions> & RangeOptions): Promise<KRangeReport>
}

/** Cosine, another rule for missing cells and a checkpoint's fingerprint need the table read again, for this call alone. */
async function withJob<Result>(
  loaded: LoadedTable,
  options: Options,
  use: (job: Job) => Promise<Result>,
): Promise<Result> {
  const {
    fleet,
    table,
    remembered,
    rows: {plan},
    layout: {weightSlot},
  } = loaded
  const {run, dataset} = beginCall(loaded, options)
  const picked = pickFeatures(loaded, options, false)
  const loadedRule = loaded.options.missing === 'drop' ? 'drop' : 'error'
  const {missing = loadedRule} = options
  if (missing === 'error') refuseGaps(loaded, picked, 'k-means')
  const slots = picked.map(({slot}) => slot)
  const features = featuresOf(
    picked.map(({name}) => name),
    weightSlot !== undefined,
    options,
  )
  const selection: Selection = {
    features,
    columns: slots.map((slot) => plan.fields[slot].column),
    weightColumn: plan.fields[weightSlot ?? -1]?.column,
    missing,
    na: loaded.options.na,
    required: plan.fields.filter((field, slot) => field.missing === 'drop' && !slots.includes(slot)),
  }
  if (features.metric === 'euclidean' && missing === loadedRule && options.checkpoint === undefined) {
    return use({
      fleet,
      run,
      table,
      selection: {...selection, features: {...features, slots, weightSlot}},
      loaded: dataset,
      remembered,
    })
  }
  return withRereading(loaded, options, (rereading) => use({fleet, run, table: rereading, selection, remembered}))
}

export const kmeansMethods = (loaded: LoadedTable): KMeansMethods => ({
  kmeans: (options = {}) => withJob(loaded, options, (job) => deliverKMeans(async () => job, options)),
  chooseK: (options) => withJob(loaded, options, (job) => deliverRange(async () => job, options)),
})
