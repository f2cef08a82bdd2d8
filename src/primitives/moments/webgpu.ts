import localTotals from '../../../shaders/shared/local-totals.wgsl'
import source from '../../../shaders/shared/moments.wgsl'
import totalsSource from '../../../shaders/shared/totals.wgsl'
import type {GpuChunk} from '../../backends/webgpu/chunk.ts'
import {passKernel, warmUpKernel} from '../../core/backend.ts'
import {TOTAL_BYTES} from '../fixed-point.ts'
import {standInSpace} from '../nearest/space.ts'
import {GpuPoints} from '../nearest/webgpu/points.ts'
import {MOMENT_COUNT, momentsPass, momentsWarmUp} from './moments.ts'

const MOMENTS = {label: 'moments', sources: [totalsSource, localTotals, source]}
const WORKGROUP_ROWS = 16_384

export const kernels = [
  warmUpKernel(
    momentsWarmUp,
    (chunk: GpuChunk, shape) => void new GpuPoints(chunk, standInSpace(shape)).compile(MOMENTS),
  ),
  passKernel(momentsPass, async (chunk: GpuChunk, {space, centres}) => {
    const points = new GpuPoints(chunk, space)
    const totals = chunk.buffer('moments', TOTAL_BYTES * MOMENT_COUNT * 4 * points.quadCount)
    const [bytes] = await chunk
      .commands()
      .dispatch(
        await points.bind(MOMENTS, [chunk.buffer('centres', points.padded(centres)), totals]),
        Math.ceil(chunk.rowCount / WORKGROUP_ROWS) * points.quadCount,
      )
      .finish({buffer: totals, bytes: TOTAL_BYTES * MOMENT_COUNT * points.featureCount})
    return new Uint32Array(bytes)
  }),
]
