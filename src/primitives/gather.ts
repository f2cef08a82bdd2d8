import gatherSource from '../../shaders/shared/gather-rows.wgsl'
import gridSource from '../../shaders/shared/grid.wgsl'
import rowsSource from '../../shaders/shared/rows.wgsl'
import type {GpuChunk} from '../backends/webgpu/chunk.ts'

export const gatherPipeline = ({gpu, quadCount}: GpuChunk): Promise<GPUComputePipeline> =>
  gpu.specialized('gather-rows', {QUADS: quadCount}, gridSource, rowsSource, gatherSource)

/** These rows of the chunk, as f32[row][4 × quadCount]. */
export async function gatherRows(chunk: GpuChunk, rows: Uint32Array): Promise<Float32Array> {
  const {gpu, quadCount} = chunk
  const pipeline = await gatherPipeline(chunk)
  const bytes = 16 * rows.length * quadCount
  const buffer = chunk.buffer('gathered rows', bytes)
  const [cells] = await chunk
    .commands()
    .dispatch(gpu.bind(pipeline, [chunk.buffer('chosen rows', rows), chunk.rows, buffer]), Math.ceil(bytes / 16 / 256))
    .finish({buffer, bytes})
  return new Float32Array(cells)
}
