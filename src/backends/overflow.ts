import type {FileHandle} from 'node:fs/promises'
import {tmpdir} from 'node:os'
import {discard} from '../core/discard.ts'
import {GpumineError, messageOf} from '../core/errors.ts'
import {openNameless} from '../core/nameless-file.ts'
import type {BlockRows} from '../core/table.ts'
import type {Budget} from './budget.ts'

/** A block whose cells are in memory, or at `position` in the spill file. */
export type ParkedBlock = BlockRows | (Omit<BlockRows, 'cells'> & {position: number; cellCount: number})

/** The blocks that did not fit a backend: in their own file, in host memory while that lasts, or in a temporary file. */
export class Overflow {
  readonly blocks: ParkedBlock[] = []
  private readonly memory?: Budget
  private file?: FileHandle
  private fileBytes = 0

  /** With no `memory`, every block goes to the file. */
  constructor(memory?: Budget) {
    this.memory = memory
  }

  async add(block: BlockRows): Promise<void> {
    const {id, rowCount, dictionaries, passages, cells, inFile} = block
    if (inFile || this.memory?.take(cells.byteLength)) {
      this.blocks.push({id, rowCount, dictionaries, passages, cells, inFile})
      return
    }
    try {
      this.file ??= await openNameless('rows')
      await this.file.writeFile(new Uint8Array(cells.buffer, cells.byteOffset, cells.byteLength))
    } catch (cause) {
      throw new GpumineError(`The rows do not fit in memory, nor in ${tmpdir()}: ${messageOf(cause)}.`, {
        code: 'out-of-memory',
        cure: 'Set TMPDIR to a disk with more room, choose fewer columns, or add hosts.',
        cause,
      })
    }
    this.blocks.push({id, rowCount, dictionaries, passages, position: this.fileBytes, cellCount: cells.length})
    this.fileBytes += cells.byteLength
    discard(cells.buffer)
  }

  /** Lends blocks to `use`. Those read from the file are freed afterwards. */
  async borrow(parked: ParkedBlock[], use: (blocks: BlockRows[]) => Promise<void>): Promise<void> {
    const blocks = await Promise.all(parked.map((block) => this.fetch(block)))
    await use(blocks)
    for (const [index, block] of blocks.entries()) if (block !== parked[index]) discard(block.cells.buffer)
  }

  async close(): Promise<void> {
    for (const block of this.blocks.splice(0)) if ('cells' in block) this.memory?.give(block.cells.byteLength)
    await this.file?.close()
  }

  private async fetch(block: ParkedBlock): Promise<BlockRows> {
    if ('cells' in block) return block
    const cells = new Float32Array(block.cellCount)
    const read = await this.file?.read(new Uint8Array(cells.buffer), 0, cells.byteLength, block.position)
    if (read?.bytesRead !== cells.byteLength) throw new GpumineError('The temporary file of rows was cut short.')
    return {...block, cells}
  }
}
