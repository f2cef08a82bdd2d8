import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {ShaderError} from '../../../backends/webgpu/gpu.ts'
import {type Kernel, mapKernel, passKernel} from '../../../core/backend.ts'
import {gatherRows} from '../../gather.ts'
import {userFault} from '../../user-code/module.ts'
import {blameWgsl} from '../../user-code/wgsl.ts'
import {BUILT_IN_KERNELS} from '../built-in.ts'
import {PICK_ROWS, type PickedRows, type Picks, picksIn} from '../sample.ts'
import {BUILT_IN_SWEEP, USER_ROWS, USER_SWEEP, type UserSweep} from '../sweep.ts'
import {sweepBlock, sweepChunk} from './sweep.ts'

const CONTRACT =
  'A kernel declares `fn row(part: u32)`. It may use cell, is_missing, label, model, COLUMNS, CLASSES, add_NAME or count_NAME for the sums and counts of its pass, and set_NAME for the columns of its output.'

async function pickRows(chunk: GpuChunk, picks: Picks): Promise<PickedRows[]> {
  const {places, rows} = picksIn(chunk.blocks, picks)
  return [{places, cells: await gatherRows(chunk, Uint32Array.from(rows))}]
}

async function withUserWgsl<Result>(
  {gpu}: GpuChunk,
  {wgsl, module, kernel}: UserSweep,
  run: (source: string) => Promise<Result>,
): Promise<Result> {
  if (!wgsl)
    throw userFault(
      module.file,
      undefined,
      `the kernel "${kernel}" has no WGSL, and this worker runs WebGPU.`,
      'Give the kernel `wgsl` too, or pass --backend cpu.',
    )
  gpu.requireIndexChecks()
  try {
    return await run(wgsl.text)
  } catch (error) {
    if (!(error instanceof ShaderError)) throw error
    throw blameWgsl(wgsl, error.faults[0].line, error.faults[0].message, CONTRACT)
  }
}

export const kernels: Kernel<GpuChunk>[] = [
  passKernel(PICK_ROWS, pickRows),
  passKernel(BUILT_IN_SWEEP, (chunk: GpuChunk, sweep) => sweepChunk(chunk, sweep, BUILT_IN_KERNELS[sweep.kernel].wgsl)),
  passKernel(USER_SWEEP, (chunk: GpuChunk, sweep) =>
    withUserWgsl(chunk, sweep, (source) => sweepChunk(chunk, sweep, source)),
  ),
  mapKernel(USER_ROWS, (chunk: GpuChunk, {value: sweep}, block) =>
    withUserWgsl(chunk, sweep, (source) => sweepBlock(chunk, sweep, source, block)),
  ),
]
