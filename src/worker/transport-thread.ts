import {once} from 'node:events'
import {Socket} from 'node:net'
import {type MessagePort, parentPort, workerData} from 'node:worker_threads'
import {messageOf} from '../errors.ts'
import type {ServeOptions} from '../protocol/install.ts'
import {Peer, type Streams} from '../protocol/peer.ts'
import type {Hangup} from './main.ts'

/** How long the main thread gets to release the device. It may be stuck in a driver or in a user's code. */
const EXIT_GRACE_MS = 1000
const MIN_DIAL_MS = 15_000

const main = parentPort as MessagePort
const {timeoutMs, dialBack} = workerData as ServeOptions

function hangUp(hangup: Hangup): void {
  main.postMessage(hangup)
  setTimeout(() => process.kill(process.pid, 'SIGKILL'), EXIT_GRACE_MS)
}

async function openStreams(): Promise<Streams> {
  if (!dialBack) return {input: new Socket({fd: 0, writable: false}), output: new Socket({fd: 3, readable: false})}
  const socket = (await import('../protocol/dial-back.ts')).dial(dialBack)
  await once(socket, 'secureConnect', {signal: AbortSignal.timeout(Math.max(timeoutMs, MIN_DIAL_MS))})
  return {input: socket, output: socket}
}

try {
  const peer = new Peer(await openStreams(), {
    onFrame(frame) {
      if (frame.kind === 'call') main.postMessage(frame, frame.parts)
    },
    onEnd({cause, detail = 'it fell silent'}) {
      hangUp(cause === 'closed' ? {exitCode: 0} : {exitCode: 1, complaint: `Gave up on the combiner: ${detail}.`})
    },
  })
  main.on('message', (frame: Uint8Array) => peer.send([frame]))
  peer.startHeartbeat(timeoutMs)
} catch (error) {
  hangUp({exitCode: 1, complaint: `Cannot reach the combiner: ${messageOf(error)}.`})
}
