import {PAGE_BYTES, wasmModule} from '../../core/wasm.ts'
import {TOTAL_BYTES, TOTAL_WORDS, totalAsNumber, type Totals} from '../../primitives/fixed-point.ts'
import {type Space, toPoints, UNIT_SCALE} from '../../primitives/nearest/space.ts'
import {totalsPerCluster} from './kernels.ts'
import type {Metric} from './types.ts'

export function clusterSizes(space: Space, totals: Totals, k: number): number[] {
  const stride = totalsPerCluster(space)
  return Array.from({length: k}, (_, cluster) => totalAsNumber(totals, cluster * stride + space.slots.length))
}

/** In a kernel's units. Without weights, these are the sizes. */
export function clusterWeights(space: Space, totals: Totals, k: number): number[] {
  if (space.weightSlot < 0) return clusterSizes(space, totals, k)
  const stride = totalsPerCluster(space)
  return Array.from({length: k}, (_, cluster) => totalAsNumber(totals, (cluster + 1) * stride - 1) / UNIT_SCALE)
}

/** Gives each centroid the length 1. One of length 0 stays. */
export function normalize(centroids: Float64Array, featureCount: number): Float64Array {
  for (let start = 0; start < centroids.length; start += featureCount) {
    const centroid = centroids.subarray(start, start + featureCount)
    const length = Math.sqrt(centroid.reduce((sum, value) => sum + value * value, 0)) || 1
    for (let feature = 0; feature < featureCount; feature++) centroid[feature] /= length
  }
  return centroids
}

/** The function of assembly/means.ts. */
type MoveToMeans = (...values: (number | boolean)[]) => number

/** Centroids that move to their clusters' means in place, because fresh memory for a large model costs more than a pass. */
export class MovingCentroids {
  /** f64[cluster][feature], in stored units. */
  readonly stored: Float64Array
  readonly points: Float32Array
  private readonly move: () => number
  private readonly totals: Totals
  private readonly movedPoints: Float32Array

  constructor(space: Space, metric: Metric, start: Float64Array) {
    const featureCount = space.slots.length
    const [k, stride] = [start.length / featureCount, totalsPerCluster(space)]
    const pairCount = Math.ceil(featureCount / 2)
    // The last total is read as one of a pair.
    const bytes = 32 * pairCount + 16 + 12 * start.length + TOTAL_BYTES * k * stride
    const memory = new WebAssembly.Memory({initial: 1 + Math.ceil(bytes / PAGE_BYTES)})
    const endOf = ({byteOffset, byteLength}: ArrayBufferView): number => byteOffset + byteLength
    const features = new Float64Array(memory.buffer, PAGE_BYTES, 4 * pairCount)
    this.stored = new Float64Array(memory.buffer, endOf(features), start.length)
    this.movedPoints = new Float32Array(memory.buffer, endOf(this.stored), start.length)
    this.totals = new Uint32Array(memory.buffer, endOf(this.movedPoints), TOTAL_WORDS * k * stride)
    for (const [feature, factor] of space.factors.entries()) {
      const at = 4 * (feature >> 1) + (feature & 1)
      features[at] = 1 / space.sumScales[feature]
      features[at + 2] = factor
    }
    this.points = toPoints(space, start)
    this.stored.set(start)
    this.movedPoints.set(this.points)

    const {exports} = new WebAssembly.Instance(wasmModule('means'), {env: {memory}})
    const moveToMeans = exports.moveToMeans as MoveToMeans
    const weightQuantum = space.weightSlot < 0 ? 1 : 1 / UNIT_SCALE
    const addresses = [features, this.totals, this.stored, this.movedPoints].map(({byteOffset}) => byteOffset)
    this.move = () => moveToMeans(k, featureCount, stride, weightQuantum, metric === 'cosine', ...addresses)
  }

  /** Returns the points' summed squared shift. A cluster with no weight stays. */
  moveToMeans(totals: Totals): number {
    this.totals.set(totals)
    const shift = this.move()
    // A view would take the whole memory along to a thread.
    this.points.set(this.movedPoints)
    return shift
  }
}
