// Crossover and mutation of one child. Shaders: shaders/genetic/{crossover,mutation,genes}.wgsl.
import {type Draws, gapThresholds, thresholdOf} from './draws.ts'
import {codeCount, type Genome, type Layout, layoutOf, unpackCodes} from './genome.ts'
import type {Breeding} from './kernel.ts'
import {movesGenes} from './operators.ts'

type Operators = Pick<Breeding, 'crossover' | 'mutation' | 'mutationRate' | 'mutationScale'>

/** Works on one genome, `codes`. The shaders take the same draws in the same order. */
export class Breeder {
  readonly layout: Layout
  readonly codes: Int32Array
  private readonly reals: Float32Array
  private readonly mateCodes: Int32Array
  private readonly mateReals: Float32Array
  private readonly taken: Uint8Array
  private readonly codeCounts: Uint32Array
  private readonly gaps: Uint32Array
  private readonly genome: Genome
  private readonly operators: Operators
  private readonly draws: Draws
  private low = 0
  private high = 0

  constructor(genome: Genome, operators: Operators, draws: Draws) {
    this.genome = genome
    this.operators = operators
    this.draws = draws
    this.layout = layoutOf(genome)
    this.codes = new Int32Array(genome.length)
    this.reals = new Float32Array(this.codes.buffer)
    this.mateCodes = new Int32Array(genome.length)
    this.mateReals = new Float32Array(this.mateCodes.buffer)
    this.taken = new Uint8Array(genome.length)
    this.codeCounts = Uint32Array.from(this.codes, (_, position) => codeCount(genome, position))
    this.gaps = gapThresholds(operators.mutationRate, genome.length)
  }

  randomize(): void {
    const {codes, draws} = this
    for (let position = 0; position < codes.length; position++) {
      if (this.genome.type === 'permutation') {
        const other = draws.below(position + 1)
        codes[position] = codes[other]
        codes[other] = position
      } else this.redraw(position)
    }
  }

  /** Begins the child as a copy of the record at `start`. */
  inherit(records: Int32Array, start: number): void {
    unpackCodes(this.layout, records, start, this.codes, 0, this.codes.length)
  }

  /** Crosses the child with the record at `start`. */
  cross(records: Int32Array, start: number): void {
    const {codes, layout} = this
    const {crossover} = this.operators
    if (crossover === 'one-point') {
      const cut = 1 + this.draws.below(Math.max(1, codes.length - 1))
      unpackCodes(layout, records, start, codes, cut, codes.length)
    } else if (crossover === 'two-point') {
      this.drawPair()
      unpackCodes(layout, records, start, codes, this.low, this.high)
    } else {
      unpackCodes(layout, records, start, this.mateCodes, 0, codes.length)
      if (crossover === 'uniform') this.crossUniformly()
      else if (crossover === 'order') this.crossInOrder()
      else this.blend()
    }
  }

  mutate(): void {
    const {codes, draws} = this
    const {mutation, mutationRate} = this.operators
    if (movesGenes(mutation)) {
      if (draws.draw() >= thresholdOf(mutationRate)) return
      this.drawPair()
      this.swap(this.low, this.high)
      if (mutation === 'swap') return
      for (let low = this.low + 1, high = this.high - 1; low < high; low++, high--) this.swap(low, high)
      return
    }
    for (let position = this.drawGap(); position < codes.length; position += 1 + this.drawGap()) {
      if (mutation === 'flip') codes[position] ^= 1
      else if (mutation === 'redraw') this.redraw(position)
      else this.nudge(position)
    }
  }

  private crossUniformly(): void {
    const {codes, mateCodes} = this
    const {geneBits, genesPerWord} = this.layout
    for (let position = 0; position < codes.length; ) {
      const end = Math.min(codes.length, position + genesPerWord)
      for (let coins = this.draws.bits(); position < end; position++, coins >>>= geneBits) {
        codes[position] ^= (codes[position] ^ mateCodes[position]) & -(coins & 1)
      }
    }
  }

  /** Keeps a stretch in place, and fills in the rest after it in the mate's order. */
  private crossInOrder(): void {
    const {codes, mateCodes, taken} = this
    this.drawPair()
    taken.fill(0)
    for (let position = this.low; position <= this.high; position++) taken[codes[position]] = 1
    for (let step = 1, target = this.high; step <= codes.length; step++) {
      const code = mateCodes[(this.high + step) % codes.length]
      if (taken[code]) continue
      target = (target + 1) % codes.length
      codes[target] = code
    }
  }

  /** BLX-0.5: uniform over the parents' interval, widened by half its length on each side. */
  private blend(): void {
    const {reals, mateReals} = this
    for (let position = 0; position < reals.length; position++) {
      const share = 2 * this.draws.fraction() - 0.5
      this.setReal(position, reals[position] + share * (mateReals[position] - reals[position]))
    }
  }

  private redraw(position: number): void {
    const {genome} = this
    if (genome.type !== 'reals') this.codes[position] = this.draws.below(this.codeCounts[position])
    else {
      const width = genome.max[position] - genome.min[position]
      this.setReal(position, genome.min[position] + this.draws.fraction() * width)
    }
  }

  private nudge(position: number): void {
    const {genome, codes} = this
    const step = this.draws.normal() * this.operators.mutationScale
    if (genome.type === 'reals') {
      this.setReal(position, this.reals[position] + step * (genome.max[position] - genome.min[position]))
      return
    }
    // Away from zero, so that a narrow range moves at all.
    const largest = this.codeCounts[position] - 1
    const moved = codes[position] + Math.sign(step) * Math.ceil(Math.abs(step) * largest)
    codes[position] = Math.max(0, Math.min(largest, moved))
  }

  private setReal(position: number, value: number): void {
    const {min, max} = this.genome as Extract<Genome, {type: 'reals'}>
    this.reals[position] = Math.max(min[position], Math.min(max[position], value))
  }

  private swap(one: number, other: number): void {
    const code = this.codes[one]
    this.codes[one] = this.codes[other]
    this.codes[other] = code
  }

  /** Two different positions, in `low` and `high`. */
  private drawPair(): void {
    const count = this.codes.length
    const one = this.draws.below(count)
    const other = (one + 1 + this.draws.below(Math.max(1, count - 1))) % count
    this.low = Math.min(one, other)
    this.high = Math.max(one, other)
  }

  /** How many genes escape before the next one mutates. */
  private drawGap(): number {
    const {gaps} = this
    const drawn = this.draws.draw()
    let gap = 0
    for (let step = 1 << (31 - Math.clz32(gaps.length)); step > 0; step >>= 1) {
      if (gap + step <= gaps.length && drawn < gaps[gap + step - 1]) gap += step
    }
    return gap
  }
}
