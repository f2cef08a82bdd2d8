import cellsSource from '../../../../shaders/neighbors/cells.wgsl'
import filterDirectSource from '../../../../shaders/neighbors/filter-direct.wgsl'
import filterTensorSource from '../../../../shaders/neighbors/filter-tensor.wgsl'
import halveSource from '../../../../shaders/neighbors/halve.wgsl'
import keepSource from '../../../../shaders/neighbors/keep.wgsl'
import listsSource from '../../../../shaders/neighbors/lists.wgsl'
import measureSource from '../../../../shaders/neighbors/measure.wgsl'
import pointsOfSource from '../../../../shaders/neighbors/points-of.wgsl'
import twinsSource from '../../../../shaders/neighbors/twins.wgsl'
import vectorsSource from '../../../../shaders/neighbors/vectors.wgsl'
import keysSource from '../../../../shaders/quantiles/keys.wgsl'
import type {Gpu} from '../../../backends/webgpu/gpu.ts'
import type {Shader} from '../../nearest/webgpu/points.ts'
import {matrixUnit} from '../../nearest/webgpu/tensor.ts'

export const LANES = 64
/** The tensor filter binds this many, and holds this much in workgroup memory on the largest matrices. */
const TENSOR_NEEDS = {storageBufferCount: 10, workgroupBytes: 38_000}

const shader = (name: string, sources: string[], constants: Shader['constants'] = {}): Shader => ({
  label: `neighbors-${name}`,
  sources,
  constants: {LANES, ...constants},
})

export const POINTS_OF = shader('points', [pointsOfSource])
export const TWINS = shader('twins', [twinsSource])
export const cellsShader = (ofRows: boolean): Shader => shader('cells', [vectorsSource, cellsSource], {OF_ROWS: ofRows})

/** The shaders of a search, and the tiles that they take. */
export class SearchShaders {
  readonly hasTensorCores: boolean
  /** Of the square matrices that a subgroup multiplies. */
  readonly side: number
  readonly rowTileSize: number
  readonly queryTileSize: number
  readonly direct: Shader
  readonly measure: Shader
  readonly keep: Shader
  private readonly subgroup: number
  private readonly isDot: boolean

  constructor(gpu: Gpu, isDot: boolean) {
    const unit = matrixUnit(gpu)
    const {maxStorageBuffersPerShaderStage, maxComputeWorkgroupStorageSize} = gpu.device.limits
    this.side = unit?.side ?? 8
    this.subgroup = unit?.subgroup ?? 0
    this.hasTensorCores =
      unit !== undefined &&
      maxStorageBuffersPerShaderStage >= TENSOR_NEEDS.storageBufferCount &&
      maxComputeWorkgroupStorageSize >= (TENSOR_NEEDS.workgroupBytes * this.side) / 16
    this.isDot = isDot
    this.rowTileSize = 16 * this.side
    this.queryTileSize = 8 * this.side
    this.direct = this.ofRound('direct', filterDirectSource, {
      ROW_TILE: this.rowTileSize,
      QUERY_TILE: this.queryTileSize,
    })
    this.measure = this.ofRound('measure', measureSource)
    this.keep = this.ofRound('keep', keepSource)
  }

  /** For copies that are so many matrices wide. */
  halve(steps: number, ofRows: boolean): Shader {
    return shader('halve', [vectorsSource, halveSource], {SIDE: this.side, STEPS: steps, OF_ROWS: ofRows})
  }

  tensor(steps: number): Shader {
    const {side, subgroup} = this
    return this.ofRound('tensor', filterTensorSource, {
      SIDE: side,
      STEPS: steps,
      SUBGROUP: subgroup,
      READS: side ** 2 / subgroup,
    })
  }

  private ofRound(name: string, source: string, constants: Shader['constants'] = {}): Shader {
    return shader(name, [vectorsSource, keysSource, listsSource, source], {
      ...constants,
      OF_ROWS: false,
      IS_DOT: this.isDot,
    })
  }
}
