import cellsSource from '../../../../shaders/neighbors/cells.wgsl'
import filterDirectSource from '../../../../shaders/neighbors/filter-direct.wgsl'
import filterTensorSource from '../../../../shaders/neighbors/filter-tensor.wgsl'
import halveSource from '../../../../shaders/neighbors/halve.wgsl'
import keepSource from '../../../../shaders/neighbors/keep.wgsl'
import listsSource from '../../../../shaders/neighbors/lists.wgsl'
import measureSource from '../../../../shaders/neighbors/measure.wgsl'
import pointsOfSource from '../../../../shaders/neighbors/points-of.wgsl'
import stripsSource from '../../../../shaders/neighbors/strips.wgsl'
import twinsSource from '../../../../shaders/neighbors/twins.wgsl'
import vectorsSource from '../../../../shaders/neighbors/vectors.wgsl'
import keysSource from '../../../../shaders/quantiles/keys.wgsl'
import grid from '../../../../shaders/shared/grid.wgsl'
import type {Gpu} from '../../../backends/webgpu/gpu.ts'
import {matrixUnit} from '../../nearest/webgpu/matrix-unit.ts'
import type {Shader} from '../../nearest/webgpu/points.ts'
import type {FilterWidth} from '../engine.ts'

export const LANES = 64
/** What the tensor filter binds, and holds in workgroup memory. */
const TENSOR_NEEDS = {storageBufferCount: 10, workgroupBytes: 22_528}
const PLAIN_TILE = 128

const shader = (name: string, sources: string[], constants: Shader['constants'] = {}): Shader => ({
  label: `neighbors-${name}`,
  sources,
  constants: {LANES, ...constants},
})

export const POINTS_OF = shader('points', [pointsOfSource])
export const TWINS = shader('twins', [twinsSource])
export const cellsShader = (ofRows: boolean): Shader => shader('cells', [vectorsSource, cellsSource], {OF_ROWS: ofRows})

export const stripsPipeline = (gpu: Gpu): Promise<GPUComputePipeline> =>
  gpu.specialized('neighbors-strips', {LANES}, grid, stripsSource)

/** The shaders of a search, and the tiles that they take. */
export class SearchShaders {
  readonly hasTensorCores: boolean
  /** Rows, or queries. */
  readonly tileSize: number
  /** The f16 copies hold a whole number of these columns. */
  readonly panelWidth: number
  readonly direct: Shader
  readonly measure: Shader
  readonly keep: Shader
  private readonly tiling: Record<string, number>
  private readonly isDot: boolean

  constructor(gpu: Gpu, isDot: boolean) {
    const unit = matrixUnit(gpu)
    const {side = 8, subgroup = 8} = unit ?? {}
    const {maxStorageBuffersPerShaderStage, maxComputeWorkgroupStorageSize} = gpu.device.limits
    // A software driver is slow to compile the tile that suits a card.
    const span = gpu.isSoftware ? 2 : 4
    this.hasTensorCores =
      unit !== undefined &&
      span * side ** 2 >= 8 * subgroup &&
      maxStorageBuffersPerShaderStage >= TENSOR_NEEDS.storageBufferCount &&
      maxComputeWorkgroupStorageSize >= TENSOR_NEEDS.workgroupBytes
    this.isDot = isDot
    this.tileSize = this.hasTensorCores ? 2 * span * side : PLAIN_TILE
    this.panelWidth = 2 * side
    this.tiling = {
      SUBGROUP: subgroup,
      SIDE: side,
      SPAN: span,
      TILE: this.tileSize,
      PANEL_OCTETS: side / 4,
      LOADS: (this.tileSize * side) / 16 / subgroup,
      READS: (span * side ** 2) / 4 / subgroup,
    }
    this.direct = this.ofRound('direct', filterDirectSource, {TILE: this.tileSize})
    this.measure = this.ofRound('measure', measureSource)
    this.keep = this.ofRound('keep', keepSource)
  }

  panelCountOf(width: FilterWidth): number {
    return Math.ceil(Number(width) / this.panelWidth)
  }

  halve(panelCount: number, ofRows: boolean): Shader {
    return shader('halve', [vectorsSource, halveSource], {...this.tiling, PANELS: panelCount, OF_ROWS: ofRows})
  }

  tensor(panelCount: number, offers: boolean): Shader {
    return this.ofRound('tensor', filterTensorSource, {...this.tiling, PANELS: panelCount, OFFERS: offers})
  }

  private ofRound(name: string, source: string, constants: Shader['constants'] = {}): Shader {
    return shader(name, [vectorsSource, keysSource, listsSource, source], {
      ...constants,
      OF_ROWS: false,
      IS_DOT: this.isDot,
    })
  }
}
