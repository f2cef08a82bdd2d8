import {type Chunk, type Kernel, passKernel} from '../../core/backend.ts'
import {LIST_TEXTS} from './texts.ts'

export const kernels: Kernel<Chunk>[] = [
  passKernel(LIST_TEXTS, ({dictionaries}: Chunk, {slots}) =>
    slots.map((slot) => (dictionaries[slot] ?? []).toSorted()),
  ),
]
