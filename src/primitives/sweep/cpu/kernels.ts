import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import {type Kernel, passKernel} from '../../../core/backend.ts'
import {callUser, evaluateUserModule, userFault} from '../../user-code/module.ts'
import {BUILT_IN_KERNELS} from '../built-in.ts'
import {PICK_ROWS, type PickedRows, type Picks, picksIn} from '../sample.ts'
import {BUILT_IN_SWEEP, type SweepPartial, USER_SWEEP, type UserSweep} from '../sweep.ts'
import type {Job} from '../types.ts'
import {sweepRows} from './sweep.ts'

function sweepWithJob(chunk: CpuChunk, sweep: UserSweep): SweepPartial {
  const {module} = sweep
  const job = chunk.cached('sweep.job', module.code, () => evaluateUserModule(module) as Job)
  const kernel = job.kernels[sweep.kernel]
  const visit = kernel.row?.bind(kernel)
  if (visit) return callUser(module, () => sweepRows(chunk, sweep, visit))
  throw userFault(
    module.file,
    sweep.wgsl?.fileLines[0],
    `the kernel "${sweep.kernel}" has only WGSL, and this worker does not run WebGPU.`,
    'Give the kernel a JavaScript `row` function too, or pass --backend webgpu.',
  )
}

function pickRows(chunk: CpuChunk, picks: Picks): PickedRows[] {
  const {places, rows} = picksIn(chunk.blocks, picks)
  const [all, {width}] = [chunk.cells(), chunk]
  const cells = new Float32Array(rows.length * width)
  for (const [at, row] of rows.entries()) cells.set(all.subarray(row * width, (row + 1) * width), at * width)
  return [{places, cells}]
}

export const kernels: Kernel<CpuChunk>[] = [
  passKernel(PICK_ROWS, pickRows),
  passKernel(BUILT_IN_SWEEP, (chunk: CpuChunk, sweep) => sweepRows(chunk, sweep, BUILT_IN_KERNELS[sweep.kernel].row)),
  passKernel(USER_SWEEP, sweepWithJob),
]
