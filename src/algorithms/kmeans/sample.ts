// A few thousand of the rows, for what would cost too much on all of them: the silhouette and the picture.
import type {Dataset} from '../../fleet/types.ts'
import {nearestTo} from '../custom/built-in.ts'
import {sampleRows} from '../custom/sample.ts'
import {type Space, toPoints} from './space.ts'

export const SAMPLE_SIZE = 3000

export class Sample {
  readonly points: Float32Array[]
  /** f32[point][point] */
  private distances?: Float32Array

  static async of(dataset: Dataset, space: Space, seed: number): Promise<Sample> {
    const width = space.slots.length
    const all = toPoints(space, await sampleRows(dataset, [...space.slots], SAMPLE_SIZE, seed))
    return new Sample(
      Array.from({length: all.length / width}, (_, row) => all.subarray(row * width, (row + 1) * width)),
    )
  }

  constructor(points: Float32Array[]) {
    this.points = points
  }

  /** `centroids` are points: f32[cluster][feature]. */
  assign(centroids: Float32Array): number[] {
    return this.points.map((point) => nearestTo(point, centroids))
  }

  /** How much nearer a row lies to its own cluster than to the next, from −1 to 1, on average. Null with one cluster. */
  silhouette(centroids: Float32Array): number | null {
    const count = this.points.length
    const assigned = this.assign(centroids)
    const present = new Map([...new Set(assigned)].map((cluster, place) => [cluster, place]))
    if (present.size < 2 || present.size === count) return null
    const clusters = Uint32Array.from(assigned, (cluster) => present.get(cluster) ?? 0)
    const sizes = new Float64Array(present.size)
    for (const cluster of clusters) sizes[cluster]++

    this.distances ??= this.measure()
    const {distances} = this
    const sums = new Float64Array(present.size)
    let total = 0
    for (const [row, own] of clusters.entries()) {
      if (sizes[own] === 1) continue
      sums.fill(0)
      for (let other = 0; other < count; other++) sums[clusters[other]] += distances[row * count + other]
      const within = sums[own] / (sizes[own] - 1)
      const next = sums.reduce((least, sum, at) => (at === own ? least : Math.min(least, sum / sizes[at])), Infinity)
      total += (next - within) / Math.max(next, within) || 0
    }
    return total / count
  }

  private measure(): Float32Array {
    const count = this.points.length
    const distances = new Float32Array(count * count)
    for (const [row, left] of this.points.entries()) {
      for (let other = 0; other < row; other++) {
        const right = this.points[other]
        let squares = 0
        for (let feature = 0; feature < left.length; feature++) {
          const difference = left[feature] - right[feature]
          squares += difference * difference
        }
        distances[row * count + other] = distances[other * count + row] = Math.sqrt(squares)
      }
    }
    return distances
  }
}
