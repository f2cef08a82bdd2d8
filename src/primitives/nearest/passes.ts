import type {Broadcast} from '../../core/broadcast.ts'
import type {Pass, RowMap} from '../../core/pass.ts'
import type {Space} from './space.ts'

/** f32[anchor][feature]. A search is cheapest where they follow those of the last one with few or small changes. */
export interface Anchors extends Broadcast<Float32Array> {
  /** A shader has moved them since, so `value` tells only their number and roughly where they lie. */
  readonly isOnDevice?: true
}

export interface SearchParameters {
  space: Space
  anchors: Anchors
}

export interface Nearest {
  indices: Uint32Array
  /** Squared, between points. */
  distances?: Float32Array
}

/** Finds each row's nearest anchor and keeps it with the row. Counts the rows that a filter left to a run-off. */
export const searchPass: Pass<SearchParameters, number> = {
  name: 'nearest.search',
  combine: (left, right) => left + right,
}

export const nearestMap: RowMap<SearchParameters & {withDistances: boolean}, Nearest> = {name: 'nearest.map'}
