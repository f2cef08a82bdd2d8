// ssh2 encrypts in the thread that holds the connection, at a fraction of the rate at which rows are parsed. So the
// connections of a fleet are spread over threads.
import {MessageChannel, type Worker} from 'node:worker_threads'
import {messageOf, unpackError} from '../../core/errors.ts'
import {startThread} from '../../core/start-thread.ts'
import {abortable, settlesWithin} from '../../core/waiting.ts'
import {describeExit, Log, type Transport} from '../transport.ts'
import {type Endpoint, firstHopOf} from './config.ts'
import type {LoginSettings} from './login-settings.ts'
import {PortStream} from './port-stream.ts'
import type {FromThread, ShellNews, ThreadSettings, ToThread} from './thread-side.ts'

export class Ssh2Threads {
  private readonly settings: LoginSettings
  private readonly threads: {worker: Worker; failure: Promise<Error>}[]
  /** All logins to one server share a thread, and with it their pace, a jump host and the sight of a new key. */
  private readonly threadsByServer = new Map<string, number>()

  /** The threads start at once, so that they load ssh2 while the ssh config is read. */
  constructor(settings: LoginSettings, threadCount: number, signal: AbortSignal) {
    this.settings = settings
    this.threads = Array.from({length: threadCount}, () => this.start(signal))
  }

  async openShell(endpoint: Endpoint, signal: AbortSignal): Promise<Transport> {
    const {hostname, port} = firstHopOf(endpoint)
    const server = `${hostname}:${port}`
    const index = this.threadsByServer.get(server) ?? this.threadsByServer.size % this.threads.length
    this.threadsByServer.set(server, index)
    const {worker, failure} = this.threads[index]

    const [bytes, news] = [new MessageChannel(), new MessageChannel()]
    worker.postMessage({endpoint, bytes: bytes.port2, news: news.port2} satisfies ToThread, [bytes.port2, news.port2])
    const stream = new PortStream(bytes.port1).on('error', () => {})
    const log = new Log(endpoint.host)
    const destroy = (): void => {
      news.port1.close()
      stream.destroy()
    }
    const ended = new Promise<string>((resolve) => {
      news.port1.on('message', (item: ShellNews) => 'ended' in item && resolve(item.ended))
      news.port1.on('close', () => resolve(describeExit(undefined)))
      void failure.then((error) => resolve(messageOf(error)))
    })
    const opened = new Promise<void>((resolve, reject) => {
      news.port1.on('message', (item: ShellNews) => {
        if ('printed' in item) log.add(item.printed)
        else if ('isOpen' in item) resolve()
        else if ('error' in item) reject(unpackError(item.error))
      })
      void failure.then(reject)
    })
    try {
      await abortable(opened, signal)
    } catch (error) {
      destroy()
      throw error
    }
    // The last bytes come by the other port, and must be heard before the end is.
    const drained = new Promise((resolve) => stream.on('end', resolve).on('close', resolve))
    return {
      input: stream,
      output: stream,
      ended: ended.then((how) => settlesWithin(drained, 100).then(() => how)),
      log,
      divertFrames(listener): void {
        news.port1.on('message', (item: ShellNews) => {
          if ('frame' in item || 'isAlive' in item || 'fault' in item) listener(item)
        })
        news.port1.postMessage(null)
      },
      destroy,
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.threads.map(({worker}) => worker.terminate()))
  }

  private start(signal: AbortSignal): {worker: Worker; failure: Promise<Error>} {
    const {connectMs, acceptsNewKeys, warn, unlock} = this.settings
    const worker = startThread('ssh-thread.js', {workerData: {connectMs, acceptsNewKeys} satisfies ThreadSettings})
    worker.on('message', (message: FromThread) => {
      if ('warning' in message) return warn(message.warning)
      const {keyFile} = message
      unlock(keyFile, signal).then(
        (unlocked) => worker.postMessage({keyFile, unlocked} satisfies ToThread),
        () => {},
      )
    })
    return {worker, failure: new Promise((resolve) => worker.on('error', resolve))}
  }
}
