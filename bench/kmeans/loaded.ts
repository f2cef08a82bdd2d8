import {type Geometry, measureGeometry} from '../../src/algorithms/kmeans/geometry.ts'
import {descend} from '../../src/algorithms/kmeans/lloyd.ts'
import {broadcast} from '../../src/core/broadcast.ts'
import type {Dataset, Fleet} from '../../src/core/fleet.ts'
import {Run} from '../../src/core/run.ts'
import type {NumberField} from '../../src/core/table.ts'
import {nearestMap} from '../../src/primitives/nearest/passes.ts'
import {type Space, toPoints} from '../../src/primitives/nearest/space.ts'
import type {Rows} from './data.ts'

export interface Loaded {
  dataset: Dataset
  geometry: Geometry
}

export async function load(fleet: Fleet, rows: Rows): Promise<Loaded> {
  const run = new Run()
  const slots = Array.from({length: rows.columnCount}, (_, slot) => slot)
  const fields = slots.map((column): NumberField => ({kind: 'number', column, offset: 0, scale: 1, missing: 'error'}))
  const table = await fleet.openTable(rows, {}, run)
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
  firstMs: number
  count: number
  runOffShare: number
  centroids: Float64Array
}

/** Times up to `count` iterations of a fit from nothing, fewer if it converges or uses up `budgetMs`. */
export async function timeIterations(
  {dataset, geometry}: Loaded,
  start: Float32Array,
  count: number,
  budgetMs = Infinity,
): Promise<Iterations> {
  const enough = new AbortController()
  const ends: number[] = []
  let centroids: Float64Array = Float64Array.from(start)
  let runOffCount = 0
  const stopping = {maxIterations: count + 1, tolerance: 0}
  const startedMs = performance.now()
  await descend(dataset, fresh(geometry), {centroids, shifts: []}, stopping, async (iteration) => {
    const elapsedMs = performance.now() - startedMs
    runOffCount += iteration.runOffCount
    if (ends.push(elapsedMs) === count || (elapsedMs > budgetMs && ends.length >= 3)) {
      centroids = (await iteration.descent()).centroids
      enough.abort()
    }
    enough.signal.throwIfAborted()
  }).catch((error) => {
    if (error !== enough.signal.reason) throw error
  })
  const runOffShare = runOffCount / ends.length / dataset.rowCount
  return {meanMs: ends[ends.length - 1] / ends.length, firstMs: ends[0], count: ends.length, runOffShare, centroids}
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

export async function assignmentsOf(dataset: Dataset, space: Space, centroids: Float64Array): Promise<Uint32Array> {
  const all = new Uint32Array(dataset.rowCount)
  let end = 0
  const parameters = {space, anchors: broadcast(toPoints(space, centroids)), withDistances: false}
  for await (const {output, rowCount} of dataset.map(nearestMap, parameters)) {
    all.set(output?.indices ?? [], end)
    end += rowCount
  }
  return all
}
