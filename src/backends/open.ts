import type {Backend, BackendOptions} from '../core/backend.ts'
import {GpumineError} from '../core/errors.ts'
import {openCpu} from './cpu/backend.ts'
import {absenceOf, closeContext, deviceOf, findContext, mayHaveContext} from './gpujs/context.ts'
import {cpuKernels, gpuJsKernels, type KernelSources, webGpuKernels} from './kernel-sources.ts'
import {type Absence, explainAbsence, findAdapter, hasNvidiaCard, mayHaveGpu} from './webgpu/adapter.ts'

function missing(what: string, {reason, cure}: Absence): GpumineError {
  return new GpumineError(`${what}: ${reason}.`, {code: 'backend-missing', cure})
}

/** GPU.js in the best mode that it can get, or with `needsGpu` why that is no GPU. */
async function tryGpuJs(
  kernels: KernelSources,
  options: BackendOptions,
  needsGpu: boolean,
): Promise<Backend | Absence> {
  const found = findContext()
  if (!needsGpu || deviceOf(found).isGpu)
    return (await import('./gpujs/backend.ts')).openGpuJs(gpuJsKernels(kernels), found, options)
  if ('context' in found) closeContext(found)
  return absenceOf(found)
}

/** Opens the backend that was asked for, or the best one that this machine has. */
export async function openBackend(kernels: KernelSources, options: BackendOptions): Promise<Backend> {
  const {backend: choice, requireGpu} = options
  if (choice === 'cpu') {
    if (!requireGpu) return openCpu(cpuKernels(kernels), options)
    throw missing('--require-gpu cannot be met', {reason: 'the backend is cpu', cure: 'Leave out one of the two.'})
  }
  if (choice === 'gpujs') {
    const gpuJs = await tryGpuJs(kernels, options, requireGpu ?? false)
    if ('info' in gpuJs) return gpuJs
    throw missing('--require-gpu cannot be met by GPU.js', gpuJs)
  }

  const found = choice === 'webgpu' || mayHaveGpu() ? await findAdapter() : explainAbsence()
  if ('adapter' in found && (!found.isSoftware || (choice === 'webgpu' && !requireGpu))) {
    return (await import('./webgpu/backend.ts')).openWebGpu(webGpuKernels(kernels), found, options)
  }
  if (choice === 'auto' && mayHaveGpu() && mayHaveContext()) {
    const gpuJs = await tryGpuJs(kernels, options, true)
    if ('info' in gpuJs) return gpuJs
  }
  const absence = 'adapter' in found ? explainAbsence() : found
  if (requireGpu) throw missing('--require-gpu cannot be met', absence)
  if (choice !== 'auto') throw missing(`The ${choice} backend is not available`, absence)

  const cpu = openCpu(cpuKernels(kernels), options)
  if (hasNvidiaCard()) {
    const message = `The NVIDIA card is not used, because ${absence.reason}. ${absence.cure}`
    cpu.info.warnings.push({code: 'gpu-passed-over', message})
  }
  return cpu
}
