import {BUILT_IN_KERNELS} from '../../algorithms/custom/built-in.ts'
import {BUILT_IN_SWEEP, SLOT_TEXTS, USER_SWEEP} from '../../algorithms/custom/sweep.ts'
import {blameWgsl} from '../../user-code/wgsl.ts'
import {type Kernel, passKernel} from '../types.ts'
import type {GpuChunk} from './chunk.ts'
import {ShaderError} from './gpu.ts'
import {sweepChunk} from './sweep.ts'

const CONTRACT =
  'A kernel declares `fn row(part: u32)`. It may use cell, is_missing, label, model, COLUMNS, CLASSES, and add_NAME or count_NAME for the sums and counts of its pass.'

export const kernels: Kernel<GpuChunk>[] = [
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
