// A few thousand of the rows, for what would cost too much on all of them: the silhouette and the picture.
import type {Dataset} from '../../core/fleet.ts'
import {PAGE_BYTES, wasmModule} from '../../core/wasm.ts'
import {nearestMap, type SearchParameters} from '../../primitives/nearest/passes.ts'
import {type Space, toPoints} from '../../primitives/nearest/space.ts'
import {pickRows, sampledRows} from '../../primitives/sweep/sample.ts'

const SAMPLE_SIZE = 3000

/** The position of the nearest among f32[centroid][feature]. Ties go to the lower. */
function nearestOf(point: Float32Array, centroids: Float32Array): number {
  let [nearest, least] = [0, Infinity]
  for (let start = 0; start < centroids.length; start += point.length) {
    let squares = 0
    for (let at = 0; at < point.length && squares < least; at++) {
      const difference = point[at] - centroids[start + at]
      squares += difference * difference
    }
    if (squares >= least) continue
    nearest = start / point.length
    least = squares
  }
  return nearest
}

/** The functions of assembly/silhouette.ts. */
type Sweeps = Record<'measureLine' | 'addLine', (...values: number[]) => void>

/** Measures all pairs once. The function that it returns gives each point's summed distance from some, until its next call. */
function distanceSums(points: Float32Array[]): (rows: number[]) => Float64Array {
  const [stride, featureCount] = [8 * Math.ceil(points.length / 8), points[0].length]
  const lines = PAGE_BYTES + 8 * stride * (1 + featureCount)
  const memory = new WebAssembly.Memory({initial: Math.ceil((lines + 4 * stride * points.length) / PAGE_BYTES)})
  const sweeps = new WebAssembly.Instance(wasmModule('silhouette'), {env: {memory}}).exports as Sweeps
  const sums = new Float64Array(memory.buffer, PAGE_BYTES, stride)
  const columns = new Float64Array(memory.buffer, PAGE_BYTES + sums.byteLength, stride * featureCount)
  for (const [row, point] of points.entries()) {
    for (let feature = 0; feature < featureCount; feature++) columns[feature * stride + row] = point[feature]
  }
  for (const row of points.keys()) sweeps.measureLine(row, featureCount, stride, columns.byteOffset, lines)
  return (rows) => {
    sums.fill(0)
    for (const row of rows) sweeps.addLine(sums.byteOffset, lines + 4 * stride * row, stride)
    return sums
  }
}

/** The sample's clusters as the workers have them. For one large model that is far quicker than searching again here. */
export async function sampledClusters(dataset: Dataset, parameters: SearchParameters, seed: number): Promise<number[]> {
  const rows = sampledRows(dataset.rowCount, SAMPLE_SIZE, seed)
  const clusters: number[] = []
  let firstRow = 0
  for await (const {rowCount, output} of dataset.map(nearestMap, {...parameters, withDistances: false})) {
    while (output && rows[clusters.length] < firstRow + rowCount)
      clusters.push(output.indices[rows[clusters.length] - firstRow])
    firstRow += rowCount
  }
  return clusters
}

export class Sample {
  readonly points: Float32Array[]
  private sumsFrom?: (rows: number[]) => Float64Array

  static async of(dataset: Dataset, space: Space, seed: number): Promise<Sample> {
    const width = space.slots.length
    const all = toPoints(
      space,
      await pickRows(dataset, [...space.slots], sampledRows(dataset.rowCount, SAMPLE_SIZE, seed)),
    )
    return new Sample(
      Array.from({length: all.length / width}, (_, row) => all.subarray(row * width, (row + 1) * width)),
    )
  }

  constructor(points: Float32Array[]) {
    this.points = points
  }

  /** How much nearer a row lies to its own cluster than to the next, from −1 to 1, on average. Null with one cluster. */
  silhouette(centroids: Float32Array): number | null {
    const count = this.points.length
    const members = new Map<number, number[]>()
    for (const [row, point] of this.points.entries()) {
      const cluster = nearestOf(point, centroids)
      if (!members.get(cluster)?.push(row)) members.set(cluster, [row])
    }
    if (members.size < 2 || members.size === count) return null

    this.sumsFrom ??= distanceSums(this.points)
    const [within, next] = [new Float64Array(count), new Float64Array(count).fill(Infinity)]
    for (const rows of members.values()) {
      const sums = this.sumsFrom(rows)
      for (const row of rows) {
        within[row] = sums[row] / (rows.length - 1)
        sums[row] = Infinity
      }
      for (let row = 0; row < count; row++) next[row] = Math.min(next[row], sums[row] / rows.length)
    }
    // A row that is alone in its cluster counts as 0.
    const total = within.reduce((sum, own, row) => sum + ((next[row] - own) / Math.max(next[row], own) || 0), 0)
    return total / count
  }
}
