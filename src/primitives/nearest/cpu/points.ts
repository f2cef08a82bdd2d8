import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import {isPrefix, type Space} from '../space.ts'

/** The functions of a module in assembly/. Their arguments are addresses, counts and flags, as their source says. */
export type Sweeps<Name extends string> = Record<
  Name | 'configure' | 'flush',
  (...values: (number | boolean)[]) => number
>

type SweepName = 'assign' | 'assignWide' | 'configureGroups' | 'measureGaps' | 'resetBounds' | 'measure' | 'sumMoments'

const TILE_ROWS = 8

const roundUpToFour = (count: number): number => Math.ceil(count / 4) * 4

/** Rows in a chunk's memory, seen in one space. Its own memory lasts as `CpuChunk.allocate` says. */
export class CpuPoints {
  readonly chunk: CpuChunk
  readonly featureCount: number
  /** The floats of a padded point. */
  readonly pointLength: number
  private readonly layout: number[]

  constructor(chunk: CpuChunk, space: Omit<Space, 'key' | 'sumScales'>, rows = chunk.rows, width = chunk.width) {
    this.chunk = chunk
    this.featureCount = space.slots.length
    this.pointLength = roundUpToFour(this.featureCount)
    const slots = isPrefix(space) ? 0 : chunk.copyIn(space.slots)
    const scratch = chunk.allocate(2 * TILE_ROWS * this.pointLength * 4)
    const factors = chunk.copyIn(space.factors)
    this.layout = [rows, width, this.featureCount, slots, factors, space.weightSlot, space.weightFactor, scratch]
  }

  /** The sweeps, set to work on these rows. */
  sweeps<Name extends string = SweepName>(module = 'nearest'): Sweeps<Name> {
    const sweeps = this.chunk.wasm<Sweeps<Name>>(module)
    sweeps.configure(...this.layout)
    return sweeps
  }

  /** Sweeps take anchors four at a time. */
  allocatePoints(count: number): number {
    return this.chunk.allocate(roundUpToFour(count) * this.pointLength * 4)
  }

  /** Pads f32[point][feature] into room from `allocatePoints`. */
  writePoints(points: Float32Array, address = this.allocatePoints(points.length / this.featureCount)): number {
    const {featureCount, pointLength} = this
    const count = points.length / featureCount
    const target = this.chunk.view(Float32Array, address, count * pointLength)
    for (let point = 0; point < count; point++) {
      target.set(points.subarray(point * featureCount, (point + 1) * featureCount), point * pointLength)
    }
    return address
  }
}
