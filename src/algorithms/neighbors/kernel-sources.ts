import type {KernelSources} from '../../backends/kernel-sources.ts'
import {PRIMITIVE_KERNELS} from '../../primitives/kernel-sources.ts'
import {MOMENT_KERNELS} from '../../primitives/moments/kernel-sources.ts'
import {SEARCH_KERNELS} from '../../primitives/neighbors/kernel-sources.ts'

export const NEIGHBORS_KERNELS: KernelSources = {...PRIMITIVE_KERNELS, ...MOMENT_KERNELS, ...SEARCH_KERNELS}
