// A worker process: the service behind a transport.

import {Hub} from '../fleet/hub.ts'
import {localMachine} from '../fleet/machine.ts'
import {shutOutPackagesAbove} from '../worker/cache-files.ts'
import {BroadcastReceiver, type Packed} from '../core/broadcast.ts'
import {once} from 'node:events'
import {Socket} from 'node:net'
import {fileURLToPath} from 'node:url'
import {ALL_KERNELS} from '../algorithms/index.ts'
import {openBackend} from '../backends/open.ts'
import {decode} from '../core/codec.ts'
import {messageOf, packError} from '../core/errors.ts'
import {bodyOf, EMPTY_BODY, type Frame, wholeFrame} from '../protocol/frames.ts'
import {BUSY_LINE, type ServeOptions} from '../protocol/install.ts'
import {Peer, type Streams} from '../protocol/peer.ts'
import {WorkerService} from '../worker/service.ts'
import {OUTPUT_DESCRIPTOR, Watchdog} from '../worker/watchdog.ts'
import {provideModelSteps} from './model-steps.ts'

const MIN_DIAL_MS = 15_000

async function openStreams({dialBack, timeoutMs}: ServeOptions, watchdog: Watchdog): Promise<Streams> {
  if (!dialBack) {
    const output = watchdog.guard(new Socket({fd: OUTPUT_DESCRIPTOR, readable: false}))
    return {input: new Socket({fd: 0, writable: false}), output}
  }
  const socket = (await import('../protocol/dial-back.ts')).dial(dialBack)
  try {
    await once(socket, 'secureConnect', {signal: AbortSignal.timeout(Math.max(timeoutMs, MIN_DIAL_MS))})
  } catch (error) {
    console.error(`Cannot reach the combiner: ${messageOf(error)}.`)
    process.exit(1)
  }
  return {input: socket, output: socket}
}

const broadcasts = new BroadcastReceiver()

async function answer(hub: Hub, {id, json, parts}: Frame): Promise<Uint8Array> {
  try {
    const {name, ...packed} = decode(json, parts) as {name: string} & Packed
    const request = broadcasts.unpack(packed) as never
    return wholeFrame('reply', id, bodyOf(await hub.call(name, request)))
  } catch (error) {
    return wholeFrame('failure', id, bodyOf(packError(error)))
  }
}

/** Answers a combiner until it hangs up or falls silent, then ends the process. */
export async function serve(options: ServeOptions): Promise<void> {
  process.title = 'gpumine-worker'
  provideModelSteps()
  const {dialBack, timeoutMs, cacheFolder, overrides} = options
  const watchdog = new Watchdog(dialBack ? Buffer.from(`${BUSY_LINE}\n`) : wholeFrame('beat', 0, EMPTY_BODY), timeoutMs)
  const service = new WorkerService({
    openBackend: (backendOptions) => openBackend(ALL_KERNELS, {...backendOptions, ...overrides}),
    measureSpeed: async (backend) => (await import('./speed.ts')).measureSpeed(backend),
  })
  const hub = new Hub(service, localMachine({timeoutMs, cacheFolder}, new AbortController().signal))
  const peer: Peer = new Peer(await openStreams(options, watchdog), {
    onFrame(frame) {
      if (frame.kind === 'call') void answer(hub, frame).then((reply) => peer.send([reply]))
    },
    onEnd({cause, detail = 'it fell silent'}) {
      watchdog.expectExit()
      if (cause !== 'closed') console.error(`Gave up on the combiner: ${detail}.`)
      void hub.close().finally(() => process.exit(cause === 'closed' ? 0 : 1))
    },
  })
  peer.startHeartbeat(timeoutMs)
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const options = JSON.parse(process.argv[2]) as ServeOptions
  if (options.cacheFolder) shutOutPackagesAbove(options.cacheFolder)
  await serve(options)
}
