import gatherSource from '../../../../shaders/kmeans/gather.wgsl'
import measureSource from '../../../../shaders/kmeans/measure.wgsl'
import momentsSource from '../../../../shaders/kmeans/moments.wgsl'
import potentialsSource from '../../../../shaders/kmeans/potentials.wgsl'
import localTotals from '../../../../shaders/shared/local-totals.wgsl'
import totalsSource from '../../../../shaders/shared/totals.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {TOTAL_BYTES, type Totals, totalAsNumber} from '../../../primitives/fixed-point.ts'
import {AssignedCentroids, type KMeansEngine, type RowSpan} from '../engine-kernels.ts'
import {type ChoiceParameters, type KMeansPartial, MAX_TRIAL_COUNT, MOMENT_COUNT} from '../kernels.ts'
import type {Space} from '../space.ts'
import {Assigner, directShader} from './assigner.ts'
import {chooseCandidates} from './choose.ts'
import {CENTROIDS_SOURCE, GpuPoints, type Shader} from './points.ts'
import {ClusterSums} from './sums.ts'

const MOMENTS: Shader = {label: 'moments', sources: [totalsSource, localTotals, momentsSource]}
const MEASURE: Shader = {label: 'measure', sources: [CENTROIDS_SOURCE, measureSource]}
const GATHER: Shader = {label: 'gather', sources: [gatherSource]}
const POTENTIALS: Shader = {
  label: 'potentials',
  sources: [totalsSource, localTotals, potentialsSource],
  constants: {TRIALS: MAX_TRIAL_COUNT},
}

/** The rows of one workgroup. */
const MOMENT_ROWS = 16_384
const POTENTIAL_ROWS = 2048

export class GpuEngine implements KMeansEngine {
  private readonly chunk: GpuChunk
  private readonly points: GpuPoints
  private readonly assigned = new AssignedCentroids()

  constructor(chunk: GpuChunk, space: Space) {
    this.chunk = chunk
    this.points = new GpuPoints(chunk, space)
    for (const name of ['kmeans.assigner', 'kmeans.sums']) chunk.forget(name)
  }

  async moments(centres: Float32Array): Promise<Totals> {
    const {chunk, points} = this
    const totals = chunk.buffer('moments', TOTAL_BYTES * MOMENT_COUNT * 4 * points.quadCount)
    const binding = points.bind(MOMENTS, [chunk.buffer('centres', points.padded(centres)), totals])
    // Every fit starts here, so what it needs next compiles side by side.
    for (const shader of [directShader(points), MEASURE, POTENTIALS]) void points.compile(shader)
    const commands = chunk
      .commands()
      .dispatch(await binding, Math.ceil(chunk.rowCount / MOMENT_ROWS) * points.quadCount)
    const [bytes] = await commands.finish({buffer: totals, bytes: TOTAL_BYTES * MOMENT_COUNT * points.featureCount})
    return new Uint32Array(bytes)
  }

  async assign(centroids: Float32Array): Promise<void> {
    if (this.assigned.are(centroids)) return
    const assigner = this.assignerFor(centroids)
    await assigner.finish(await assigner.begin(centroids))
    this.assigned.set(centroids)
  }

  async step(centroids: Float32Array): Promise<KMeansPartial> {
    const {chunk, points} = this
    const k = centroids.length / points.featureCount
    const sums = ClusterSums.of(points, k)
    const assigner = this.assignerFor(centroids)
    const commands = this.assigned.are(centroids) ? chunk.commands() : await assigner.begin(centroids)
    await sums.update(commands)
    const {results, settledCount} = await assigner.finish(commands, sums.totals)
    this.assigned.set(centroids)
    return {totals: new Uint32Array(results[0]), settledCount}
  }

  async measure(centroids: Float32Array, options: {isWeighted: boolean; keepsLower: boolean}): Promise<void> {
    const {chunk, points} = this
    const k = centroids.length / points.featureCount
    if (k > 1) await this.assign(centroids)
    const {plan, single} = chunk.cached('kmeans.measure', points.shapeKey, () => ({
      plan: chunk.buffer('measure plan', 16),
      single: chunk.buffer('centroid', 16 * points.quadCount),
    }))
    chunk.gpu.write(plan, Uint32Array.of(k, Number(options.isWeighted), Number(options.keepsLower)))
    if (k === 1) chunk.gpu.write(single, points.padded(centroids))
    const centroidBuffer = k > 1 ? this.assignerFor(centroids).buffers.centroids : single
    const kernel = await points.bind(MEASURE, [
      centroidBuffer,
      plan,
      points.byRow('assignments'),
      points.byRow('costs'),
    ])
    await chunk
      .commands()
      .dispatch(kernel, Math.ceil(chunk.rowCount / 256))
      .finish()
  }

  async potentials(trials: Float32Array, scale: number): Promise<number[][]> {
    const {chunk, points} = this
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

  async assignments(span: RowSpan): Promise<Uint32Array> {
    return new Uint32Array((await this.readRows('assignments', [span]))[0])
  }

  async costs(spans: readonly RowSpan[]): Promise<Float32Array[]> {
    return (await this.readRows('costs', spans)).map((bytes) => new Float32Array(bytes))
  }

  async gather(rows: Uint32Array): Promise<Float32Array> {
    const {chunk, points} = this
    const count = rows.length * points.featureCount
    const [wanted, values] = [
      chunk.buffer('wanted rows', 4 + 4 * rows.length),
      chunk.buffer('gathered rows', 4 * count),
    ]
    chunk.gpu.write(wanted, Uint32Array.of(rows.length))
    chunk.gpu.write(wanted, rows, 4)
    const kernel = await points.bind(GATHER, [wanted, values])
    const [bytes] = await chunk
      .commands()
      .dispatch(kernel, Math.ceil(count / 256))
      .finish({buffer: values, bytes: 4 * count})
    return new Float32Array(bytes)
  }

  choose(parameters: ChoiceParameters): Promise<number[]> {
    return chooseCandidates(this.chunk, parameters)
  }

  private assignerFor(centroids: Float32Array): Assigner {
    const k = centroids.length / this.points.featureCount
    return this.chunk.cached('kmeans.assigner', String(k), () => new Assigner(this.points, k))
  }

  private readRows(name: 'assignments' | 'costs', spans: readonly RowSpan[]): Promise<ArrayBuffer[]> {
    const buffer = this.points.byRow(name)
    const reads = spans.map(({start, rowCount}) => ({buffer, offset: 4 * start, bytes: 4 * rowCount}))
    return this.chunk.commands().finish(...reads)
  }
}
