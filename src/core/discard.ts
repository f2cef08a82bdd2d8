import {MessageChannel, type MessagePort} from 'node:worker_threads'

let closedPort: MessagePort | undefined

/** Frees a buffer now. The garbage collector would let tens of megabytes a thread pile up first. */
export function discard(buffer: ArrayBufferLike): void {
  if (!(buffer instanceof ArrayBuffer) || buffer.byteLength === 0) return
  if (!closedPort) {
    closedPort = new MessageChannel().port1
    closedPort.close()
  }
  // Node 20 has no ArrayBuffer.transfer, but a message that nobody can receive is dropped with what it carries.
  closedPort.postMessage(null, [buffer])
}
