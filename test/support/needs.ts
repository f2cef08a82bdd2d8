import {existsSync} from 'node:fs'
import {join} from 'node:path'
import {fileURLToPath} from 'node:url'
import {beforeEach} from 'vitest'
import {hasPython} from './python.ts'
import {vulkanEnvironment} from './vulkan.ts'

/** Call inside `describe`. Where the thing is absent, its tests are skipped with the reason; with CI=true they fail. */
export function needs(isPresent: unknown, reason: string) {
  beforeEach((context) => {
    if (isPresent) return
    if (process.env.CI === 'true') throw new Error(`CI must have this: ${reason}`)
    context.skip(reason)
  })
}

export function needsBackend(backend: string) {
  needs(backend !== 'webgpu' || vulkanEnvironment(), 'a Vulkan driver (a GPU, or micromamba or apt to fetch one)')
}

const sharedFolder = process.env.GPUMINE_SHARED ?? fileURLToPath(new URL('../../../shared', import.meta.url))

/** A path among the public data sets and scikit-learn's answers, which lie beside the checkout. */
export const sharedPath = (...parts: string[]) => join(sharedFolder, ...parts)

export function needsSharedData() {
  needs(existsSync(sharedPath('reference')), 'the reference data in ../shared (or GPUMINE_SHARED)')
}

export function needsPython() {
  needs(hasPython(), 'a Python with pyarrow, scikit-learn, XGBoost and safetensors (GPUMINE_TEST_PYTHON, or CI=true)')
}
