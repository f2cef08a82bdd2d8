// A few thousand of the rows, for what would cost too much on all of them: the silhouette and the picture.
import type {Dataset} from '../../core/fleet.ts'
import {type Space, toPoints} from '../../primitives/nearest/space.ts'
import {nearestTo} from '../../primitives/sweep/built-in.ts'
import {sampleRows} from '../../primitives/sweep/sample.ts'

const SAMPLE_SIZE = 3000

function sumAt(values: Float32Array, places: Uint32Array): number {
  let sum = 0
  for (let at = 0; at < places.length; at++) sum += values[places[at]]
  return sum
}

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
    const members = new Map<number, number[]>()
    for (const [row, cluster] of this.assign(centroids).entries()) {
      if (!members.get(cluster)?.push(row)) members.set(cluster, [row])
    }
    if (members.size < 2 || members.size === count) return null
    const groups = [...members.values()].map((rows) => Uint32Array.from(rows))

    this.distances ??= this.measure()
    let total = 0
    for (const own of groups.filter(({length}) => length > 1)) {
      for (const row of own) {
        const distances = this.distances.subarray(row * count, (row + 1) * count)
        const within = sumAt(distances, own) / (own.length - 1)
        let next = Infinity
        for (const other of groups) if (other !== own) next = Math.min(next, sumAt(distances, other) / other.length)
        total += (next - within) / Math.max(next, within) || 0
      }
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
