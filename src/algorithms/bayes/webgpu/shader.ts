import cells from '../../../../shaders/bayes/cells.wgsl'
import keys from '../../../../shaders/quantiles/keys.wgsl'
import grid from '../../../../shaders/shared/grid.wgsl'
import rows from '../../../../shaders/shared/rows.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import type {Constants} from '../../../backends/webgpu/wgsl.ts'

/** Compiles a shader that reads this chunk's rows. */
export function bayesPipeline(
  {gpu, quadCount}: GpuChunk,
  name: string,
  constants: Constants,
  ...sources: string[]
): Promise<GPUComputePipeline> {
  return gpu.specialized(`bayes/${name}`, {QUADS: quadCount, ...constants}, grid, rows, keys, cells, ...sources)
}
