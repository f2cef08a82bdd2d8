import potentialsSource from '../../../../shaders/kmeans/potentials.wgsl'
import spreadsSource from '../../../../shaders/kmeans/spreads.wgsl'
import localTotals from '../../../../shaders/shared/local-totals.wgsl'
import totalsSource from '../../../../shaders/shared/totals.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {type Kernel, passKernel, warmUpKernel} from '../../../core/backend.ts'
import {TOTAL_BYTES, totalAsNumber, type Totals} from '../../../primitives/fixed-point.ts'
import {gatherPipeline, gatherRows} from '../../../primitives/gather.ts'
import type {Anchors} from '../../../primitives/nearest/passes.ts'
import {isPrefix, slotsOf, standInSpace} from '../../../primitives/nearest/space.ts'
import {expectedShaders} from '../../../primitives/nearest/webgpu/choice.ts'
import {ANCHORS_SOURCE, type Shader} from '../../../primitives/nearest/webgpu/points.ts'
import {type GpuSearch, gpuSearchOf} from '../../../primitives/nearest/webgpu/search.ts'
import type {Changes} from '../changes.ts'
import {isLargeModel} from '../clusters.ts'
import {type KMeansEngine, kmeansKernels} from '../engine-kernels.ts'
import {type ChoiceParameters, fitWarmUp, MAX_TRIAL_COUNT, type Outlook, type SpreadParameters} from '../kernels.ts'
import {devicePass, residentPass} from '../resident.ts'
import {chooseCandidates, choosingPipelines} from './choose.ts'
import {PendingChanges} from './pending.ts'
import {deviceName, MOVE_CENTROIDS, residentAnchors, runResident} from './resident.ts'
import {ClusterSums, summingShaders} from './sums.ts'

const SPREADS: Shader = {label: 'spreads', sources: [ANCHORS_SOURCE, totalsSource, localTotals, spreadsSource]}
const POTENTIALS: Shader = {
  label: 'potentials',
  sources: [totalsSource, localTotals, potentialsSource],
  constants: {TRIALS: MAX_TRIAL_COUNT},
}

/** The rows of one workgroup. */
const POTENTIAL_ROWS = 2048
const SPREAD_ROWS = 2048

class GpuEngine implements KMeansEngine {
  readonly search: GpuSearch

  constructor(search: GpuSearch) {
    this.search = search
    void search.points.compile(POTENTIALS)
  }

  step(centroids: Anchors, fit: string, restarts: boolean): Promise<Changes> {
    const {search} = this
    const {points} = search
    const k = centroids.value.length / points.featureCount
    const pending = PendingChanges.of(points, k, fit)
    const sums = points.chunk.cached(
      'kmeans.sums',
      `${fit} ${points.id}`,
      () => new ClusterSums(points, k, pending.buffer),
    )
    return pending.after(centroids.handle, () => sums.update(search, centroids, restarts))
  }

  async potentials(trials: Float32Array, scale: number): Promise<number[][]> {
    const {points} = this.search
    const {chunk} = points
    const stride = 1 + MAX_TRIAL_COUNT
    const bytes = TOTAL_BYTES * stride * chunk.blocks.length
    const {plan, pieces, totals} = chunk.cached('kmeans.potentials', points.shapeKey, () => {
      const listed = chunk.blocks.flatMap(({start, rowCount}, block) =>
        Array.from({length: Math.ceil(rowCount / POTENTIAL_ROWS)}, (_, piece) => [
          start + piece * POTENTIAL_ROWS,
          start + Math.min(rowCount, (piece + 1) * POTENTIAL_ROWS),
          block,
          0,
        ]),
      )
      return {
        plan: chunk.buffer('trials', 16 * (1 + MAX_TRIAL_COUNT * points.quadCount)),
        pieces: chunk.buffer('pieces', Uint32Array.from(listed.flat())),
        totals: chunk.buffer('potentials', bytes),
      }
    })
    // Any bits but 0 say that there are trials.
    chunk.gpu.write(plan, Float32Array.of(scale, trials.length))
    chunk.gpu.write(plan, points.padded(trials), 16)
    const kernel = await points.bind(POTENTIALS, [plan, pieces, points.byRow('costs'), totals])
    const [read] = await chunk
      .commands()
      .clear(totals)
      .dispatch(kernel, pieces.size / 16)
      .finish({buffer: totals, bytes})
    const words = new Uint32Array(read)
    const length = 1 + trials.length / points.featureCount
    return chunk.blocks.map((_, block) =>
      Array.from({length}, (_, column) => totalAsNumber(words, block * stride + column)),
    )
  }

  async spreads({means, distanceScale, squareScale}: SpreadParameters): Promise<Totals> {
    const {points} = this.search
    const {chunk} = points
    const k = means.length / points.featureCount
    const plan = Float32Array.of(0, distanceScale, squareScale)
    new Uint32Array(plan.buffer)[0] = k
    const bytes = TOTAL_BYTES * (k + 1)
    const buffer = chunk.buffer('spreads', bytes)
    const inputs = [
      chunk.buffer('means', points.padded(means)),
      chunk.buffer('spread plan', plan),
      points.byRow('assignments'),
    ]
    const kernel = await points.bind(SPREADS, [...inputs, buffer])
    const [totals] = await chunk
      .commands()
      .dispatch(kernel, Math.ceil(chunk.rowCount / SPREAD_ROWS))
      .finish({buffer, bytes})
    return new Uint32Array(totals)
  }

  async gather(rows: Uint32Array): Promise<Float32Array> {
    const {chunk, space} = this.search.points
    const [cells, width] = [await gatherRows(chunk, rows), 4 * chunk.quadCount]
    if (width === space.slots.length && isPrefix(space)) return cells
    return slotsOf(cells, width, Uint32Array.from(rows.keys()), space.slots)
  }

  /** Shaders then compile side by side, and not each in its turn. */
  expect({k, candidateCounts, iterationCount}: Outlook, rowCount: number): void {
    const {points} = this.search
    const shaders = candidateCounts.flatMap((count) => expectedShaders(points, count, rowCount, candidateCounts.length))
    shaders.push(...expectedShaders(points, k, rowCount, iterationCount))
    for (const count of [...candidateCounts.slice(-1), k]) {
      shaders.push(...summingShaders(points, count))
      if (isLargeModel(count, points.featureCount)) shaders.push(MOVE_CENTROIDS)
    }
    void gatherPipeline(points.chunk)
    for (const shader of shaders) void points.compile(shader)
    if (candidateCounts.length > 0) void choosingPipelines(points.chunk.gpu)
  }

  /** For rows that were loaded before the fit was known. */
  expectRounds(count: number): void {
    this.expect({k: count, candidateCounts: [count], iterationCount: 1}, this.search.points.chunk.rowCount)
  }

  residentAnchors(start: Anchors): Anchors | undefined {
    return residentAnchors(this.search, start)
  }

  choose(parameters: ChoiceParameters): Promise<number[]> {
    const {points} = this.search
    return chooseCandidates(points, parameters, points.chunk.buffer('candidates', points.padded(parameters.points)))
  }
}

export const kernels: Kernel<GpuChunk>[] = [
  warmUpKernel(fitWarmUp, (chunk, outlook, rowCount) =>
    new GpuEngine(gpuSearchOf(chunk, standInSpace(outlook))).expect(outlook, rowCount),
  ),
  ...kmeansKernels((chunk: GpuChunk, space) => new GpuEngine(gpuSearchOf(chunk, space))),
  passKernel(devicePass, deviceName),
  passKernel(residentPass, (chunk, parameters) => runResident(gpuSearchOf(chunk, parameters.space), parameters)),
]
