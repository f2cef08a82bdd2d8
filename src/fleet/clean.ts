import {spawn} from 'node:child_process'
import {resolve} from 'node:path'
import type {FleetOptions} from '../core/fleet.ts'
import {Run, type RunOptions} from '../core/run.ts'
import {Conversation} from './deploy/conversation.ts'
import {clearScript} from './deploy/scripts.ts'
import {type HostProblem, problemOf} from './doctor.ts'
import {type HostEntry, readHostsFile} from './hosts-file.ts'
import {checkFleetOptions} from './launchers/choose.ts'
import {Step} from './slurm/step.ts'
import {Tasks} from './slurm/tasks.ts'
import {Logins} from './ssh/login.ts'
import {childTransport, hostTimeoutOf, startLimitOf, type Transport} from './transport.ts'

export interface ClearedCache {
  host: string
  folder?: string
  freedBytes?: number
  error?: HostProblem
}

const clearedOf = (host: string, [folder, kibibytes]: string[]): ClearedCache => ({
  host,
  folder,
  freedBytes: 1024 * Number(kibibytes),
})

function localShell(): Transport {
  const shell = spawn('/bin/sh', ['-s'])
  return childTransport(shell, shell.stdout, 'local')
}

async function clearHosts(entries: HostEntry[], options: FleetOptions, run: Run): Promise<ClearedCache[]> {
  const logins = new Logins(options, run)
  const clear = async (entry: HostEntry): Promise<ClearedCache> => {
    const {host, env, workDir = options.workDir} = entry
    let shell: Transport | undefined
    try {
      shell = entry.isLocal ? localShell() : await logins.openShell(entry, run.signal)
      const talk = new Conversation(shell, run.signal)
      talk.say(clearScript({env, workDir}))
      return clearedOf(host, await talk.expect('cleared', host, startLimitOf(hostTimeoutOf(options))))
    } catch (error) {
      return {host, error: problemOf(error)}
    } finally {
      shell?.destroy()
    }
  }
  return Promise.all(entries.map(clear)).finally(() => logins.close())
}

async function clearNodes(options: FleetOptions, run: Run): Promise<ClearedCache[]> {
  const step = new Step({...options, backend: 'cpu'})
  let isDone = false
  try {
    const tasks = new Tasks(step, options, {run, signal: run.signal, tolerates: () => false})
    await tasks.arrive()
    const answers = await tasks.ask(clearScript({workDir: options.workDir && resolve(options.workDir)}), 'cleared')
    isDone = true
    return [...tasks.names].map(([task, host]) => clearedOf(host, answers.get(task) ?? []))
  } finally {
    await step.close(isDone)
  }
}

/** Removes the copies of the worker, Dawn and Node from each host, or else from this machine. It copies nothing to do so. */
export async function clean(options: FleetOptions & RunOptions = {}): Promise<{hosts: ClearedCache[]}> {
  checkFleetOptions(options)
  const run = new Run(options)
  if (options.slurm !== undefined) return {hosts: await clearNodes(options, run)}
  const entries =
    options.hosts === undefined ? [{host: 'local', name: 'local', isLocal: true}] : await readHostsFile(options.hosts)
  return {hosts: await clearHosts(entries, options, run)}
}
