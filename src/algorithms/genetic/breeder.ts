// Selection, crossover and mutation on the CPU. The work is in assembly/genetic-islands.ts.
import {wasmModule} from '../../core/wasm.ts'
import {gapThresholds, thresholdOf} from './draws.ts'
import {codeCount, type Layout, layoutOf, lowestBitsOf} from './genome.ts'
import {islandSize, runLengthOf, type Setup} from './kernel.ts'
import {ISLAND_CROSSOVERS, MUTATIONS} from './operators.ts'
import type {Standings} from './standings.ts'

interface Exports extends Record<'bounds' | 'codeCounts' | 'gaps', {value: number}> {
  allocate(bytes: number): number
  openGenes(count: number, geneBits: number, areReals: boolean): void
  openOperators(crossover: number, mutation: number, threshold: number, scale: number, lowestBits: number): void
  indexGaps(): void
  enter(firstKey: number, secondKey: number, generation: number): void
  holdTournaments(merits: number, size: number, parents: number, runLength: number, boutCount: number): void
  randomize(children: number, size: number, recordBytes: number, isPermutation: boolean): void
  breed(records: number, children: number, size: number, recordBytes: number, parents: number, threshold: number): void
}

/** One generation of one island. Keys lie in `merits` alone: a record gets its own when it leaves the island. */
export interface Brood {
  records: Int32Array
  merits: Float64Array
}

/** A brood has room for the largest island. */
export const broodBytes = (setup: Setup): number =>
  8 * Math.ceil((islandSize(setup, 0) * (layoutOf(setup.genome, setup.isWide).recordWordCount + 2)) / 2)

export class Breeder {
  readonly layout: Layout
  private readonly setup: Setup
  private readonly memory = new WebAssembly.Memory({initial: 1})
  private readonly wasm: Exports
  private readonly parents: Int32Array
  private readonly broodBytes: number
  private nextBrood: number

  constructor(setup: Setup, broodCount: number) {
    const {genome, mutationRate} = setup
    const env = {memory: this.memory, log: Math.log, cos: Math.cos}
    const wasm = new WebAssembly.Instance(wasmModule('genetic-islands'), {env}).exports as unknown as Exports
    this.wasm = wasm
    this.setup = setup
    this.layout = layoutOf(genome, setup.isWide)
    this.broodBytes = broodBytes(setup)
    wasm.openGenes(genome.length, this.layout.geneBits, genome.type === 'reals')
    const [crossover, mutation] = [ISLAND_CROSSOVERS.indexOf(setup.crossover), MUTATIONS.indexOf(setup.mutation)]
    wasm.openOperators(crossover, mutation, thresholdOf(mutationRate), setup.mutationScale, lowestBitsOf(this.layout))
    const parents = wasm.allocate(8 * islandSize(setup, 0)) >>> 0
    this.nextBrood = wasm.allocate(broodCount * this.broodBytes) >>> 0

    // The memory grows no more, so views of it last.
    const {buffer} = this.memory
    this.parents = new Int32Array(buffer, parents, 2 * islandSize(setup, 0))
    new Uint32Array(buffer, wasm.gaps.value).set(gapThresholds(mutationRate, genome.length))
    wasm.indexGaps()
    const codeCounts = new Int32Array(buffer, wasm.codeCounts.value)
    const bounds = new Float32Array(buffer, wasm.bounds.value)
    for (let position = 0; position < genome.length; position++) {
      if (genome.type === 'reals') bounds.set([genome.min[position], genome.max[position]], 2 * position)
      else codeCounts[position] = codeCount(genome, position)
    }
  }

  takeBrood(size: number): Brood {
    const {buffer} = this.memory
    const start = this.nextBrood
    this.nextBrood += this.broodBytes
    return {
      merits: new Float64Array(buffer, start, size),
      records: new Int32Array(buffer, start + 8 * size, size * this.layout.recordWordCount),
    }
  }

  /** Fills every place with a child of `parents`, or without them with a random genome. */
  breed(children: Brood, keys: [number, number], generation: number, parents?: Brood & {standings: Standings}): void {
    const {wasm, setup} = this
    const size = children.merits.length
    const recordBytes = 4 * this.layout.recordWordCount
    const [target, chosen] = [children.records.byteOffset, this.parents.byteOffset]
    wasm.enter(keys[0], keys[1], generation)
    if (!parents) return wasm.randomize(target, size, recordBytes, setup.genome.type === 'permutation')
    if (setup.selection !== 'tournament') parents.standings.drawParents(this.parents, keys, generation)
    else wasm.holdTournaments(parents.merits.byteOffset, size, chosen, runLengthOf(setup), setup.tournamentSize)
    wasm.breed(parents.records.byteOffset, target, size, recordBytes, chosen, thresholdOf(setup.crossoverRate))
  }
}
