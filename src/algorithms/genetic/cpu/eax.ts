// One thread's part in edge assembly. The work is in assembly/genetic/eax/.
import {type Chunk, passKernel} from '../../../core/backend.ts'
import {hashKeys} from '../../../core/random.ts'
import {wasmModule} from '../../../core/wasm.ts'
import type {Atlas} from '../eax/atlas.ts'
import {NEIGHBOUR_SLOTS} from '../eax/neighbours.ts'
import {
  type BreedShared,
  breedPass,
  forEachChild,
  joinChanges,
  type Offspring,
  type StartedTour,
  type StartShared,
  startPass,
} from '../eax/passes.ts'
import type {Metric} from '../problems/distances.ts'

type Variable = 'numbers' | 'neighbours' | 'population' | 'changes' | 'changeCount' | 'triedCount'

interface Exports extends Record<Variable, {value: number}> {
  open(cityCount: number, metric: number, axisCount: number, scale: number, nearCount: number, size: number): void
  measureNeighbours(): void
  seedDraws(firstKey: number, secondKey: number): void
  startTour(individual: number): number
  countEdges(): void
  applyChanges(individual: number, changes: number, count: number): void
  breed(parent: number, mate: number, childCount: number, broodCount: number): number
}

/** As in assembly/genetic/eax/cities.ts. */
const METRIC_CODES: Record<Metric, number> = {
  euclidean: 1,
  haversine: 2,
  EUC_2D: 3,
  CEIL_2D: 4,
  MAN_2D: 5,
  MAX_2D: 6,
  ATT: 7,
  GEO: 8,
  EXPLICIT: 9,
}

/** The children that compete for one place in the next generation. */
const BROOD_SIZE = 20
/** A long tour takes the winners of several broods at once, or its generations would grow with its cities. */
const CITIES_PER_BROOD = 2500
/** A thread reports its first tours after this long, so that there is something to show. */
const START_MS = 200

class TourBreeder {
  private readonly memory = new WebAssembly.Memory({initial: 1})
  private readonly wasm: Exports
  private readonly cityCount: number
  /** What the population in memory was made from: a base's handle, and so many generations of changes. */
  private base?: string
  private appliedCount = 0

  constructor({count, metric, numbers, scale, neighbours}: Atlas, population: number) {
    const {exports} = new WebAssembly.Instance(wasmModule('genetic-eax'), {env: {memory: this.memory}})
    this.wasm = exports as unknown as Exports
    this.cityCount = count
    const neighbourCount = Math.min(NEIGHBOUR_SLOTS, count - 1)
    this.wasm.open(count, METRIC_CODES[metric], numbers.length / count, scale, neighbourCount, population)
    new Float64Array(this.memory.buffer, this.wasm.numbers.value >>> 0).set(numbers)
    this.ints('neighbours').set(neighbours)
    this.wasm.measureNeighbours()
  }

  start(shared: StartShared, individuals: number[]): StartedTour[] {
    const endMs = performance.now() + START_MS
    const tours: StartedTour[] = []
    this.base = undefined
    for (const individual of individuals.filter((one) => shared.isMissing[one])) {
      this.seed(shared, individual)
      const length = this.wasm.startTour(0)
      tours.push({individual, length, links: this.ints('population').slice(0, 2 * this.cityCount)})
      if (performance.now() > endMs) break
    }
    return tours
  }

  breed(shared: BreedShared, individuals: number[]): Offspring {
    const {wasm} = this
    this.catchUp(shared)
    const broodCount = shared.takesBlocks ? 0 : Math.max(1, Math.round(this.cityCount / CITIES_PER_BROOD))
    const parts: ArrayLike<number>[] = []
    const gains: number[] = []
    let childCount = 0
    for (const individual of individuals) {
      this.seed(shared, individual)
      const gain = wasm.breed(individual, shared.mates[individual], BROOD_SIZE, broodCount)
      childCount += wasm.triedCount.value
      if (gain === 0) continue
      gains.push(gain)
      parts.push([individual, wasm.changeCount.value], this.ints('changes').slice(0, 3 * wasm.changeCount.value))
    }
    return {changes: joinChanges(parts), gains, childCount}
  }

  private catchUp({base, changes}: BreedShared): void {
    const {wasm} = this
    if (this.base !== base.handle) {
      this.ints('population').set(base.value)
      wasm.countEdges()
      this.base = base.handle
      this.appliedCount = 0
    }
    const room = this.ints('changes')
    while (this.appliedCount < changes.value.length) {
      forEachChild(changes.value[this.appliedCount++], (individual, entries) => {
        room.set(entries)
        wasm.applyChanges(individual, room.byteOffset, entries.length / 3)
      })
    }
  }

  private seed({seed, generation}: StartShared | BreedShared, individual: number): void {
    this.wasm.seedDraws(hashKeys(seed, generation, individual, 0), hashKeys(seed, generation, individual, 1))
  }

  /** The memory from an array's start on. */
  private ints(array: Variable): Int32Array {
    return new Int32Array(this.memory.buffer, this.wasm[array].value >>> 0)
  }
}

const breederOf = (chunk: Chunk, {atlas, population}: StartShared | BreedShared): TourBreeder =>
  chunk.cached('genetic tours', atlas.handle, () => new TourBreeder(atlas.value, population))

function individualsOf({population, unitCount}: StartShared | BreedShared, units: {id: number}[]): number[] {
  const individuals: number[] = []
  for (const {id} of units) for (let one = id; one < population; one += unitCount) individuals.push(one)
  return individuals
}

export const eaxKernels = [
  passKernel(startPass, (chunk: Chunk, {shared, units}) =>
    breederOf(chunk, shared).start(shared, individualsOf(shared, units)),
  ),
  passKernel(breedPass, (chunk: Chunk, {shared, units}) => [
    breederOf(chunk, shared).breed(shared, individualsOf(shared, units)),
  ]),
]
