// Where one device holds all the rows of a large model, the totals and the centroids stay on it between iterations.
import {broadcast} from '../../core/broadcast.ts'
import type {Dataset} from '../../core/fleet.ts'
import type {Pass} from '../../core/pass.ts'
import type {Anchors} from '../../primitives/nearest/passes.ts'
import {type Space, toPoints} from '../../primitives/nearest/space.ts'
import type {Changes} from './changes.ts'
import {type Clusters, isLargeModel, type Refill, type Start} from './clusters.ts'
import type {Geometry} from './geometry.ts'
import type {Choice} from './kernels.ts'
import {CombinedClusters} from './means.ts'
import type {Metric} from './types.ts'

interface Shared {
  space: Space
  /** The first points, which also name the fit. */
  start: Anchors
  isSpherical: boolean
  rowCount: number
  /** The holder of this block does what needs doing once. */
  blockId: number
}

export type Order =
  /** Assigns, and moves the centroids. The first step brings them. With `needsAll`, none moves if a cluster is empty. */
  | {task: 'step'; needsAll: boolean; stored?: Start['stored']}
  | {task: 'choose'; choice: Choice}
  | {task: 'refill'; lent: Changes[]}
  | {task: 'read'}
  /** Assigns. The search then goes on with `points`, which equal the device's. */
  | {task: 'finish'; points: Anchors}

export type ResidentParameters = Shared & Order

export interface MovedClusters {
  shift: number
  sizes: number[]
  weights: number[]
}

export interface Outcome {
  /** Another fit on the same rows has taken the device's state, or its host is gone. */
  isLost?: boolean
  runOffCount?: number
  clusters?: MovedClusters
  stored?: Float64Array
}

export const residentPass: Pass<ResidentParameters, Outcome> = {
  name: 'kmeans.resident',
  combine: (left, right) => ({...left, ...right, runOffCount: (left.runOffCount ?? 0) + (right.runOffCount ?? 0)}),
}

/** The name of the one device that keeps all the rows, or else ''. */
export const devicePass: Pass<object, string> = {
  name: 'kmeans.device',
  combine: (left, right) => (left === right ? left : ''),
}

class LostState extends Error {}

const clustersOf = ({clusters}: Outcome): MovedClusters => clusters as MovedClusters

class ResidentClusters implements Clusters {
  private readonly dataset: Dataset
  private readonly shared: Shared
  private unsent?: Start['stored']

  constructor(dataset: Dataset, space: Space, metric: Metric, start: Start) {
    const {rowCount, blocks} = dataset
    this.dataset = dataset
    this.unsent = start.stored
    this.shared = {
      space,
      start: start.points,
      isSpherical: metric === 'cosine',
      rowCount,
      blockId: blocks[0].id,
    }
  }

  async step(refill?: Refill): ReturnType<Clusters['step']> {
    let outcome = await this.ask({task: 'step', needsAll: refill !== undefined, stored: this.unsent})
    this.unsent = undefined
    const [{weights}, {runOffCount = 0}] = [clustersOf(outcome), outcome]
    if (refill && weights.includes(0))
      outcome = await this.ask({task: 'refill', lent: await refill(weights, this.shared.start, true)})
    return {shift: clustersOf(outcome).shift, weights, runOffCount}
  }

  async centroids(): Promise<Float64Array> {
    return (await this.ask({task: 'read'})).stored as Float64Array
  }

  async choose(choice: Choice): Promise<Float64Array> {
    return (await this.ask({task: 'choose', choice})).stored as Float64Array
  }

  async finish(): ReturnType<Clusters['finish']> {
    const centroids = await this.centroids()
    const points = broadcast(toPoints(this.shared.space, centroids))
    return {centroids, points, sizes: clustersOf(await this.ask({task: 'finish', points})).sizes}
  }

  private async ask(order: Order): Promise<Outcome> {
    const outcome = await this.dataset.pass(residentPass, {...this.shared, ...order})
    if (outcome.isLost || !(outcome.clusters ?? outcome.stored)) throw new LostState()
    return outcome
  }
}

/** The device's arithmetic has no infinity and no subnormal number. */
function isOrdinary(values: Float64Array): boolean {
  for (let at = 0; at < values.length; at++) {
    const size = Math.abs(values[at])
    if (!(size < 1e60 && (size > 1e-60 || size === 0))) return false
  }
  return true
}

const devices = new WeakMap<Dataset, Promise<string>>()

/** If the device loses its state, `work` runs again from the start, on the combiner. */
export async function withClusters<Result>(
  dataset: Dataset,
  {space, features: {metric}}: Geometry,
  start: Start,
  work: (clusters: Clusters) => Promise<Result>,
): Promise<Result> {
  if (isLargeModel(start.stored.length / space.slots.length, space.slots.length)) {
    if (!devices.has(dataset)) devices.set(dataset, dataset.pass(devicePass, {}))
    try {
      if ((await devices.get(dataset)) && (start.stored instanceof Float32Array || isOrdinary(start.stored)))
        return await work(new ResidentClusters(dataset, space, metric, start))
    } catch (error) {
      if (!(error instanceof LostState)) throw error
    }
  }
  return work(new CombinedClusters(dataset, space, metric, start))
}
