import runOff from '../../../../shaders/nearest/run-off.wgsl'
import type {Commands} from '../../../backends/webgpu/commands.ts'
import type {Anchors} from '../passes.ts'
import {ANCHORS_SOURCE, type Shader} from './points.ts'

/** What a kernel that assigns rows is asked to do. */
export interface Assignment {
  anchors: Anchors
  k: number
  /** The anchors that the rows are assigned to now. */
  before?: Anchors
  /** The bindings 2 to 4 of run-off.wgsl. The anchors are already in theirs. */
  buffers: Record<'anchors' | 'counters' | 'assignments', GPUBuffer>
}

/** Work on each assigned row. The narrow kernel can do it in the same read, and assign-narrow.wgsl names its functions. */
export interface Follower {
  shader: Shader
  workgroupBytes: number
  /** The bindings from 8 on. */
  buffers: GPUBuffer[]
  /** Hears that its work comes next in these commands. */
  follows(commands: Commands): void
  /** Adds its own dispatches, unless it has followed. A submission costs as much as a pass over a million rows. */
  appendTo(commands: Commands): Promise<void>
}

/** A faster way to the direct kernel's assignments. */
export interface Filter {
  shaders: Shader[]
  /** Past this many run-off distances a row, the direct kernel is faster. */
  maxRunOffDistancesPerRow: number
  /** The commands that assign every row, or undefined where the device has no room for what they need. */
  assign(assignment: Assignment): Promise<Commands | undefined>
}

export const RUN_OFF_SOURCES = [ANCHORS_SOURCE, runOff]
