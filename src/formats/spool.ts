import type {Readable} from 'node:stream'
import {readBytes, readFailure, TemporaryFile} from './disk.ts'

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
  private overflow?: TemporaryFile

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
      yield Buffer.isBuffer(entry) ? entry : readBytes(this.overflow as TemporaryFile, entry.position, entry.length)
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
      this.overflow ??= new TemporaryFile(this.path)
      this.entries.push({position: this.overflow.sizeBytes, length: value.length})
      this.overflow.append(value)
    } else this.entries.push(value)
    this.pulling = undefined
    return true
  }
}
