// The thread's side of ssh2-threads.ts.
import type {MessagePort} from 'node:worker_threads'
import {type PackedError, packError} from '../../core/errors.ts'
import type {Notice} from '../../core/run.ts'
import type {Endpoint} from './config.ts'
import type {LoginSettings} from './login-settings.ts'
import {Pacer} from './pacer.ts'
import {PortStream} from './port-stream.ts'
import {Ssh2Logins} from './ssh2.ts'

export type ThreadSettings = Pick<LoginSettings, 'connectMs' | 'acceptsNewKeys'>

/** Asks for a shell. The login is given up, or the connection ended, when `news` is closed. */
export interface ShellOrder {
  endpoint: Endpoint
  bytes: MessagePort
  news: MessagePort
}

export type ShellNews = {isOpen: true} | {error: PackedError} | {printed: string} | {ended: string}

export type ToThread = ShellOrder | {keyFile: string; unlocked: Unlocked}
export type FromThread = {warning: Notice} | {keyFile: string}

/** As `LoginSettings.unlock` answers. */
type Unlocked = Awaited<ReturnType<LoginSettings['unlock']>>

async function serveShell(logins: Ssh2Logins, {endpoint, bytes, news}: ShellOrder): Promise<void> {
  const tell = (item: ShellNews): void => news.postMessage(item)
  const dropping = new AbortController()
  news.on('close', () => dropping.abort())
  try {
    const shell = await logins.openShell(endpoint, dropping.signal, (printed) => tell({printed}))
    if (dropping.signal.aborted) return shell.destroy()
    dropping.signal.addEventListener('abort', () => shell.destroy())
    shell.input.pipe(new PortStream(bytes).on('error', () => {})).pipe(shell.output)
    tell({isOpen: true})
    tell({ended: await shell.ended})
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
