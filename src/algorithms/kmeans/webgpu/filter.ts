import settle from '../../../../shaders/kmeans/settle.wgsl'
import type {Commands} from '../../../backends/webgpu/commands.ts'
import {CENTROIDS_SOURCE, type Shader} from './points.ts'

/** What the kernels that assign rows to one number of centroids have in common. */
export interface AssignBuffers {
  centroids: GPUBuffer
  clusterCount: GPUBuffer
  counters: GPUBuffer
  assignments: GPUBuffer
}

/** Adds the dispatches that assign every row. The centroids are already in their buffer. */
export type Assign = (commands: Commands, centroids: Float32Array) => void

/** A faster way to the direct kernel's assignments. */
export interface Filter {
  shaders: Shader[]
  /** Past this many settled distances a row, the direct kernel is faster. */
  maxSettledPerRow: number
  /** Undefined where the device has no room for what it needs. */
  prepare(buffers: AssignBuffers, centroids: Float32Array): Promise<Assign | undefined>
}

export const SETTLE_SOURCES = [CENTROIDS_SOURCE, settle]
