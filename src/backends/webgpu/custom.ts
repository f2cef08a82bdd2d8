import pickSource from '../../../shaders/custom-pick-rows.wgsl'
import gridSource from '../../../shaders/shared/grid.wgsl'
import rowsSource from '../../../shaders/shared/rows.wgsl'
import {BUILT_IN_KERNELS} from '../../algorithms/custom/built-in.ts'
import {PICK_ROWS, type PickedRows, type Picks, picksIn} from '../../algorithms/custom/sample.ts'
import {BUILT_IN_SWEEP, SLOT_TEXTS, USER_SWEEP} from '../../algorithms/custom/sweep.ts'
import {blameWgsl} from '../../user-code/wgsl.ts'
import {type Kernel, passKernel} from '../types.ts'
import type {GpuChunk} from './chunk.ts'
import {ShaderError} from './gpu.ts'
import {sweepChunk} from './sweep.ts'
import {specialize} from './wgsl.ts'

const CONTRACT =
  'A kernel declares `fn row(part: u32)`. It may use cell, is_missing, label, model, COLUMNS, CLASSES, and add_NAME or count_NAME for the sums and counts of its pass.'

async function pickRows(chunk: GpuChunk, picks: Picks): Promise<PickedRows[]> {
  const {gpu, quadCount} = chunk
  const {places, rows} = picksIn(chunk.blocks, picks)
  const pipeline = await gpu.pipeline('pick rows', specialize({QUADS: quadCount}, gridSource, rowsSource, pickSource))
  const bytes = rows.length * quadCount * 16
  const buffer = chunk.buffer('sample', bytes)
  const kernel = gpu.bind(pipeline, [chunk.rows, chunk.buffer('wanted rows', Uint32Array.from(rows)), buffer])
  const [cells] = await chunk
    .commands()
    .dispatch(kernel, Math.ceil(bytes / 16 / 256))
    .finish({buffer, bytes})
  return [{places, cells: new Float32Array(cells)}]
}

export const kernels: Kernel<GpuChunk>[] = [
  passKernel(PICK_ROWS, pickRows),
  passKernel(SLOT_TEXTS, (chunk: GpuChunk, {slot}) => [...(chunk.dictionaries[slot] ?? [])]),
  passKernel(BUILT_IN_SWEEP, (chunk: GpuChunk, sweep) => sweepChunk(chunk, sweep, BUILT_IN_KERNELS[sweep.kernel].wgsl)),
  passKernel(USER_SWEEP, async (chunk: GpuChunk, sweep) => {
    try {
      return await sweepChunk(chunk, sweep, sweep.wgsl.text)
    } catch (error) {
      if (!(error instanceof ShaderError)) throw error
      throw blameWgsl(sweep.wgsl, error.faults[0].line, error.faults[0].message, CONTRACT)
    }
  }),
]
