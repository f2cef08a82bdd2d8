// A worker process. Its transport has a thread of its own, so that heartbeats go on during a long kernel.
import {fileURLToPath} from 'node:url'
import {Worker} from 'node:worker_threads'
import {builtFile} from '../built-files.ts'
import {packError} from '../errors.ts'
import type {CallName, WorkerHandle} from '../protocol/calls.ts'
import {decode} from '../protocol/codec.ts'
import {bodyOf, type Frame, framePieces} from '../protocol/frames.ts'
import type {ServeOptions} from '../protocol/install.ts'

/** What the transport's thread posts once the combiner is gone. */
export interface Hangup {
  exitCode: number
  complaint?: string
}

async function openService({dialBack}: ServeOptions): Promise<WorkerHandle> {
  const {WorkerService} = await import('./service.ts')
  return new WorkerService(dialBack && (await import('./own-gpu.ts')).openOwnBackend)
}

/** Answers a combiner until it hangs up or falls silent, then ends the process. */
export function serve(options: ServeOptions): void {
  process.title = 'gpumine-worker'
  const transport = new Worker(builtFile('transport-thread.js'), {workerData: options, execArgv: []})
  // Not awaited here: a call that came before the listener below would be lost.
  const opening = openService(options)

  const answer = async ({id, json, parts}: Frame): Promise<void> => {
    let frame: Uint8Array
    try {
      const {name, request} = decode(json, parts) as {name: CallName; request: never}
      frame = framePieces('reply', id, bodyOf(await (await opening).call(name, request)), true)[0]
    } catch (error) {
      frame = framePieces('failure', id, bodyOf(packError(error)), true)[0]
    }
    transport.postMessage(frame, [frame.buffer as ArrayBuffer])
  }
  transport.on('message', (message: Frame | Hangup) => {
    if ('kind' in message) return void answer(message)
    if (message.complaint) console.error(message.complaint)
    void opening.then((service) => service.close()).finally(() => process.exit(message.exitCode))
  })
}

if (process.argv[1] === fileURLToPath(import.meta.url)) serve({timeoutMs: Number(process.argv[2])})
