// The one list of algorithms. Their kernels load when a job first asks for them.

import type {KernelSources} from '../backends/kernel-sources.ts'
import {PRIMITIVE_KERNELS} from '../primitives/kernel-sources.ts'
import {NEAREST_KERNELS} from '../primitives/nearest/kernel-sources.ts'
import type {ModelLoader} from '../primitives/steps/apply-step.ts'
import {BAYES_KERNELS} from './bayes/kernel-sources.ts'
import {BOOST_KERNELS} from './boost/kernel-sources.ts'
import {GENETIC_KERNELS} from './genetic/kernel-sources.ts'
import {KMEANS_KERNELS} from './kmeans/kernel-sources.ts'
import {NEIGHBORS_KERNELS} from './neighbors/kernel-sources.ts'

export const ALL_KERNELS: KernelSources = {
  ...PRIMITIVE_KERNELS,
  ...NEAREST_KERNELS,
  ...BAYES_KERNELS,
  ...BOOST_KERNELS,
  ...GENETIC_KERNELS,
  ...KMEANS_KERNELS,
  ...NEIGHBORS_KERNELS,
}

/** The algorithms whose models --apply takes, by the files' `format`, or by their ending where that is not JSON. */
export const APPLICABLE: Record<string, () => Promise<{applicable: ModelLoader}>> = {
  'gpumine-bayes': () => import('./bayes/apply.ts'),
  'gpumine-boost': () => import('./boost/apply.ts'),
  'gpumine-kmeans': () => import('./kmeans/apply.ts'),
  '.safetensors': () => import('./kmeans/apply.ts'),
}
