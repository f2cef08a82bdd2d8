// What k-means asks of workers. reference.ts says in plain code what each step computes.

import type {Pass} from '../../core/pass.ts'
import {addTotals, type Totals} from '../../primitives/fixed-point.ts'
import type {Space} from '../../primitives/nearest/space.ts'

export interface CentroidParameters {
  space: Space
  centroids: Float32Array
}

/** A cluster's totals are its sum for each feature, its row count, and with weights their sum. */
export const totalsPerCluster = ({slots, weightSlot}: Space): number => slots.length + (weightSlot < 0 ? 1 : 2)

export interface KMeansPartial {
  /** [cluster][totalsPerCluster]. The next step may reuse their memory. */
  totals: Totals
  /** Rows that a filter could not decide. It tells of speed alone. */
  runOffCount: number
}

/** Assigns every row to its nearest centroid, and sums the clusters. */
export const stepPass: Pass<CentroidParameters, KMeansPartial> = {
  name: 'kmeans.step',
  combine: (left, right) => ({
    totals: addTotals(left.totals, right.totals),
    runOffCount: left.runOffCount + right.runOffCount,
  }),
}

/** A row's cost is its weight times its squared distance to the nearest centroid; with no centroid, its weight. */
export interface CostParameters extends CentroidParameters {
  /** A power of two that turns costs into integers whose total is below 2^51. */
  scale: number
}

export const MAX_TRIAL_COUNT = 6

export interface BlockPotentials {
  blockId: number
  /** The block's summed cost as it is, then with each trial point as one more centroid. */
  potentials: number[]
}

const concatenate = <Item>(left: Item[], right: Item[]): Item[] => left.concat(right)

export const potentialsPass: Pass<CostParameters & {trials: Float32Array}, BlockPotentials[]> = {
  name: 'kmeans.potentials',
  combine: concatenate,
}

/** The row of a block at which its running total of costs passes `offset`. */
export interface Target {
  blockId: number
  offset: number
}

export interface LocatedRows {
  /** Positions in `targets`. */
  targets: number[]
  /** f32[target][feature], in stored units. */
  values: Float32Array
}

export const locatePass: Pass<CostParameters & {targets: Target[]}, LocatedRows[]> = {
  name: 'kmeans.locate',
  combine: concatenate,
}

export interface FarRow {
  distance: number
  blockId: number
  row: number
  cluster: number
  weight: number
  values: Float32Array
}

export interface FarRows {
  count: number
  rows: FarRow[]
}

export const byFarthest = (
  left: Pick<FarRow, 'distance' | 'blockId' | 'row'>,
  right: Pick<FarRow, 'distance' | 'blockId' | 'row'>,
): number => right.distance - left.distance || left.blockId - right.blockId || left.row - right.row

/** The `count` rows that are farthest from their centroids, among those with any distance and any weight. */
export const farthestPass: Pass<CentroidParameters & {count: number}, FarRows> = {
  name: 'kmeans.farthest',
  combine: ({count, rows}, right) => ({count, rows: rows.concat(right.rows).sort(byFarthest).slice(0, count)}),
}

export interface ChoiceParameters {
  space: Space
  /** The holder of this block does the work. */
  blockId: number
  /** f32[candidate][feature] and their weights, which are at most 1. */
  points: Float32Array
  weights: Float32Array
  first: number
  trialCount: number
  /** f32[k − 1][trialCount], each in [0, 1). */
  draws: Float32Array
}

/** Greedy k-means++ among a few weighted points. It gives their positions. */
export const choosePass: Pass<ChoiceParameters, number[]> = {name: 'kmeans.choose', combine: concatenate}
