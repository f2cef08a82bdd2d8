import {
  beginCall,
  type CallOptions,
  type LoadedTable,
  pickFeatures,
  refuseGaps,
  withRereading,
} from '../../primitives/loaded-table.ts'
import {
  type DedupeCall,
  type DedupeResult,
  deliverDedupe,
  deliverNeighbors,
  type NeighborsCall,
  type NeighborsResult,
  type WithJob,
} from './library.ts'
import type {SearchOptions} from './load.ts'

export interface NeighborsMethods {
  findNeighbors(options?: CallOptions & NeighborsCall): Promise<NeighborsResult>
  dedupe(options: CallOptions & DedupeCall): Promise<DedupeResult>
}

/** Cosine, the product and a new rule for missing cells need the table read again, for this call alone. */
const onLoaded =
  (loaded: LoadedTable, options: CallOptions & SearchOptions): WithJob =>
  (search) => {
    const {
      fleet,
      table,
      remembered,
      rows: {plan},
    } = loaded
    const {metric = 'euclidean', missing} = options
    const {run, dataset} = beginCall(loaded, options)
    const picked = pickFeatures(loaded, options, false)
    const slots = picked.map(({slot}) => slot)
    const job = {
      fleet,
      run,
      table,
      remembered,
      format: loaded.options,
      columns: slots.map((slot) => plan.fields[slot].column),
    }
    if (missing !== 'drop') refuseGaps(loaded, picked, 'A search')
    if (metric === 'euclidean' && missing === undefined) return search({...job, loaded: {rows: dataset, slots}})
    return withRereading(loaded, options, (rereading) => search({...job, table: rereading}))
  }

export const neighborsMethods = (loaded: LoadedTable): NeighborsMethods => ({
  findNeighbors: (options = {}) => deliverNeighbors(onLoaded(loaded, options), options),
  dedupe: (options) => deliverDedupe(onLoaded(loaded, options), options),
})
