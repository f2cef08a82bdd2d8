// The thread's side of ssh2-threads.ts.
import {FrameReader} from '../../protocol/frames.ts'
import {faultOf, type FrameNews} from '../../protocol/peer.ts'
import type {Readable} from 'node:stream'
import type {MessagePort} from 'node:worker_threads'
import {type PackedError, packError} from '../../core/errors.ts'
import type {Notice} from '../../core/run.ts'
import type {Endpoint} from './config.ts'
import type {LoginSettings} from './login-settings.ts'
import {Pacer} from './pacer.ts'
import {PortStream} from './port-stream.ts'
import {Ssh2Logins} from './ssh2.ts'

export type ThreadSettings = Pick<LoginSettings, 'connectMs' | 'acceptsNewKeys'>

/** Asks for a shell. Any message on `news` says that frames begin, and closing it ends the login or the connection. */
export interface ShellOrder {
  endpoint: Endpoint
  bytes: MessagePort
  news: MessagePort
}

export type ShellNews = {isOpen: true} | {error: PackedError} | {printed: string} | {ended: string} | FrameNews

export type ToThread = ShellOrder | {keyFile: string; unlocked: Unlocked}
export type FromThread = {warning: Notice} | {keyFile: string}

/** As `LoginSettings.unlock` answers. */
type Unlocked = Awaited<ReturnType<LoginSettings['unlock']>>

const LIFE_INTERVAL_MS = 20

/** Whole frames move to the combiner's thread with no further copy. */
function passFrames(input: Readable, news: MessagePort): void {
  let toldMs = 0
  const tell = (item: FrameNews, transfer?: ArrayBuffer[]): void => {
    toldMs = performance.now()
    news.postMessage(item, transfer)
  }
  const reader = new FrameReader((frame) => tell({frame}, frame.parts))
  const read = (chunk: Buffer): void => {
    try {
      reader.push(chunk)
      if (performance.now() - toldMs > LIFE_INTERVAL_MS) tell({isAlive: true})
    } catch (error) {
      input.off('data', read)
      tell({fault: faultOf(error)})
    }
  }
  input.on('data', read).resume()
}

async function serveShell(logins: Ssh2Logins, {endpoint, bytes, news}: ShellOrder): Promise<void> {
  const tell = (item: ShellNews): void => news.postMessage(item)
  const dropping = new AbortController()
  news.on('close', () => dropping.abort())
  try {
    const shell = await logins.openShell(endpoint, dropping.signal, (printed) => tell({printed}))
    if (dropping.signal.aborted) return shell.destroy()
    dropping.signal.addEventListener('abort', () => shell.destroy())
    const stream = new PortStream(bytes).on('error', () => {})
    shell.input.pipe(stream, {end: false}).pipe(shell.output)
    news.on('message', () => passFrames(shell.input.unpipe(), news))
    tell({isOpen: true})
    tell({ended: await shell.ended})
    stream.end()
  } catch (error) {
    tell({error: packError(error)})
  }
}

export function serveLogins(parent: MessagePort, settings: ThreadSettings): void {
  const tell = (message: FromThread): void => parent.postMessage(message)
  const askers = new Map<string, (unlocked: Unlocked) => void>()
  const logins = new Ssh2Logins({
    ...settings,
    pacer: new Pacer(),
    warn: (warning) => tell({warning}),
    unlock: (keyFile) =>
      new Promise((resolve) => {
        askers.set(keyFile, resolve)
        tell({keyFile})
      }),
  })
  parent.on('message', (message: ToThread) => {
    if ('endpoint' in message) void serveShell(logins, message)
    else askers.get(message.keyFile)?.(message.unlocked)
  })
}
