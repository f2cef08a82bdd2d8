import source from '../../../../shaders/nearest/assign-direct.wgsl'
import type {Commands} from '../../../backends/webgpu/commands.ts'
import type {Assignment} from './filter.ts'
import {ANCHORS_SOURCE, type GpuPoints, type Shader} from './points.ts'

/** The anchors' buffer is padded by this many. */
export const MAX_DIRECT_TILE = 24

/** Each tile of anchors reads the rows again. Wide rows do not stay in the cache, so they get larger tiles. */
export function directShader({featureCount}: GpuPoints, k: number): Shader {
  const STAGED = featureCount > 64
  const [ROWS, TILE] = !STAGED || k <= 8 ? [4, 8] : k > 16 && k <= 24 ? [2, MAX_DIRECT_TILE] : [4, 16]
  const constants = {ROWS, TILE, STAGED, SLICE: 16, AHEAD: STAGED && ROWS * TILE < 64 ? 2 : 1}
  return {label: 'assign-direct', sources: [ANCHORS_SOURCE, source], constants}
}

export async function assignDirectly(points: GpuPoints, {k, buffers}: Assignment): Promise<Commands> {
  const {chunk} = points
  const count = chunk.cached('nearest.count', String(k), () => chunk.buffer('anchor count', Uint32Array.of(k)))
  const kernel = await points.bind(directShader(points, k), [buffers.anchors, count, buffers.assignments])
  return chunk.commands().dispatch(kernel, Math.ceil(chunk.rowCount / 256))
}
