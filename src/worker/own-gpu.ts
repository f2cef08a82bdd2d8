// Slurm names a task's GPU in variables that only CUDA reads, and WebGPU cannot pick among equal cards. So a task may
// open a device only where every card that it can reach belongs to its job.

import {closeSync, existsSync, openSync, readdirSync} from 'node:fs'
import {join} from 'node:path'
import type {KernelSources} from '../backends/kernel-sources.ts'
import {openBackend} from '../backends/open.ts'
import type {Backend, BackendOptions} from '../core/backend.ts'
import {GpumineError} from '../core/errors.ts'
import {countOf} from '../core/terminal-text.ts'

const CURE =
  "Ask for all of a node's GPUs, or have its administrator set ConstrainDevices=yes in cgroup.conf and bind one to each task."

/** A control group's device limits show only when a device is opened. */
function canOpen(path: string): boolean {
  try {
    closeSync(openSync(path, 'r+'))
    return true
  } catch {
    return false
  }
}

export function reachableGpuCount(deviceFolder = '/dev'): number {
  const list = (folder: string, pattern: RegExp): string[] =>
    (existsSync(folder) ? readdirSync(folder) : [])
      .filter((name) => pattern.test(name))
      .map((name) => join(folder, name))
  const nvidia = list(deviceFolder, /^nvidia\d+$/)
  return (nvidia.length > 0 ? nvidia : list(join(deviceFolder, 'dri'), /^renderD\d+$/)).filter(canOpen).length
}

function ownGpuCount({SLURM_GPUS_ON_NODE, SLURM_STEP_GPUS}: NodeJS.ProcessEnv): number {
  return Math.max(Number(SLURM_GPUS_ON_NODE) || 0, SLURM_STEP_GPUS ? SLURM_STEP_GPUS.split(',').length : 0)
}

/** Opens the backend of a Slurm task. `auto` turns to the CPU, with a warning, rather than risk another job's GPU. */
export async function openOwnBackend(
  kernels: KernelSources,
  options: BackendOptions,
  reachableCount = options.backend === 'cpu' ? 0 : reachableGpuCount(),
  env = process.env,
): Promise<Backend> {
  const ownCount = ownGpuCount(env)
  if (reachableCount <= ownCount) {
    const backend = await openBackend(kernels, options)
    const message = `This task can reach ${reachableCount} GPUs and takes the first, as the job's other tasks on the node do.`
    if (reachableCount > 1) backend.info.warnings.push({code: 'gpu-shared', message})
    return backend
  }
  const problem = `This task cannot tell which GPU is its own: it can reach ${countOf(reachableCount, 'GPU')}, and its job holds ${ownCount} here.`
  if (options.backend !== 'auto' || options.requireGpu)
    throw new GpumineError(problem, {code: 'gpu-unknown', cure: CURE})
  const backend = await openBackend(kernels, {...options, backend: 'cpu'})
  backend.info.warnings.push({code: 'gpu-unknown', message: `${problem} It runs on the CPU. ${CURE}`})
  return backend
}
