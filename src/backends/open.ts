import {cardAllowance} from './cards/allowance.ts'
import {foreignCards, openOwnCard} from './webgpu/open-card.ts'
import type {Backend, BackendOptions} from '../core/backend.ts'
import {GpumineError, HostError} from '../core/errors.ts'
import {openCpu} from './cpu/backend.ts'
import {absenceOf, closeContext, deviceOf, findContext, mayHaveContext} from './gpujs/context.ts'
import {cpuKernels, gpuJsKernels, type KernelSources, webGpuKernels} from './kernel-sources.ts'
import {type Absence, explainAbsence, hasNvidiaCard, mayHaveGpu} from './webgpu/adapter.ts'

function missing(what: string, {reason, cure, code}: Absence): GpumineError {
  return new (code === 'gpu-busy' ? HostError : GpumineError)(`${what}: ${reason}.`, {
    code: code ?? 'backend-missing',
    cure,
  })
}

/** GPU.js in the best mode that it can get, or with `needsGpu` why that is no GPU. */
async function tryGpuJs(
  kernels: KernelSources,
  options: BackendOptions,
  needsGpu: boolean,
): Promise<Backend | Absence> {
  // An X server decides which card a GL context gets.
  const allowance = cardAllowance(options.cards)
  const found = allowance.mayTakeAny ? findContext() : foreignCards(allowance)
  if (!needsGpu || deviceOf(found).isGpu)
    return (await import('./gpujs/backend.ts')).openGpuJs(gpuJsKernels(kernels), found, options)
  if ('context' in found) closeContext(found)
  return absenceOf(found)
}

async function tryWebGpu(kernels: KernelSources, options: BackendOptions): Promise<Backend | Absence> {
  const {openWebGpu} = await import('./webgpu/backend.ts')
  return openOwnCard(options, (found) => openWebGpu(webGpuKernels(kernels), found, options))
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

  const webGpu = choice === 'webgpu' || mayHaveGpu() ? await tryWebGpu(kernels, options) : explainAbsence()
  if ('info' in webGpu) return webGpu
  const absence = webGpu
  if (choice === 'auto' && !absence.code && mayHaveGpu() && mayHaveContext()) {
    const gpuJs = await tryGpuJs(kernels, options, true)
    if ('info' in gpuJs) return gpuJs
  }
  if (requireGpu) throw missing('--require-gpu cannot be met', absence)
  if (choice !== 'auto') throw missing(`The ${choice} backend is not available`, absence)

  const cpu = openCpu(cpuKernels(kernels), options)
  if (absence.code || hasNvidiaCard()) {
    const message = `The job runs on the CPU, because ${absence.reason}. ${absence.cure}`
    cpu.info.warnings.push({code: absence.code ?? 'gpu-passed-over', message})
  }
  return cpu
}
