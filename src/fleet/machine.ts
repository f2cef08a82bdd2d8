// A driver shows a process one choice of cards for good, so each card of a host needs a process of its own.
import {spawn} from 'node:child_process'
import {availableParallelism} from 'node:os'
import type {Readable} from 'node:stream'
import {hostBudget} from '../backends/budget.ts'
import type {BackendOptions} from '../core/backend.ts'
import {builtFile} from '../core/built-files.ts'
import type {WorkerHandle} from '../protocol/calls.ts'
import type {ServeOptions} from '../protocol/install.ts'
import type {CardWish} from './member.ts'
import {RemoteWorker} from './remote-worker.ts'
import {childTransport} from './transport.ts'

export interface WorkerStart {
  /** As messages name it. */
  label: string
  /** How many workers split the machine's memory. */
  shareCount: number
  overrides?: Partial<BackendOptions>
}

/** Where workers can be started: this machine, or a host through the worker that is there already. */
export interface Machine {
  chooseCards(gpus: CardWish): Promise<{cards: number[]; coreCount: number}>
  start(start: WorkerStart): Promise<WorkerHandle>
}

export function startProcess(
  label: string,
  env: Record<string, string> | undefined,
  options: ServeOptions,
  signal: AbortSignal,
): Promise<RemoteWorker> {
  // Detached, so that Ctrl-C reaches the combiner alone. The worker ends when its stdin does.
  const child = spawn(process.execPath, [builtFile('worker.js'), JSON.stringify(options)], {
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    env: {...process.env, ...env},
    detached: true,
    windowsHide: true,
  })
  const transport = childTransport(child, child.stdio[3] as Readable, label)
  transport.log.follow(child.stdout)
  return RemoteWorker.attach(label, transport, options.timeoutMs, signal)
}

export const memoryShareVariable = (shareCount: number): Record<string, string> => ({
  GPUMINE_HOST_MEMORY: process.env.GPUMINE_HOST_MEMORY ?? String(hostBudget().freeBytes / shareCount),
})

export function localMachine(options: ServeOptions, signal: AbortSignal): Machine {
  return {
    async chooseCards(gpus) {
      const {chooseCards} = await import('../backends/cards/allowance.ts')
      return {cards: await chooseCards(gpus), coreCount: availableParallelism()}
    },
    start: ({label, shareCount, overrides}) =>
      startProcess(label, memoryShareVariable(shareCount), {...options, overrides}, signal),
  }
}
