import {type Geometry, measureGeometry} from '../../src/algorithms/kmeans/geometry.ts'
import {descend} from '../../src/algorithms/kmeans/lloyd.ts'
import {broadcast} from '../../src/core/broadcast.ts'
import type {Dataset, Fleet} from '../../src/core/fleet.ts'
import {sumOf} from '../../src/core/numbers.ts'
import {Run} from '../../src/core/run.ts'
import type {NumberField} from '../../src/core/table.ts'
import {nearestMap} from '../../src/primitives/nearest/passes.ts'
import {type Space, toPoints} from '../../src/primitives/nearest/space.ts'
import {check} from '../harness.ts'
import type {Rows} from '../data.ts'

export interface Loaded {
  dataset: Dataset
  geometry: Geometry
}

/** From an array or a file. */
export async function load(fleet: Fleet, rows: Rows | string): Promise<Loaded> {
  const table = await fleet.openTable(rows, {}, new Run())
  const slots = [...table.schema.columns.keys()]
  const fields = slots.map((column): NumberField => ({kind: 'number', column, offset: 0, scale: 1, missing: 'error'}))
  const dataset = await table.load({fields}, {operationsPerRow: 1e6})
  await table.close()
  const features = {names: slots.map(String), slots, standardize: false, metric: 'euclidean'} as const
  return {dataset, geometry: await measureGeometry(dataset, features)}
}

let freshCount = 0

/** Under a new key, workers keep nothing that an earlier fit left for these rows. */
export function fresh(geometry: Geometry): Geometry {
  return {...geometry, space: {...geometry.space, key: `${geometry.space.key} ${freshCount++}`}}
}

export interface Iterations {
  meanMs: number
  eachMs: number[]
  runOffShare: number
  centroids: Float64Array
  inertia: number
  /** The workers hold the fit's last assignments under this. */
  space: Space
}

/** Times the iterations of a fit from nothing: `count`, or fewer if it converges. */
export async function timeIterations(
  {dataset, geometry: used}: Loaded,
  start: Float32Array | Float64Array,
  count: number,
): Promise<Iterations> {
  const geometry = fresh(used)
  const descent = {centroids: Float64Array.from(start), shifts: []}
  const ends = [performance.now()]
  let runOffCount = 0
  const {centroids, inertia} = await descend(
    dataset,
    geometry,
    descent,
    {maxIterations: count, tolerance: 0},
    (done) => {
      ends.push(performance.now())
      runOffCount += done.runOffCount
    },
  )
  const eachMs = ends.slice(1).map((end, at) => end - ends[at])
  const runOffShare = runOffCount / eachMs.length / dataset.rowCount
  return {meanMs: sumOf(eachMs) / eachMs.length, eachMs, runOffShare, centroids, inertia, space: geometry.space}
}

/** The assignments that a fit ended with, after all its skipping, must be the direct kernel's. Returns them. */
export async function checkedAssignments({dataset, geometry}: Loaded, fit: Iterations): Promise<Uint32Array> {
  const found = await assignmentsOf(dataset, fit.space, fit.centroids)
  const direct = await withKernel('direct', () => assignmentsOf(dataset, fresh(geometry).space, fit.centroids))
  check(Buffer.from(found.buffer).equals(Buffer.from(direct.buffer)), "a filter changed a row's cluster")
  return direct
}

/** Runs with GPUMINE_KMEANS_KERNEL set. */
export async function withKernel<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
  const before = process.env.GPUMINE_KMEANS_KERNEL
  process.env.GPUMINE_KMEANS_KERNEL = name
  try {
    return await work()
  } finally {
    if (before === undefined) delete process.env.GPUMINE_KMEANS_KERNEL
    else process.env.GPUMINE_KMEANS_KERNEL = before
  }
}

async function assignmentsOf(dataset: Dataset, space: Space, centroids: Float64Array): Promise<Uint32Array> {
  const all = new Uint32Array(dataset.rowCount)
  let end = 0
  const parameters = {space, anchors: broadcast(toPoints(space, centroids)), withDistances: false}
  for await (const {output, rowCount} of dataset.map(nearestMap, parameters)) {
    all.set(output?.indices ?? [], end)
    end += rowCount
  }
  return all
}
