import type {Card} from './cards/list.ts'
import {ownAdapters} from './webgpu/open-card.ts'
import type {BackendName} from '../core/backend.ts'
import {absenceOf, closeContext, deviceOf, findContext} from './gpujs/context.ts'
import {explainAbsence} from './webgpu/adapter.ts'

export interface BackendProbe {
  backend: BackendName
  /** Absent where the backend cannot run. */
  device?: string
  isGpu: boolean
  /** Why it has no GPU, and what would give it one. */
  reason?: string
  cure?: string
}

export interface CardProbe extends Card {
  /** By CUDA_VISIBLE_DEVICES and the scheduler. */
  isAllowed: boolean
}

async function probeWebGpu(): Promise<BackendProbe> {
  const found = (await ownAdapters({backend: 'webgpu'}).next()).value ?? explainAbsence()
  if (!('adapter' in found)) return {backend: 'webgpu', isGpu: false, reason: found.reason, cure: found.cure}
  return {backend: 'webgpu', device: found.name, isGpu: !found.isSoftware, ...(found.isSoftware && explainAbsence())}
}

function probeGpuJs(): BackendProbe {
  const found = findContext()
  if ('context' in found) closeContext(found)
  const {device, isGpu} = deviceOf(found)
  return {backend: 'gpujs', device, isGpu, ...(!isGpu && absenceOf(found))}
}

/** What each backend would get on this machine. `auto` takes the first with a GPU, or else the last. */
export async function probeBackends(): Promise<BackendProbe[]> {
  const {CPU_DEVICE} = await import('./cpu/backend.ts')
  return [await probeWebGpu(), probeGpuJs(), {backend: 'cpu', device: CPU_DEVICE, isGpu: false}]
}
