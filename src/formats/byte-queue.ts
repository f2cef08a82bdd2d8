/** Gathers a stream's chunks into runs of a wanted length. */
export class ByteQueue {
  length = 0
  hasEnded = false
  /** What ended the stream, if it failed. The bytes before that are still here. */
  failure?: unknown
  private readonly source: AsyncIterator<Buffer>
  private chunks: Buffer[] = []
  private pulling?: Promise<true>

  constructor(source: AsyncIterable<Buffer>) {
    this.source = source[Symbol.asyncIterator]()
  }

  /** Waits for `length` bytes or the end. False if `patienceMs` passed first. */
  async fill(length: number, patienceMs?: number): Promise<boolean> {
    let timer: NodeJS.Timeout | undefined
    let isLate = false
    let wake = (): void => {}
    const expire = (): void => {
      isLate = true
      wake()
    }
    if (patienceMs !== undefined) timer = setTimeout(expire, patienceMs)
    while (this.length < length && !this.hasEnded && !isLate) {
      await new Promise<unknown>((resolve) => {
        wake = (): void => resolve(false)
        void (this.pulling ??= this.pull()).then(resolve)
      })
    }
    clearTimeout(timer)
    return this.length >= length || this.hasEnded
  }

  /** A copy of at most `length` bytes, in an ArrayBuffer of its own. */
  peek(length: number): Buffer<ArrayBuffer> {
    const bytes = Buffer.allocUnsafeSlow(Math.min(length, this.length))
    for (let index = 0, at = 0; at < bytes.length; index++) at += this.chunks[index].copy(bytes, at)
    return bytes
  }

  drop(length: number): void {
    this.length -= length
    let index = 0
    while (index < this.chunks.length && this.chunks[index].length <= length) length -= this.chunks[index++].length
    this.chunks = this.chunks.slice(index)
    if (length > 0) this.chunks[0] = this.chunks[0].subarray(length)
  }

  /** Does not wait, as a pipe may never answer. */
  close(): void {
    this.source.return?.().catch(() => {})
  }

  private async pull(): Promise<true> {
    try {
      const {done, value} = await this.source.next()
      if (done) this.hasEnded = true
      else {
        this.chunks.push(value)
        this.length += value.length
      }
    } catch (error) {
      this.hasEnded = true
      this.failure = error
    }
    this.pulling = undefined
    return true
  }
}
