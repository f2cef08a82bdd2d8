import {broadcast} from '../../core/broadcast.ts'
import type {Dataset} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import type {Pass} from '../../core/pass.ts'
import {PAGE_BYTES, wasmModule} from '../../core/wasm.ts'
import {TOTAL_BYTES, TOTAL_WORDS, totalAsNumber, type Totals} from '../../primitives/fixed-point.ts'
import type {Anchors} from '../../primitives/nearest/passes.ts'
import {type Space, UNIT_SCALE} from '../../primitives/nearest/space.ts'
import type {Changes} from './changes.ts'
import {type Clusters, isLargeModel, type Refill, type Start} from './clusters.ts'
import {
  type Choice,
  choosePass,
  type KMeansPartial,
  type StepParameters,
  stepPass,
  totalsPerCluster,
} from './kernels.ts'
import type {Metric} from './types.ts'

/** Gives each centroid the length 1. One of length 0 stays. */
export function normalize(centroids: Float64Array, featureCount: number): Float64Array {
  for (let start = 0; start < centroids.length; start += featureCount) {
    const centroid = centroids.subarray(start, start + featureCount)
    const length = Math.sqrt(centroid.reduce((sum, value) => sum + value * value, 0)) || 1
    for (let feature = 0; feature < featureCount; feature++) centroid[feature] /= length
  }
  return centroids
}

/** The functions of assembly/means.ts. */
type Means = Record<'addTotals' | 'moveToMeans', (...values: (number | boolean)[]) => number>

/** Adding each worker's partial to the totals is several times faster than merging them first. */
const unmergedStepPass: Pass<StepParameters, KMeansPartial | KMeansPartial[]> = {
  name: stepPass.name,
  combine: (left, right) => [left, right].flat(),
}

/** Clusters on the combiner. Only those that changed cost any work. */
export class CombinedClusters implements Clusters {
  private readonly dataset: Dataset
  private readonly k: number
  private readonly stored: Float64Array
  points: Anchors
  private readonly space: Space
  private readonly means: Means
  private readonly move: () => number
  private readonly totals: Totals
  /** One cluster's changes on their way in. */
  private readonly line: Totals
  private readonly movedPoints: Float32Array
  private readonly changed: Uint8Array
  /** What the totals hold of the kept rows, and what they hold besides. */
  private counted?: {handle: string; keptRowCount: number}
  private passing: Changes[] = []

  constructor(dataset: Dataset, space: Space, metric: Metric, {stored: start, points}: Start) {
    const featureCount = space.slots.length
    const [k, stride] = [start.length / featureCount, totalsPerCluster(space)]
    const pairCount = Math.ceil(featureCount / 2)
    const bytes = 32 * pairCount + 12 * start.length + TOTAL_BYTES * (k + 1) * stride + k + 16
    const memory = new WebAssembly.Memory({initial: 1 + Math.ceil(bytes / PAGE_BYTES)})
    const endOf = ({byteOffset, byteLength}: ArrayBufferView): number => byteOffset + byteLength
    const features = new Float64Array(memory.buffer, PAGE_BYTES, 4 * pairCount)
    this.stored = new Float64Array(memory.buffer, endOf(features), start.length)
    this.movedPoints = new Float32Array(memory.buffer, endOf(this.stored), start.length)
    this.totals = new Uint32Array(memory.buffer, endOf(this.movedPoints), TOTAL_WORDS * k * stride)
    this.line = new Uint32Array(memory.buffer, endOf(this.totals), TOTAL_WORDS * stride)
    this.changed = new Uint8Array(memory.buffer, endOf(this.line), k)
    for (const [feature, factor] of space.factors.entries()) {
      const at = 4 * (feature >> 1) + (feature & 1)
      features[at] = 1 / space.sumScales[feature]
      features[at + 2] = factor
    }
    this.dataset = dataset
    this.k = k
    this.space = space
    this.points = points
    this.stored.set(start)
    this.movedPoints.set(this.points.value)

    this.means = new WebAssembly.Instance(wasmModule('means'), {env: {memory}}).exports as Means
    const weightQuantum = space.weightSlot < 0 ? 1 : 1 / UNIT_SCALE
    const addresses = [features, this.totals, this.stored, this.movedPoints, this.changed].map(
      ({byteOffset}) => byteOffset,
    )
    this.move = () =>
      this.means.moveToMeans(
        k,
        featureCount,
        stride,
        weightQuantum,
        metric === 'cosine',
        isLargeModel(k, featureCount),
        ...addresses,
      )
  }

  async step(refill?: Refill): ReturnType<Clusters['step']> {
    const runOffCount = await this.assign()
    const {weightSlot, slots} = this.space
    const weights =
      weightSlot < 0 ? this.column(slots.length) : this.column(slots.length + 1).map((weight) => weight / UNIT_SCALE)
    for (const changes of (weights.includes(0) && (await refill?.(weights, this.points, false))) || [])
      this.addUntilNextStep(changes)
    const shift = this.move()
    this.changed.fill(0)
    this.points = broadcast(this.movedPoints.slice(), this.points)
    return {shift, weights, runOffCount}
  }

  async centroids(): Promise<Float64Array> {
    return this.stored
  }

  async choose(choice: Choice): Promise<Float64Array> {
    const {dataset, space, points, stored} = this
    const chosen = await dataset.pass(choosePass, {
      ...choice,
      space,
      blockId: dataset.blocks[0].id,
      points: points.value,
    })
    const width = space.slots.length
    const centroids = new Float64Array(chosen.length * width)
    for (const [at, index] of chosen.entries())
      centroids.set(stored.subarray(index * width, (index + 1) * width), at * width)
    return centroids
  }

  async finish(): ReturnType<Clusters['finish']> {
    await this.assign()
    return {centroids: this.stored.slice(), points: this.points, sizes: this.column(this.space.slots.length)}
  }

  /** Brings the totals up to date. Returns how many rows needed a run-off. */
  private async assign(): Promise<number> {
    const {dataset, space, points: centroids, counted} = this
    this.counted = undefined
    const partials = [await dataset.pass(unmergedStepPass, {space, centroids, since: counted?.handle})].flat()
    const total = (count: 'keptRowCount' | 'continuedRowCount' | 'runOffCount'): number =>
      sumOf(partials.map((partial) => partial[count]))
    const continuedRowCount = total('continuedRowCount')
    if (continuedRowCount === 0) {
      this.totals.fill(0)
      this.changed.fill(1)
      this.passing = []
    } else if (continuedRowCount !== counted?.keptRowCount) {
      // Some rows have lost their state with their host, and their share of the totals is not known.
      return this.assign()
    }
    for (const changes of this.passing.splice(0)) this.add(changes, true)
    for (const {kept, streamed} of partials) {
      this.add(kept)
      // The next step may reuse a partial's memory.
      this.addUntilNextStep({...streamed, totals: streamed.totals.slice()})
    }
    this.counted = {handle: centroids.handle, keptRowCount: total('keptRowCount')}
    return total('runOffCount')
  }

  private addUntilNextStep(changes: Changes): void {
    this.add(changes)
    this.passing.push(changes)
  }

  private column(at: number): number[] {
    const stride = totalsPerCluster(this.space)
    return Array.from({length: this.k}, (_, cluster) => totalAsNumber(this.totals, cluster * stride + at))
  }

  private add({clusters, totals, wordCount}: Changes, negates = false): void {
    const {line} = this
    const count = line.length / TOTAL_WORDS
    const length = count * wordCount
    for (let place = 0; place < clusters.length; place++) {
      line.set(totals.subarray(place * length, (place + 1) * length))
      const target = this.totals.byteOffset + clusters[place] * line.byteLength
      this.means.addTotals(target, line.byteOffset, count, wordCount, negates)
      this.changed[clusters[place]] = 1
    }
  }
}
