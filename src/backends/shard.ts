import type {Shard, ShardShape, UnitSet} from '../core/backend.ts'
import {discard} from '../core/discard.ts'
import {GpumineError} from '../core/errors.ts'
import {SerialQueue} from '../core/serial-queue.ts'
import type {BlockRows} from '../core/table.ts'
import type {Budget} from './budget.ts'
import type {ChunkHandle} from './chunk.ts'
import type {KernelTable} from './kernel-table.ts'
import {Overflow, type ParkedBlock} from './overflow.ts'

/** How one backend makes room for the rows of one shard. */
export interface ChunkSource {
  kernels: Pick<KernelTable<never>, 'combine'>
  /** Chunks that fill, and later work, side by side: one for a device, one a thread on the CPU. */
  laneCount: number
  /** A row's cost, with the state that kernels keep for it. */
  bytesPerRow: number
  maxChunkRowCount: number
  /** The memory that chunks come out of. */
  memory: Budget
  /** Where rows wait to be streamed, if that is another memory. */
  overflowMemory?: Budget
  /** Undefined when the device is out of memory. */
  openChunk(rowCapacity: number, lane: number): Promise<ChunkHandle | undefined>
  /** Frees the memory that `openChunk` has set aside for kernels. */
  freeClaims?(): Promise<void>
}

interface Resident {
  chunk: ChunkHandle
  rowCapacity: number
  rowCount: number
}

/** All the chunks through which overflow is streamed take at most this, or half the budget. */
const WINDOW_BYTES = 256 * 2 ** 20
const FIRST_CHUNK_BYTES = 16 * 2 ** 20

/** Keeps what fits resident, in as many chunks as it needs, and streams the rest through a few more. */
export class ChunkedShard implements Shard {
  private readonly source: ChunkSource
  private readonly expectedRowCount: number
  private readonly queue = new SerialQueue()
  private readonly lanes: {rowCount: number; current?: Resident}[]
  private readonly residents: Resident[] = []
  private readonly homes = new Map<number, ChunkHandle>()
  private readonly overflow: Overflow
  private readonly windowBytes: number
  private windows: Resident[] = []
  private largestParkedRowCount = 0
  private isFull = false
  private lastStored?: BlockRows

  constructor({expectedRowCount}: ShardShape, source: ChunkSource) {
    this.source = source
    this.expectedRowCount = Number.isFinite(expectedRowCount) ? expectedRowCount : 0
    this.lanes = Array.from({length: source.laneCount}, () => ({rowCount: 0}))
    this.overflow = new Overflow(source.overflowMemory)
    this.windowBytes = Math.min(WINDOW_BYTES, source.memory.freeBytes / 2)
  }

  async load(block: BlockRows): Promise<void> {
    if (block.rowCount === 0) return
    // Only the choice of a chunk is serial. Copies into different chunks run side by side.
    const {stored} = await this.queue.run(async () => {
      const home = await this.roomFor(block.rowCount)
      if (!home) {
        this.largestParkedRowCount = Math.max(this.largestParkedRowCount, block.rowCount)
        return {stored: await this.overflow.add(block)}
      }
      this.homes.set(block.id, home)
      return {stored: home.load([block]).then(() => this.retire(block))}
    })
    await stored
  }

  pass(name: string, parameters: unknown): Promise<unknown> {
    return this.queue.run(async () => {
      await this.makeReady()
      const partials = this.residents.map(({chunk}) => chunk.run(name, parameters))
      if (this.overflow.blocks.length > 0) partials.push(this.streamPass(name, parameters))
      return this.source.kernels.combine(name, await Promise.all(partials))
    })
  }

  async map(name: string, parameters: unknown, blockId: number): Promise<unknown> {
    const {output} = await this.queue.run(async () => {
      await this.makeReady()
      const home = this.homes.get(blockId)
      if (home) return {output: home.run(name, parameters, blockId)}
      const parked = this.overflow.blocks.filter(({id}) => id === blockId)
      const [{chunk}] = this.windows
      await this.fill(chunk, parked)
      return {output: chunk.run(name, parameters, blockId)}
    })
    const mapped = await output
    this.retire(undefined)
    return mapped
  }

  close(): Promise<void> {
    return this.queue.run(async () => {
      const residents = this.residents.splice(0)
      for (const {rowCapacity} of residents) this.source.memory.give(rowCapacity * this.source.bytesPerRow)
      await Promise.all([...residents, ...this.windows.splice(0)].map(({chunk}) => chunk.close()))
      await this.source.freeClaims?.()
      await this.overflow.close()
    })
  }

  /** Frees a stored block one step late, so that a stream can send it to another device if this one fails to map it. */
  private retire(block: BlockRows | undefined): void {
    if (this.lastStored) discard(this.lastStored.cells.buffer)
    this.lastStored = block
  }

  private async roomFor(rowCount: number): Promise<ChunkHandle | undefined> {
    const lane = this.lanes.reduce((emptiest, other) => (other.rowCount < emptiest.rowCount ? other : emptiest))
    if (!lane.current || lane.current.rowCount + rowCount > lane.current.rowCapacity) {
      const grown = this.isFull ? undefined : await this.grow(this.lanes.indexOf(lane), rowCount)
      this.isFull = !grown
      if (!grown) return undefined
      lane.current = grown
      this.residents.push(grown)
    }
    lane.rowCount += rowCount
    lane.current.rowCount += rowCount
    return lane.current.chunk
  }

  /** Opens a chunk for the rest of a lane's rows, or as large a one as there is memory for. */
  private async grow(lane: number, blockRowCount: number): Promise<Resident | undefined> {
    const {bytesPerRow, laneCount, maxChunkRowCount, memory} = this.source
    const held = this.lanes[lane].rowCount
    const expected = (this.expectedRowCount / laneCount) * 1.03 - held
    const wanted = expected > 0 ? expected + blockRowCount : Math.max(held / 2, FIRST_CHUNK_BYTES / bytesPerRow)
    const idleLaneCount = Math.max(1, this.lanes.filter(({current}) => !current).length)
    const affordable = (memory.freeBytes - this.windowBytes) / bytesPerRow / idleLaneCount
    let rowCapacity = Math.floor(Math.min(Math.max(wanted, blockRowCount), maxChunkRowCount, affordable))
    for (; rowCapacity >= blockRowCount; rowCapacity = Math.floor(rowCapacity / 2)) {
      memory.take(rowCapacity * bytesPerRow)
      const chunk = await this.source.openChunk(rowCapacity, lane)
      if (chunk) return {chunk, rowCapacity, rowCount: 0}
      memory.give(rowCapacity * bytesPerRow)
    }
    return undefined
  }

  private async makeReady(): Promise<void> {
    await this.source.freeClaims?.()
    if (this.largestParkedRowCount <= (this.windows[0]?.rowCapacity ?? 0)) return
    await this.openWindows()
    await this.source.freeClaims?.()
  }

  /** At least two where they fit, so that one fills while another works. Each holds at least the largest block. */
  private async openWindows(): Promise<void> {
    const {bytesPerRow, laneCount, maxChunkRowCount} = this.source
    const count = Math.max(2, laneCount)
    const least = this.largestParkedRowCount
    const parkedRowCount = this.overflow.blocks.reduce((sum, {rowCount}) => sum + rowCount, 0)
    let wanted = Math.min(maxChunkRowCount, parkedRowCount, this.windowBytes / count / bytesPerRow)
    for (; ; wanted /= 2) {
      await Promise.all(this.windows.splice(0).map(({chunk}) => chunk.close()))
      await this.source.freeClaims?.()
      const rowCapacity = Math.max(least, Math.floor(wanted))
      for (let index = 0; index < count; index++) {
        const chunk = await this.source.openChunk(rowCapacity, index % laneCount)
        if (chunk) this.windows.push({chunk, rowCapacity, rowCount: 0})
      }
      if (this.windows.length === count || rowCapacity === least) break
    }
    if (this.windows.length > 0) return
    throw new GpumineError('The GPU has too little free memory to stream rows through.', {
      code: 'out-of-memory',
      cure: 'End other programs that use it, or pass --backend cpu.',
    })
  }

  private async fill(chunk: ChunkHandle, parked: ParkedBlock[]): Promise<void> {
    await chunk.empty()
    await this.overflow.borrow(parked, (blocks) => chunk.load(blocks))
  }

  private async streamPass(name: string, parameters: unknown): Promise<unknown> {
    const {blocks} = this.overflow
    const {kernels} = this.source
    let next = 0
    const drain = async ({chunk, rowCapacity}: Resident): Promise<unknown> => {
      let partial: unknown
      while (next < blocks.length) {
        const first = next
        for (let room = rowCapacity; next < blocks.length && blocks[next].rowCount <= room; next++) {
          room -= blocks[next].rowCount
        }
        await this.fill(chunk, blocks.slice(first, next))
        partial = await kernels.combine(name, [partial, await chunk.run(name, parameters)])
      }
      return partial
    }
    return kernels.combine(name, await Promise.all(this.windows.map(drain)))
  }
}

/** Pins each unit to one of `laneCount` chunks without rows, which are opened as they are needed. */
export function spreadUnits(
  kernels: ChunkSource['kernels'],
  laneCount: number,
  openChunk: (lane: number) => ChunkHandle,
): UnitSet {
  const chunks: ChunkHandle[] = []
  const lanes = new Map<number, number>()
  return {
    async pass(name, {shared, units}) {
      const byLane = new Map<number, typeof units>()
      for (const unit of units) {
        const lane = lanes.get(unit.id) ?? lanes.size % laneCount
        lanes.set(unit.id, lane)
        byLane.set(lane, [...(byLane.get(lane) ?? []), unit])
      }
      const partials = [...byLane].map(([lane, own]) =>
        (chunks[lane] ??= openChunk(lane)).run(name, {shared, units: own}),
      )
      return kernels.combine(name, await Promise.all(partials))
    },
    async close() {
      await Promise.all(chunks.splice(0).map((chunk) => chunk.close()))
    },
  }
}
