import runOff from '../../../../shaders/nearest/run-off.wgsl'
import type {Commands} from '../../../backends/webgpu/commands.ts'
import {ANCHORS_SOURCE, type Shader} from './points.ts'

/** What the kernels that assign rows to one number of anchors have in common. */
export interface AssignBuffers {
  anchors: GPUBuffer
  anchorCount: GPUBuffer
  counters: GPUBuffer
  assignments: GPUBuffer
}

/** Adds the dispatches that assign every row. The anchors are already in their buffer. */
export type Assign = (commands: Commands, anchors: Float32Array) => void

/** Work on each assigned row that the narrow kernel can do in the same read. assign-narrow.wgsl names its functions. */
export interface Follower {
  /** Another key means other buffers. */
  key: string
  shader: Shader
  workgroupBytes: number
  /** The bindings from 7 on. */
  buffers: GPUBuffer[]
  /** Hears that its work comes next in these commands. */
  follows(commands: Commands): void
}

/** A faster way to the direct kernel's assignments. */
export interface Filter {
  shaders: Shader[]
  /** Past this many run-off distances a row, the direct kernel is faster. */
  maxRunOffDistancesPerRow: number
  /** Undefined where the device has no room for what it needs. */
  prepare(buffers: AssignBuffers, anchors: Float32Array): Promise<Assign | undefined>
}

export const RUN_OFF_SOURCES = [ANCHORS_SOURCE, runOff]
