import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import {type BlockSpan, type Kernel, mapKernel, passKernel} from '../../../core/backend.ts'
import {callUser, evaluateUserModule, userFault} from '../../user-code/module.ts'
import {BUILT_IN_KERNELS} from '../built-in.ts'
import {PICK_ROWS, type PickedRows, type Picks, picksIn} from '../sample.ts'
import {BUILT_IN_SWEEP, type SweepPartial, type SweptRows, USER_ROWS, USER_SWEEP, type UserSweep} from '../sweep.ts'
import type {Job} from '../types.ts'
import {type RowsInMemory, sweepRows} from './sweep.ts'

function sweepWithJob(chunk: CpuChunk, sweep: UserSweep, rows: RowsInMemory = chunk): SweepPartial & SweptRows {
  const {module} = sweep
  const job = chunk.cached('sweep.job', module.code, () => evaluateUserModule(module) as Job)
  const kernel = job.kernels[sweep.kernel]
  const visit = kernel.row?.bind(kernel)
  if (visit) return callUser(module, () => sweepRows(rows, sweep, visit))
  throw userFault(
    module.file,
    sweep.wgsl?.fileLines[0],
    `the kernel "${sweep.kernel}" has only WGSL, and this worker does not run WebGPU.`,
    'Give the kernel a JavaScript `row` function too, or pass --backend webgpu.',
  )
}

function rowsOf(chunk: CpuChunk, {start, rowCount}: BlockSpan): RowsInMemory {
  const {width, dictionaries} = chunk
  return {width, rowCount, dictionaries, cells: () => chunk.cells().subarray(start * width)}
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
  mapKernel(USER_ROWS, (chunk: CpuChunk, {value}, block) => sweepWithJob(chunk, value, rowsOf(chunk, block))),
]
