import {broadcast} from '../../core/broadcast.ts'
import type {Anchors} from '../../primitives/nearest/passes.ts'
import {type Space, toPoints} from '../../primitives/nearest/space.ts'
import type {Changes} from './changes.ts'
import type {Choice} from './kernels.ts'

/** Centroids in stored units, and their points. */
export interface Start {
  stored: Float64Array | Float32Array
  points: Anchors
}

export const startAt = (space: Space, stored: Float64Array): Start => ({
  stored,
  points: broadcast(toPoints(space, stored)),
})

/** Gives each empty cluster a row, as changes that last until the centroids have moved. */
export type Refill = (weights: number[], centroids: Anchors, areResident: boolean) => Promise<Changes[]>

/** Centroids with their clusters' exact totals, on the combiner or on a device. Both give the same bits. */
export interface Clusters {
  /**
   * Gives each row to its nearest centroid, and moves the centroids to their means. One with no weight stays. The shift
   * is the points' summed squares, and the weights are in a kernel's units.
   */
  step(refill?: Refill): Promise<{shift: number; weights: number[]; runOffCount: number}>
  /** f64[cluster][feature], in stored units. The next step may change it. */
  centroids(): Promise<Float64Array>
  /** Those of the centroids that greedy k-means++ picks. */
  choose(choice: Choice): Promise<Float64Array>
  /** Assigns the rows once more, to the centroids as they are. */
  finish(): Promise<{centroids: Float64Array; points: Anchors; sizes: number[]}>
}

/** From this size on, moving the sums and the centroids through the combiner takes as long as the search. */
export const isLargeModel = (k: number, featureCount: number): boolean => k >= 256 && k * featureCount >= 2 ** 14
