import type {BlockSpan, Chunk} from '../core/backend.ts'
import {SerialQueue} from '../core/serial-queue.ts'
import type {BlockRows, RowsInFile} from '../core/table.ts'
import type {KernelTable} from './kernel-table.ts'

/** A chunk as its shard sees it. It may live in another thread. Calls take effect in the order made. */
export interface ChunkHandle {
  /** Copies the blocks in. A chunk in another thread takes their memory away. */
  load(blocks: BlockRows[]): Promise<void>
  /** A pass, or with `blockId` a map. */
  run(name: string, parameters: unknown, blockId?: number): Promise<unknown>
  /** Forgets the rows and keeps the room. */
  empty(): Promise<void>
  close(): Promise<void>
}

/** A block on its way into a chunk. */
export interface ArrivingRows {
  /** Row-major, with the chunk's own text codes. */
  cells: Float32Array
  /** In place of `cells`. */
  inFile?: RowsInFile
  start: number
  rowCount: number
}

type Release = () => void

const releaseAll = (releases: Release[]): void => releases.splice(0).forEach((release) => release())

/** What every backend's chunk does alike: it tracks blocks, merges dictionaries, owns caches and runs kernels in turn. */
export abstract class BaseChunk<Self> implements Chunk, ChunkHandle {
  readonly width: number
  /** Rows pass through it, so its caches do not last until the next pass. */
  isStreamed = false
  rowCount = 0
  blocks: BlockSpan[] = []
  dictionaries: (string[] | null)[] = []
  private codes: Map<string, number>[] = []
  protected readonly kernels: KernelTable<Self>
  private readonly queue = new SerialQueue()
  private readonly caches = new Map<string, {key: string; state: unknown; releases: Release[]}>()
  private scope: Release[] = []

  constructor(width: number, kernels: KernelTable<Self>) {
    this.width = width
    this.kernels = kernels
  }

  /** Copies rows that follow one another into the backend's memory. */
  protected abstract store(arrivals: ArrivingRows[]): void | Promise<void>
  protected abstract destroy(): void
  /** An empty chunk beside this one, with room for as many rows. */
  protected abstract sibling(width: number): Self & BaseChunk<Self>

  /** Waits for rows that `store` has left on their way. */
  protected async arrived(): Promise<void> {}

  /** Ties memory to the cache entry that is being made, or else to the kernel call. */
  own(release: Release): void {
    this.scope.push(release)
  }

  cached<State>(name: string, key: string, create: () => State): State {
    const entry = this.caches.get(name)
    if (entry?.key === key) return entry.state as State
    this.forget(name)
    const [outer, releases] = [this.scope, [] as Release[]]
    this.scope = releases
    try {
      const state = create()
      this.caches.set(name, {key, state, releases})
      return state
    } catch (error) {
      releaseAll(releases)
      throw error
    } finally {
      this.scope = outer
    }
  }

  /**
   * A chunk of the same rows, for a view to fill. `sources` has for each of its slots the one that it copies, or −1. It
   * lasts as `own` says.
   */
  derive(sources: readonly number[]): Self {
    const {rowCount, blocks, isStreamed} = this
    const dictionaries = sources.map((slot) => this.dictionaries[slot] ?? null)
    const derived = Object.assign(this.sibling(sources.length), {rowCount, blocks, isStreamed, dictionaries})
    this.own(() => void derived.close())
    return derived
  }

  forget(name: string): void {
    releaseAll(this.caches.get(name)?.releases ?? [])
    this.caches.delete(name)
  }

  load(blocks: BlockRows[]): Promise<void> {
    return this.queue.run(() => {
      this.forgetAll()
      return this.store(
        blocks.map((block) => {
          const span = {id: block.id, start: this.rowCount, rowCount: block.rowCount, passages: block.passages}
          this.blocks.push(span)
          this.rowCount += block.rowCount
          return {...span, cells: this.recoded(block), inFile: block.inFile}
        }),
      )
    })
  }

  run(name: string, parameters: unknown, blockId?: number): Promise<unknown> {
    return this.queue.run(async () => {
      await this.arrived()
      const kernel = await this.kernels.find(name)
      const self = this as unknown as Self
      try {
        if ('pass' in kernel) return await kernel.pass(self, parameters)
        const block = this.blocks.find(({id}) => id === blockId)
        if (!block) throw new Error(`Block ${blockId} is not in this chunk.`)
        return await kernel.map(self, parameters, block)
      } finally {
        releaseAll(this.scope)
      }
    })
  }

  empty(): Promise<void> {
    return this.queue.run(async () => {
      await this.arrived()
      this.forgetAll()
      this.isStreamed = true
      this.rowCount = 0
      this.blocks = []
      this.dictionaries = []
      this.codes = []
    })
  }

  close(): Promise<void> {
    return this.queue.run(async () => {
      await this.arrived().catch(() => {})
      this.forgetAll()
      this.destroy()
    })
  }

  private forgetAll(): void {
    for (const name of this.caches.keys()) this.forget(name)
  }

  /** The block's cells with this chunk's codes. The block itself stays as it is, because streaming loads it again. */
  private recoded({cells, dictionaries}: BlockRows): Float32Array {
    let recoded = cells
    for (let slot = 0; slot < this.width; slot++) {
      const codeOf = dictionaries[slot]?.map((text) => this.codeFor(slot, text))
      this.dictionaries[slot] ??= codeOf ? [] : null
      if (!codeOf || codeOf.every((code, blockCode) => code === blockCode)) continue
      if (recoded === cells) recoded = cells.slice()
      for (let cell = slot; cell < cells.length; cell += this.width) {
        if (cells[cell] < codeOf.length) recoded[cell] = codeOf[cells[cell]]
      }
    }
    return recoded
  }

  private codeFor(slot: number, text: string): number {
    const codes = (this.codes[slot] ??= new Map())
    const code = codes.get(text)
    if (code !== undefined) return code
    codes.set(text, codes.size)
    return (this.dictionaries[slot] ??= []).push(text) - 1
  }
}
