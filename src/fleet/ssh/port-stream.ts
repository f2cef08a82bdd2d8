import {Duplex} from 'node:stream'
import type {MessagePort} from 'node:worker_threads'
import {movableBuffers} from '../../core/hand-over.ts'

type Message = {chunks: Uint8Array[]} | {takenCount: number} | {isEnd: true}

/** A write counts as done while no more than this is on its way, so that a small one waits for no answer. */
const WINDOW_BYTES = 2 ** 20

const isShared = ({buffer}: Uint8Array): boolean => buffer instanceof SharedArrayBuffer

/** What is shared or was handed over moves as it is. Each run of the rest is copied into one buffer. */
function movable(chunks: Uint8Array[]): Uint8Array[] {
  const runs: (Uint8Array | Uint8Array[])[] = []
  for (const chunk of chunks) {
    const last = runs.at(-1)
    if (isShared(chunk) || movableBuffers(chunk).length > 0) runs.push(chunk)
    else if (Array.isArray(last)) last.push(chunk)
    else runs.push([chunk])
  }
  return runs.map((run) => {
    if (!Array.isArray(run)) return run
    const joined = Buffer.allocUnsafeSlow(run.reduce((sum, {length}) => sum + length, 0))
    let offset = 0
    for (const chunk of run) {
      joined.set(chunk, offset)
      offset += chunk.length
    }
    return joined
  })
}

/** One end of a byte stream between two threads. What is written in one turn of the event loop goes as one message. */
export class PortStream extends Duplex {
  private readonly port: MessagePort
  private travellingBytes = 0
  private untoldBytes = 0
  private onRoom?: () => void

  constructor(port: MessagePort) {
    super({highWaterMark: 4 * WINDOW_BYTES})
    this.port = port
    port.on('message', (message: Message) => this.receive(message)).on('close', () => this.push(null))
  }

  override write(chunk: unknown, ...rest: never[]): boolean {
    if (!this.writableCorked) {
      this.cork()
      process.nextTick(() => this.uncork())
    }
    return super.write(chunk, ...rest)
  }

  override _writev(entries: {chunk: Uint8Array}[], done: () => void): void {
    const chunks = movable(entries.map(({chunk}) => chunk))
    for (const {length} of chunks) this.travellingBytes += length
    this.port.postMessage(
      {chunks},
      chunks.flatMap((chunk) => (isShared(chunk) ? [] : (chunk.buffer as ArrayBuffer))),
    )
    if (this.travellingBytes <= WINDOW_BYTES) done()
    else this.onRoom = done
  }

  override _final(done: () => void): void {
    this.port.postMessage({isEnd: true})
    done()
  }

  override _read(): void {
    if (this.untoldBytes < WINDOW_BYTES / 2) return
    this.port.postMessage({takenCount: this.untoldBytes})
    this.untoldBytes = 0
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.port.close()
    done(error)
  }

  private receive(message: Message): void {
    if ('isEnd' in message) return void this.push(null)
    if ('chunks' in message) {
      let wantsMore = true
      for (const chunk of message.chunks) {
        this.untoldBytes += chunk.length
        wantsMore = this.push(chunk)
      }
      return wantsMore ? this._read() : undefined
    }
    this.travellingBytes -= message.takenCount
    const {onRoom} = this
    if (this.travellingBytes > WINDOW_BYTES || !onRoom) return
    this.onRoom = undefined
    onRoom()
  }
}
