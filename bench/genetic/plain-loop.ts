// The benchmark's generation as one would write it without gpumine: byte arrays, one thread, a xorshift generator.

export interface Workload {
  population: number
  islands: number
  target: number[]
  symbolCount: number
  crossoverRate: number
  mutationRate: number
}

export class PlainLoop {
  private readonly work: Workload
  private readonly target: Uint8Array
  private genes: Uint8Array
  private children: Uint8Array
  private fitness: Uint8Array
  private childFitness: Uint8Array
  private state = 0x2545f491

  constructor(work: Workload) {
    const {length} = work.target
    this.work = work
    this.target = Uint8Array.from(work.target)
    this.genes = new Uint8Array(work.population * length).map(() => this.below(work.symbolCount))
    this.children = new Uint8Array(this.genes.length)
    this.fitness = new Uint8Array(work.population).map((_, index) => this.score(this.genes, index * length))
    this.childFitness = new Uint8Array(work.population)
  }

  /** Breeds one generation, and returns its mean fitness. */
  step(): number {
    const {population, islands} = this.work
    let total = 0
    for (let island = 0; island < islands; island++) {
      const first = Math.floor((island * population) / islands)
      total += this.breedIsland(first, Math.floor(((island + 1) * population) / islands) - first)
    }
    const {genes, children, fitness, childFitness} = this
    Object.assign(this, {genes: children, children: genes, fitness: childFitness, childFitness: fitness})
    return total / population
  }

  private breedIsland(first: number, size: number): number {
    const {genes, children, fitness, childFitness} = this
    const {crossoverRate, mutationRate, symbolCount} = this.work
    const {length} = this.target
    const mutationThreshold = Math.round(mutationRate * 2 ** 30)
    let best = first
    for (let index = first; index < first + size; index++) if (fitness[index] > fitness[best]) best = index
    children.set(genes.subarray(best * length, (best + 1) * length), first * length)
    let total = (childFitness[first] = fitness[best])
    for (let child = first + 1; child < first + size; child++) {
      const one = this.tournament(first, size) * length
      const other = this.tournament(first, size) * length
      const cut = this.draw() < crossoverRate * 2 ** 30 ? 1 + this.below(length - 1) : length
      for (let at = 0; at < length; at++) {
        const noise = this.draw()
        children[child * length + at] =
          noise < mutationThreshold ? noise % symbolCount : genes[(at < cut ? one : other) + at]
      }
      total += childFitness[child] = this.score(children, child * length)
    }
    return total
  }

  private tournament(first: number, size: number): number {
    const one = first + this.below(size)
    const other = first + this.below(size)
    return this.fitness[other] > this.fitness[one] ? other : one
  }

  private score(genes: Uint8Array, start: number): number {
    let matchCount = 0
    for (let at = 0; at < this.target.length; at++) matchCount += Number(genes[start + at] === this.target[at])
    return matchCount
  }

  /** 30 bits. */
  private draw(): number {
    this.state ^= this.state << 13
    this.state ^= this.state >>> 17
    this.state ^= this.state << 5
    return this.state >>> 2
  }

  private below(limit: number): number {
    return Math.floor((this.draw() * limit) / 2 ** 30)
  }
}
