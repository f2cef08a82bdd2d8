import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import type {Commands} from '../../../backends/webgpu/commands.ts'
import type {BoundKernel} from '../../../backends/webgpu/bindings.ts'
import {awaitedLater} from '../../../core/waiting.ts'
import {islandKeys} from '../draws.ts'
import {
  type IslandOutcome,
  islandSize,
  LONGEST_PASS,
  parentCount,
  type Ring,
  type Setup,
  type Snapshot,
  STATISTIC_COUNT,
} from '../kernel.ts'
import {headOf, INVALID_HEAD, restOf} from '../ranking.ts'
import type {IslandGroup, Newcomer} from '../held-islands.ts'
import type {Program, Shape} from './program.ts'

// The sizes of the structs in island.wgsl. The tests against the reference fail if they drift.
const islandWordCount = ({isWide}: Shape): number => (isWide ? 16 : 13)
const tallyBytes = ({isWide}: Shape): number => (isWide ? 24 : 20)

/** A pass keeps the champions of each migration that it reaches. */
const MOST_MIGRATIONS = 15

/** What the groups of a worker share. */
export interface Plan {
  setup: Setup
  shape: Shape
  program: Program
  tables: GPUBuffer
  data: GPUBuffer
}

interface Step {
  breed: BoundKernel
  summarize: BoundKernel
  rank?: BoundKernel
}

/** As many islands as one binding holds. Their records stay on the device, in two buffers that take turns. */
export class DeviceGroup implements IslandGroup {
  readonly islands: number[]
  readonly layout: Shape
  private readonly chunk: GpuChunk
  private readonly plan: Plan
  private readonly records: GPUBuffer[]
  private readonly states: GPUBuffer
  private readonly migrants: GPUBuffer
  private readonly champions: GPUBuffer
  private readonly statistics: GPUBuffer
  private readonly parameters: GPUBuffer
  /** In one pass. 0 unless the whole ring is here. */
  private readonly mostMigrations: number
  /** By the buffer that holds the parents. */
  private readonly steps: Step[]
  private current = 0

  constructor(chunk: GpuChunk, plan: Plan, islands: number[]) {
    const {gpu} = chunk
    const {setup, shape, program, tables, data} = plan
    const count = islands.length
    this.islands = islands
    this.layout = shape
    this.chunk = chunk
    this.plan = plan
    this.records = [0, 1].map(() => chunk.buffer('population', count * this.islandBytes))
    this.states = chunk.buffer('islands', count * islandWordCount(shape) * 4)
    this.migrants = chunk.buffer('migrants', count * (1 + shape.recordWordCount) * 4)
    const isRing = count === setup.islands && islands.every((island, at) => island === at)
    this.mostMigrations = isRing && count > 1 ? Math.min(MOST_MIGRATIONS, shape.capacity - 1) : 0
    this.champions = chunk.buffer('champions', (1 + this.mostMigrations) * count * shape.recordWordCount * 4)
    this.statistics = chunk.buffer('statistics', count * LONGEST_PASS * STATISTIC_COUNT * 4)
    this.parameters = chunk.buffer('parameters', 8)
    const tallies = chunk.buffer('tallies', count * shape.tileCount * tallyBytes(shape))
    const spare = chunk.buffer('scratch', shape.isInPlace ? count * shape.capacity * shape.scratchWordCount * 4 : 0)
    this.steps = this.records.map((parents, side) => {
      const children = this.records[1 - side]
      const closing = [this.states, children, tallies, this.champions, this.statistics, this.parameters, this.migrants]
      return {
        breed: gpu.bind(program.breed, [this.states, parents, children, tallies, this.migrants, tables, spare, data]),
        summarize: gpu.bind(program.summarize, closing),
        rank: program.rank && gpu.bind(program.rank, [this.states, children]),
      }
    })
  }

  private get islandBytes(): number {
    return this.plan.shape.capacity * this.plan.shape.recordWordCount * 4
  }

  async takeIn(newcomers: Newcomer[], generation: number): Promise<void> {
    const {gpu} = this.chunk
    const {setup, shape} = this.plan
    const states = new Uint32Array(newcomers.length * islandWordCount(shape))
    const champions = new Int32Array(newcomers.length * shape.recordWordCount)
    for (const [at, {island, snapshot}] of newcomers.entries()) {
      const size = islandSize(setup, island)
      const state = [size, ...islandKeys(setup.seed, island), parentCount(setup, size), generation, snapshot ? 1 : 0]
      states.set(state, at * islandWordCount(shape))
      champions.set(snapshot?.champion ?? [INVALID_HEAD], at * shape.recordWordCount)
      if (snapshot) gpu.write(this.records[this.current], snapshot.records, at * this.islandBytes)
    }
    gpu.write(this.states, states)
    gpu.write(this.champions, champions)
    if (newcomers[0].snapshot) await this.steppedBy(1).finish()
  }

  async advance(from: number, to: number, migrants: (Int32Array | undefined)[], ring?: Ring): Promise<IslandOutcome[]> {
    const {setup, shape} = this.plan
    const {migrationInterval} = setup
    const count = this.islands.length
    const roundOf = (generation: number): number => Math.floor(generation / migrationInterval)
    const end = Math.max(to, Math.min(ring?.end ?? to, (roundOf(from) + this.mostMigrations) * migrationInterval))
    const passedCount = end > to ? roundOf(end - 1) - roundOf(from) : 0
    this.chunk.gpu.write(this.parameters, Uint32Array.of(from, end > to ? migrationInterval : 0))
    if (end > to || migrants.some(Boolean)) this.sendMigrants(from, migrants, ring)
    // Encoding a generation takes 30 µs, so the device starts on the first few while the rest are encoded.
    const early: Promise<unknown>[] = []
    let left = end - from
    for (let step = shape.turnCount > 1 ? 2 : 16; step < left; left -= step, step *= 2) {
      early.push(awaitedLater(this.steppedBy(step).finish()))
    }
    const buffers = await this.steppedBy(left).finish(
      {buffer: this.statistics, bytes: (end - from) * count * STATISTIC_COUNT * 4},
      {buffer: this.champions, bytes: (1 + passedCount) * count * shape.recordWordCount * 4},
    )
    await Promise.all(early)
    const [byGeneration, champions] = buffers.map((buffer) => new Int32Array(buffer))
    return this.islands.map((_, at) => {
      const statistics = new Int32Array((end - from) * STATISTIC_COUNT)
      for (let index = 0; index < statistics.length; index++) {
        const step = Math.floor(index / STATISTIC_COUNT)
        statistics[index] = byGeneration[(step * count + at) * STATISTIC_COUNT + (index % STATISTIC_COUNT)]
      }
      const [champion, ...earlierChampions] = Array.from({length: 1 + passedCount}, (_, slot) => {
        const start = (slot * count + at) * shape.recordWordCount
        return champions.slice(start, start + shape.recordWordCount)
      })
      return {statistics, champion, ...(passedCount > 0 && {earlierChampions})}
    })
  }

  async snapshot(): Promise<Snapshot[]> {
    const {setup, shape} = this.plan
    const recordBytes = shape.recordWordCount * 4
    const snapshots: Snapshot[] = []
    for (const [at, island] of this.islands.entries()) {
      const [records, champion] = await this.chunk.commands().finish(
        {
          buffer: this.records[this.current],
          offset: at * this.islandBytes,
          bytes: islandSize(setup, island) * recordBytes,
        },
        {buffer: this.champions, offset: at * recordBytes, bytes: recordBytes},
      )
      snapshots.push({records: new Int32Array(records), champion: new Int32Array(champion)})
    }
    return snapshots
  }

  private sendMigrants(generation: number, migrants: (Int32Array | undefined)[], ring?: Ring): void {
    const stride = 1 + this.plan.shape.recordWordCount
    const words = new Int32Array(migrants.length * stride)
    for (const [at, record] of migrants.entries()) {
      if (record) {
        words[at * stride] = generation
        words.set(record, at * stride + 1)
      } else if (ring) {
        // Only the key of what the island before sent last.
        const merit = ring.sentMerits.at(at - 1) as number
        words[(at + 1) * stride - 1] = restOf(merit)
        words[at * stride + 1] = headOf(merit)
      }
    }
    this.chunk.gpu.write(this.migrants, words)
  }

  private steppedBy(generationCount: number): Commands {
    const commands = this.chunk.commands()
    const count = this.islands.length
    for (let made = 0; made < generationCount; made++) {
      const {breed, summarize, rank} = this.steps[this.current]
      commands.dispatch(breed, [this.plan.shape.tileCount, count]).dispatch(summarize, [count, 1])
      if (rank) commands.dispatch(rank, [count, 1])
      this.current = 1 - this.current
    }
    return commands
  }
}
