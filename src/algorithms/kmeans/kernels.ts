// What k-means asks of workers. reference.ts says in plain code what each step computes.

import type {Pass, WarmUp} from '../../core/pass.ts'
import {addTotals, type Totals} from '../../primitives/fixed-point.ts'
import type {Anchors} from '../../primitives/nearest/passes.ts'
import type {SpaceShape, Space} from '../../primitives/nearest/space.ts'
import {addChanges, type Changes} from './changes.ts'

export interface CentroidParameters {
  space: Space
  centroids: Anchors
}

/** A cluster's totals are its sum for each feature, its row count, and with weights their sum. */
export const totalsPerCluster = ({slots, weightSlot}: Space): number => slots.length + (weightSlot < 0 ? 1 : 2)

export interface StepParameters extends CentroidParameters {
  /** The handle of the centroids whose totals the combiner has. */
  since?: string
}

/** The next step may reuse its memory. */
export interface KMeansPartial {
  /** Of rows that stay on their worker: the changes `since`, or else all of their sums. */
  kept: Changes
  keptRowCount: number
  /** The kept rows that gave changes alone. */
  continuedRowCount: number
  /** All the sums of the rows that are streamed. */
  streamed: Changes
  /** Rows that a filter could not decide. It tells of speed alone. */
  runOffCount: number
}

/** Assigns every row to its nearest centroid, and sums the clusters. */
export const stepPass: Pass<StepParameters, KMeansPartial> = {
  name: 'kmeans.step',
  combine: (left, right) => ({
    kept: addChanges(left.kept, right.kept),
    keptRowCount: left.keptRowCount + right.keptRowCount,
    continuedRowCount: left.continuedRowCount + right.continuedRowCount,
    streamed: addChanges(left.streamed, right.streamed),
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
export interface CostTarget {
  blockId: number
  offset: number
}

export interface LocatedRows {
  /** Positions in `targets`. */
  targets: number[]
  /** f32[target][feature], in stored units. */
  values: Float32Array
}

export const locatePass: Pass<CostParameters & {targets: CostTarget[]}, LocatedRows[]> = {
  name: 'kmeans.locate',
  combine: concatenate,
}

export interface RankedRow {
  key: number
  blockId: number
  row: number
}

export interface TopRows<Row> {
  count: number
  /** With their stored features. */
  rows: (RankedRow & {values: Float32Array} & Row)[]
}

export const byKey = (left: RankedRow, right: RankedRow): number =>
  right.key - left.key || left.blockId - right.blockId || left.row - right.row

const keepTop = <Row>({count, rows}: TopRows<Row>, right: TopRows<Row>): TopRows<Row> => ({
  count,
  rows: rows.concat(right.rows).sort(byKey).slice(0, count),
})

export type FarRows = TopRows<{cluster: number; weight: number}>

export interface FarParameters extends CentroidParameters {
  count: number
  /** The centroids are those at which a fit began, and stand for the ones that the device now has. */
  areResident?: boolean
}

/** The `count` rows that are farthest from their centroids, among those with any distance and any weight. */
export const farthestPass: Pass<FarParameters, FarRows> = {
  name: 'kmeans.farthest',
  combine: keepTop,
}

export interface DrawParameters extends CentroidParameters {
  count: number
  /** 32 random bits. */
  salt: number
  /** Of each block: its id, then its first row. */
  firstRows: Float64Array
}

/**
 * Draws up to `count` rows in one pass, each with a chance in proportion to its cost: those with the greatest cost ÷ u,
 * where u is uniform and follows from the salt and the row's number.
 */
export const drawPass: Pass<DrawParameters, TopRows<unknown>> = {name: 'kmeans.draw', combine: keepTop}

export interface Choice {
  /** Of the candidates, at most 1. */
  weights: Float32Array
  first: number
  trialCount: number
  /** f32[k − 1][trialCount], each in [0, 1). */
  draws: Float32Array
}

export interface ChoiceParameters extends Choice {
  space: Space
  /** The holder of this block does the work. */
  blockId: number
  /** f32[candidate][feature] */
  points: Float32Array
}

/** Greedy k-means++ among a few weighted points. It gives their positions. */
export const choosePass: Pass<ChoiceParameters, number[]> = {name: 'kmeans.choose', combine: concatenate}

/** Squared distances whose f32 bits differ only in so many of the last share a bin: they are within 0.025% of each other. */
export const BIN_SHIFT = 11

/** The rows with any distance from their centroid, by bin. */
export interface DistanceBins {
  firstBin: number
  counts: Float64Array
  /** The bits of each bin's greatest squared distance. */
  greatest: Uint32Array
}

function addBins(left: DistanceBins, right: DistanceBins): DistanceBins {
  if (left.counts.length === 0 || right.counts.length === 0) return left.counts.length === 0 ? right : left
  const firstBin = Math.min(left.firstBin, right.firstBin)
  const length = Math.max(left.firstBin + left.counts.length, right.firstBin + right.counts.length) - firstBin
  const [counts, greatest] = [new Float64Array(length), new Uint32Array(length)]
  for (const bins of [left, right]) {
    for (let from = 0, to = bins.firstBin - firstBin; from < bins.counts.length; from++, to++) {
      counts[to] += bins.counts[from]
      greatest[to] = Math.max(greatest[to], bins.greatest[from])
    }
  }
  return {firstBin, counts, greatest}
}

export const distancesPass: Pass<CentroidParameters, DistanceBins> = {name: 'kmeans.distances', combine: addBins}

export interface SpreadParameters extends CentroidParameters {
  /** As points. They differ from the centroids until a fit has converged. */
  means: Float32Array
  /** Powers of two that turn a distance and its square into integers below 2^47. */
  distanceScale: number
  squareScale: number
}

/** For each cluster, its rows' summed distance from their mean. Last, the summed squares of all. */
export const spreadsPass: Pass<SpreadParameters, Totals> = {name: 'kmeans.spreads', combine: addTotals}

/** What is known of a fit before its rows are read. */
export interface Outlook {
  k: number
  /** After each round of seeding. */
  candidateCounts: number[]
  iterationCount: number
}

export const fitWarmUp: WarmUp<SpaceShape & Outlook> = {name: 'kmeans.warmUp'}
