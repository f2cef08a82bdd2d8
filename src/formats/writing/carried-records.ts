import type {CarriedCells} from '../../core/table.ts'
import {joined, sliceOf} from './cells.ts'

/** Hands out the records of a second read in the blocks of the first, which may have been cut elsewhere. */
export class CarriedRecords {
  private readonly blocks: AsyncIterator<{carried?: CarriedCells}>
  private current?: CarriedCells
  private takenCount = 0

  constructor(blocks: AsyncIterable<{carried?: CarriedCells}>) {
    this.blocks = blocks[Symbol.asyncIterator]()
  }

  /** Fewer where the input has ended. */
  async take(recordCount: number): Promise<CarriedCells> {
    const parts: CarriedCells[] = []
    for (let lacking = recordCount; lacking > 0; ) {
      if (!this.current) {
        const next = await this.blocks.next()
        if (next.done) break
        ;[this.current, this.takenCount] = [next.value.carried, 0]
        continue
      }
      const part = sliceOf(this.current, this.takenCount, lacking)
      parts.push(part)
      lacking -= part.ends.length
      this.takenCount += part.ends.length
      if (this.takenCount === this.current.ends.length) this.current = undefined
    }
    return parts.length === 1 ? parts[0] : joined(parts)
  }

  /** Does not wait, as a worker may be frozen. */
  close(): void {
    void this.blocks.return?.().catch(() => {})
  }
}
