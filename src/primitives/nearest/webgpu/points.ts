import anchorsSource from '../../../../shaders/nearest/anchors.wgsl'
import pointsSource from '../../../../shaders/nearest/points.wgsl'
import grid from '../../../../shaders/shared/grid.wgsl'
import rowsSource from '../../../../shaders/shared/rows.wgsl'
import {type GpuChunk, paddedRowCount} from '../../../backends/webgpu/chunk.ts'
import type {BoundKernel} from '../../../backends/webgpu/bindings.ts'
import type {Constants} from '../../../backends/webgpu/wgsl.ts'
import {isPrefix, type Space} from '../space.ts'

/** A shader of the search, less the shape of the rows. */
export interface Shader {
  label: string
  sources: string[]
  constants?: Constants
}

export const ANCHORS_SOURCE = anchorsSource

/** The struct `Space` of shaders/nearest/points.wgsl. */
function spaceBytes({slots, factors, sumScales, weightFactor}: Space, rowCount: number): Uint32Array {
  const words = new Uint32Array(4 + 12 * Math.ceil(slots.length / 4))
  const floats = new Float32Array(words.buffer)
  words[0] = rowCount
  floats[2] = weightFactor
  for (const [feature, slot] of slots.entries()) {
    const at = 4 + 12 * Math.floor(feature / 4) + (feature % 4)
    floats[at] = factors[feature]
    floats[at + 4] = sumScales[feature]
    words[at + 8] = slot
  }
  return words
}

let madeCount = 0

/** A chunk's rows as the shaders of shaders/nearest/ see them. */
export class GpuPoints {
  /** For the keys of caches that use this one's buffer. */
  readonly id = madeCount++
  readonly chunk: GpuChunk
  readonly space: Space
  readonly featureCount: number
  readonly quadCount: number
  /** Equal for chunks that can share their pipelines. */
  readonly shapeKey: string
  private readonly shape: Constants
  readonly spaceBuffer: GPUBuffer

  constructor(chunk: GpuChunk, space: Space) {
    this.chunk = chunk
    this.space = space
    this.featureCount = space.slots.length
    this.quadCount = Math.ceil(this.featureCount / 4)
    this.spaceBuffer = chunk.buffer('space', spaceBytes(space, chunk.rowCount))
    this.shape = {
      QUADS: chunk.quadCount,
      FEATURES: this.featureCount,
      POINT_QUADS: this.quadCount,
      PREFIX: isPrefix(space),
      RAGGED: chunk.width > this.featureCount && this.featureCount % 4 !== 0,
      WEIGHTED: space.weightSlot >= 0,
      WEIGHT_SLOT: Math.max(0, space.weightSlot),
      UNIFORM_SPACE: false,
      BATCH: this.quadCount > 64 ? 16 : this.quadCount > 16 ? 8 : 4,
    }
    this.shapeKey = Object.values(this.shape).join()
  }

  compile({label, sources, constants = {}}: Shader): Promise<GPUComputePipeline> {
    return this.chunk.gpu.specialized(label, {...this.shape, ...constants}, grid, rowsSource, pointsSource, ...sources)
  }

  /** `buffers` are the bindings from 2 on. */
  async bind(shader: Shader, buffers: (GPUBuffer | undefined)[]): Promise<BoundKernel> {
    return this.chunk.gpu.bind(await this.compile(shader), [this.spaceBuffer, this.chunk.rows, ...buffers])
  }

  /** Four bytes a row, kept for as long as the rows are. */
  byRow(name: string): GPUBuffer {
    const {chunk} = this
    return chunk.cached(`nearest.${name}`, '', () => chunk.buffer(name, 4 * paddedRowCount(chunk.rowCount)))
  }

  /** f32[point][feature] with each point padded to whole quads. */
  padded(points: Float32Array): Float32Array {
    const {featureCount, quadCount} = this
    if (featureCount === 4 * quadCount) return points
    const padded = new Float32Array((points.length / featureCount) * 4 * quadCount)
    for (let from = 0, to = 0; from < points.length; from += featureCount, to += 4 * quadCount) {
      for (let feature = 0; feature < featureCount; feature++) padded[to + feature] = points[from + feature]
    }
    return padded
  }
}
