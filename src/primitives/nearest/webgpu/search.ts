import measureSource from '../../../../shaders/nearest/measure.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {type RowSpan, Search, searchKernels} from '../search.ts'
import type {Space} from '../space.ts'
import {Assigner, directShader, MAX_DIRECT_TILE} from './assigner.ts'
import type {Follower} from './filter.ts'
import {ANCHORS_SOURCE, GpuPoints, type Shader} from './points.ts'

const MEASURE: Shader = {label: 'measure', sources: [ANCHORS_SOURCE, measureSource]}

export class GpuSearch extends Search {
  readonly points: GpuPoints

  constructor(chunk: GpuChunk, space: Space) {
    super()
    this.points = new GpuPoints(chunk, space)
    chunk.forget('nearest.assigner')
    // These compile side by side.
    for (const shader of [directShader(this.points), MEASURE]) void this.points.compile(shader)
  }

  assignerFor(anchors: Float32Array, follower?: Follower): Assigner {
    const {points} = this
    const k = anchors.length / points.featureCount
    const buffer = this.anchorBuffer(k)
    return points.chunk.cached(
      'nearest.assigner',
      `${k} ${follower?.key}`,
      () => new Assigner(points, k, buffer, follower),
    )
  }

  async assignments(span: RowSpan): Promise<Uint32Array> {
    return new Uint32Array((await this.readRows('assignments', [span]))[0])
  }

  async costs(spans: readonly RowSpan[]): Promise<Float32Array[]> {
    return (await this.readRows('costs', spans)).map((bytes) => new Float32Array(bytes))
  }

  protected async find(anchors: Float32Array): Promise<number> {
    const assigner = this.assignerFor(anchors)
    return (await assigner.finish(await assigner.begin(anchors))).runOffCount
  }

  protected async setCosts(anchors: Float32Array, isWeighted: boolean, keepsLower: boolean): Promise<void> {
    const {points} = this
    const {chunk} = points
    const k = anchors.length / points.featureCount
    if (k > 1) await this.assign(anchors)
    const {plan, single} = chunk.cached('nearest.measure', points.shapeKey, () => ({
      plan: chunk.buffer('measure plan', 16),
      single: chunk.buffer('anchor', 16 * points.quadCount),
    }))
    chunk.gpu.write(plan, Uint32Array.of(k, Number(isWeighted), Number(keepsLower)))
    if (k === 1) chunk.gpu.write(single, points.padded(anchors))
    const buffers = [k > 1 ? this.anchorBuffer(k) : single, plan, points.byRow('assignments'), points.byRow('costs')]
    await chunk
      .commands()
      .dispatch(await points.bind(MEASURE, buffers), Math.ceil(chunk.rowCount / 256))
      .finish()
  }

  private anchorBuffer(k: number): GPUBuffer {
    const {chunk, quadCount} = this.points
    const bytes = 16 * quadCount * (k + MAX_DIRECT_TILE)
    return chunk.cached('nearest.anchors', String(bytes), () => chunk.buffer('anchors', bytes))
  }

  private readRows(name: 'assignments' | 'costs', spans: readonly RowSpan[]): Promise<ArrayBuffer[]> {
    const buffer = this.points.byRow(name)
    const reads = spans.map(({start, rowCount}) => ({buffer, offset: 4 * start, bytes: 4 * rowCount}))
    return this.points.chunk.commands().finish(...reads)
  }
}

export const gpuSearchOf = (chunk: GpuChunk, space: Space): GpuSearch =>
  chunk.cached('nearest', space.key, () => new GpuSearch(chunk, space))

export const kernels = searchKernels(gpuSearchOf)
