import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {ShaderError} from '../../../backends/webgpu/gpu.ts'
import {type Kernel, passKernel} from '../../../core/backend.ts'
import {gatherRows} from '../../gather.ts'
import {userFault} from '../../user-code/module.ts'
import {blameWgsl} from '../../user-code/wgsl.ts'
import {BUILT_IN_KERNELS} from '../built-in.ts'
import {PICK_ROWS, type PickedRows, type Picks, picksIn} from '../sample.ts'
import {BUILT_IN_SWEEP, USER_SWEEP} from '../sweep.ts'
import {sweepChunk} from './sweep.ts'

const CONTRACT =
  'A kernel declares `fn row(part: u32)`. It may use cell, is_missing, label, model, COLUMNS, CLASSES, and add_NAME or count_NAME for the sums and counts of its pass.'

async function pickRows(chunk: GpuChunk, picks: Picks): Promise<PickedRows[]> {
  const {places, rows} = picksIn(chunk.blocks, picks)
  return [{places, cells: await gatherRows(chunk, Uint32Array.from(rows))}]
}

export const kernels: Kernel<GpuChunk>[] = [
  passKernel(PICK_ROWS, pickRows),
  passKernel(BUILT_IN_SWEEP, (chunk: GpuChunk, sweep) => sweepChunk(chunk, sweep, BUILT_IN_KERNELS[sweep.kernel].wgsl)),
  passKernel(USER_SWEEP, async (chunk: GpuChunk, sweep) => {
    const {wgsl, module, kernel} = sweep
    if (!wgsl)
      throw userFault(
        module.file,
        undefined,
        `the kernel "${kernel}" has no WGSL, and this worker runs WebGPU.`,
        'Give the kernel `wgsl` too, or pass --backend cpu.',
      )
    chunk.gpu.requireIndexChecks()
    try {
      return await sweepChunk(chunk, sweep, wgsl.text)
    } catch (error) {
      if (!(error instanceof ShaderError)) throw error
      throw blameWgsl(wgsl, error.faults[0].line, error.faults[0].message, CONTRACT)
    }
  }),
]
