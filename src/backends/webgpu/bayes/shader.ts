import cells from '../../../../shaders/bayes/cells.wgsl'
import grid from '../../../../shaders/shared/grid.wgsl'
import rows from '../../../../shaders/shared/rows.wgsl'
import type {GpuChunk} from '../chunk.ts'
import type {Gpu} from '../gpu.ts'
import {type Constants, specialize} from '../wgsl.ts'

// Specialising a shader takes longer than a pass over a million rows.
const pipelinesByGpu = new WeakMap<Gpu, Map<string, Promise<GPUComputePipeline>>>()

/** Compiles a shader that reads this chunk's rows. */
export function bayesPipeline(
  {gpu, quadCount}: GpuChunk,
  name: string,
  constants: Constants,
  ...sources: string[]
): Promise<GPUComputePipeline> {
  const all = {QUADS: quadCount, ...constants}
  const key = name + JSON.stringify(all)
  const pipelines = pipelinesByGpu.get(gpu) ?? new Map<string, Promise<GPUComputePipeline>>()
  const pipeline = pipelines.get(key) ?? gpu.pipeline(`bayes/${name}`, specialize(all, grid, rows, cells, ...sources))
  pipelinesByGpu.set(gpu, pipelines.set(key, pipeline))
  return pipeline
}
