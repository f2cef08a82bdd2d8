import type {Readable} from 'node:stream'
import {readBytes, readFailure, StreamCopy} from './disk.ts'

const MEMORY_BYTES = 32 << 20

type Entry = Buffer | {position: number; length: number} | undefined

/** Lets a pipe be read from its start again. It pulls no faster than its readers do. */
export class Spool {
  private readonly path: string
  private readonly pipe: Readable
  private readonly arriving: AsyncIterator<Buffer>
  private readonly spills: boolean
  private readonly entries: Entry[] = []
  private pulledBytes = 0
  private pulling?: Promise<boolean>
  private overflow?: StreamCopy

  constructor(path: string, pipe: Readable, spills: boolean) {
    this.path = path
    this.pipe = pipe
    this.arriving = pipe[Symbol.asyncIterator]()
    this.spills = spills
  }

  /** The last reader frees what it has passed. */
  async *chunks(isLast: boolean): AsyncGenerator<Buffer> {
    for (let index = 0; index < this.entries.length || (await (this.pulling ??= this.pull())); index++) {
      const entry = this.entries[index]
      if (!entry) return
      if (isLast) this.entries[index] = undefined
      yield Buffer.isBuffer(entry) ? entry : readBytes(this.overflow as StreamCopy, entry.position, entry.length)
    }
  }

  close(): void {
    this.pipe.destroy()
    this.entries.length = 0
    this.overflow?.close()
    this.overflow = undefined
  }

  private async pull(): Promise<boolean> {
    const {done, value} = await this.arriving.next().catch((cause) => Promise.reject(readFailure(this.path, cause)))
    if (done) return false
    this.pulledBytes += value.length
    if (this.spills && this.pulledBytes > MEMORY_BYTES) {
      this.overflow ??= new StreamCopy(this.path)
      const position = this.overflow.sizeBytes
      await this.overflow.append(value)
      this.entries.push({position, length: value.length})
    } else this.entries.push(value)
    this.pulling = undefined
    return true
  }
}
