// What a picture of the clusters needs beyond the model.
import {hashKeys} from '../../core/random.ts'
import {largestPlaces} from '../../output/report/format.ts'
import {measureMoments} from '../../primitives/moments/moments.ts'
import type {Anchors} from '../../primitives/nearest/passes.ts'
import {type CarryOptions, resolveColumns} from '../../table/columns.ts'
import {type Kept, summarizeKept} from './kept.ts'
import type {Prepared} from './prepare.ts'
import {Sample, sampledClusters} from './sample.ts'
import type {Example, KMeansModel} from './types.ts'

export interface Picture {
  /** Sampled rows and the centroids, on the sample's first two principal components. */
  rows: {x: number; y: number; cluster: number}[]
  centroids: {x: number; y: number}[]
  /** Of the sample's variance, by component. */
  shares: number[]
  /** By column, over all the rows, in the units of the model's centroids. */
  means: number[]
  deviations: number[]
  /** The largest clusters, which are shown one by one. */
  shown: number[]
  examples?: Example[][]
  kept?: Kept
}

const POWER_STEPS = 60
const MOST_SHOWN_CLUSTERS = 24

function dot(left: ArrayLike<number>, right: ArrayLike<number>): number {
  let sum = 0
  for (let at = 0; at < left.length; at++) sum += left[at] * right[at]
  return sum
}

function addScaled(target: Float64Array, values: ArrayLike<number>, factor: number): void {
  for (let at = 0; at < target.length; at++) target[at] += factor * values[at]
}

/** Power iteration, which needs no matrix of columns by columns. It takes the axis out of the rows, for the next call. */
function takeMainAxis(rows: Float64Array[]): Float64Array {
  let axis = rows[0].map((_, feature) => hashKeys(feature) / 2 ** 32 - 0.5)
  for (let step = 0; step < POWER_STEPS; step++) {
    const next = new Float64Array(axis.length)
    for (const row of rows) addScaled(next, row, dot(row, axis))
    const length = Math.sqrt(dot(next, next)) || 1
    axis = next.map((value) => value / length)
  }
  const sign = Math.sign(axis.reduce((most, value) => (Math.abs(value) > Math.abs(most) ? value : most)))
  for (const row of rows) addScaled(row, axis, -dot(row, axis))
  return axis.map((value) => sign * value)
}

export async function pictureOf(
  prepared: Prepared,
  model: KMeansModel,
  anchors: Anchors,
  {keep, examples}: Pick<CarryOptions, 'keep'> & Pick<Picture, 'examples'>,
): Promise<Picture> {
  const {
    dataset,
    geometry,
    selection,
    settings: {seed},
  } = prepared
  const {space, unit, narrowing, features} = geometry
  const sample = await Sample.of(dataset, space, seed)
  const middle = new Float64Array(space.slots.length)
  for (const point of sample.points) addScaled(middle, point, 1 / sample.points.length)
  const centred = (point: ArrayLike<number>): Float64Array => middle.map((mean, at) => (point[at] - mean) * unit)

  const rest = sample.points.map(centred)
  const variances = (): number => rest.reduce((sum, row) => sum + dot(row, row), 0)
  const total = variances()
  const first = takeMainAxis(rest)
  const afterFirst = variances()
  // What is left of rows that lie on one line is rounding.
  const second = afterFirst > 1e-12 * total ? takeMainAxis(rest) : middle.map(() => 0)
  const place = (point: ArrayLike<number>): {x: number; y: number} => {
    const row = centred(point)
    return {x: dot(row, first), y: dot(row, second)}
  }

  const clusters = await sampledClusters(dataset, {space, anchors}, seed)
  const moments = await measureMoments(dataset, features.slots, {meanRatio: 16})
  const shown = largestPlaces(model.sizes, MOST_SHOWN_CLUSTERS)
  const listed = keep === undefined ? [] : resolveColumns(keep, prepared.table.schema, '--keep')
  const positions = listed.filter((position) => !selection.columns.includes(position))
  const rows = new Set(shown.flatMap((cluster) => examples?.[cluster].map(({row}) => row) ?? []))
  return {
    shown,
    examples,
    kept:
      positions.length > 0
        ? await summarizeKept(prepared, {space, anchors}, {positions, clusters: shown, rows})
        : undefined,
    rows: sample.points.map((point, row) => ({...place(point), cluster: clusters[row]})),
    centroids: model.points.map(place),
    shares: [total - afterFirst, afterFirst - variances()].map((part) => part / total || 0),
    means: narrowing.map(({offset, scale}, feature) => moments.means[feature] / scale + offset),
    deviations: narrowing.map(({scale}, feature) => Math.sqrt(moments.variances[feature]) / scale),
  }
}
