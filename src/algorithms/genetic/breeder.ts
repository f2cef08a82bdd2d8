// Crossover and mutation of one child. Shaders: shaders/genetic/{child,crossover,mutation,genes}.wgsl.
import {type Draws, gapThresholds, thresholdOf} from './draws.ts'
import {codeCount, type Genome, type Layout, layoutOf, lowestBitsOf, PackedGenome} from './genome.ts'
import type {Setup} from './kernel.ts'
import {movesGenes} from './operators.ts'

type Operators = Pick<Setup, 'isWide' | 'crossover' | 'mutation' | 'mutationRate' | 'mutationScale'>

/** Works on one genome, `child`. The shaders take the same draws in the same order. */
export class Breeder {
  readonly layout: Layout
  readonly child: PackedGenome
  private readonly mate: PackedGenome
  private readonly taken: Uint8Array
  private readonly codeCounts: Int32Array
  private readonly gaps: Uint32Array
  private readonly moveThreshold: number
  private readonly lowestBits: number
  private readonly genome: Genome
  private readonly operators: Operators
  private readonly draws: Draws
  private low = 0
  private high = 0

  constructor(genome: Genome, operators: Operators, draws: Draws) {
    this.genome = genome
    this.operators = operators
    this.draws = draws
    this.layout = layoutOf(genome, operators.isWide)
    this.child = new PackedGenome(this.layout)
    this.mate = new PackedGenome(this.layout)
    this.taken = new Uint8Array(genome.length)
    this.codeCounts = Int32Array.from(this.taken, (_, position) => codeCount(genome, position))
    this.gaps = gapThresholds(operators.mutationRate, genome.length)
    this.moveThreshold = thresholdOf(operators.mutationRate)
    this.lowestBits = lowestBitsOf(this.layout)
  }

  randomize(): void {
    const {child, draws} = this
    for (let position = 0; position < this.layout.geneCount; position++) {
      if (this.genome.type === 'permutation') {
        const other = draws.below(position + 1)
        child.setCode(position, child.code(other))
        child.setCode(other, position)
      } else this.redraw(position)
    }
  }

  /** Crosses the child with the record at `start`. */
  cross(records: Int32Array, start: number): void {
    const {geneCount} = this.layout
    const {crossover} = this.operators
    if (crossover === 'uniform') this.crossUniformly(records, start)
    else if (crossover === 'one-point') {
      this.child.splice(records, start, 1 + this.draws.below(Math.max(1, geneCount - 1)), geneCount)
    } else if (crossover === 'two-point') {
      this.drawPair()
      this.child.splice(records, start, this.low, this.high)
    } else {
      this.mate.load(records, start)
      if (crossover === 'order') this.crossInOrder()
      else this.blend()
    }
  }

  mutate(): void {
    const {child} = this
    const {mutation} = this.operators
    if (movesGenes(mutation)) {
      if (this.draws.draw() >= this.moveThreshold) return
      this.drawPair()
      child.swap(this.low, this.high)
      if (mutation === 'swap') return
      for (let low = this.low + 1, high = this.high - 1; low < high; low++, high--) child.swap(low, high)
      return
    }
    for (let position = this.drawGap(); position < this.layout.geneCount; position += 1 + this.drawGap()) {
      if (mutation === 'flip') child.setCode(position, child.code(position) ^ 1)
      else if (mutation === 'redraw') this.redraw(position)
      else this.nudge(position)
    }
  }

  private crossUniformly(records: Int32Array, start: number): void {
    const {words, codeMask} = this.child
    for (let at = 0; at < words.length; at++) {
      words[at] ^= (words[at] ^ records[start + 1 + at]) & Math.imul(this.draws.bits() & this.lowestBits, codeMask)
    }
  }

  /** Keeps a stretch in place, and fills in the rest after it in the mate's order. */
  private crossInOrder(): void {
    const {child, mate, taken} = this
    const last = taken.length - 1
    this.drawPair()
    taken.fill(0)
    for (let position = this.low; position <= this.high; position++) taken[child.code(position)] = 1
    for (let step = 0, source = this.high, target = this.high; step <= last; step++) {
      source = source === last ? 0 : source + 1
      const code = mate.code(source)
      if (taken[code]) continue
      target = target === last ? 0 : target + 1
      child.setCode(target, code)
    }
  }

  /** BLX-0.5: uniform over the parents' interval, widened by half its length on each side. */
  private blend(): void {
    const {reals} = this.child
    for (let position = 0; position < reals.length; position++) {
      const share = 2 * this.draws.fraction() - 0.5
      this.setReal(position, reals[position] + share * (this.mate.reals[position] - reals[position]))
    }
  }

  private redraw(position: number): void {
    const {genome} = this
    if (genome.type !== 'reals') this.child.setCode(position, this.draws.below(this.codeCounts[position]))
    else {
      const width = genome.max[position] - genome.min[position]
      this.setReal(position, genome.min[position] + this.draws.fraction() * width)
    }
  }

  private nudge(position: number): void {
    const {genome, child} = this
    const step = this.draws.normal() * this.operators.mutationScale
    if (genome.type === 'reals') {
      this.setReal(position, child.reals[position] + step * (genome.max[position] - genome.min[position]))
      return
    }
    // Away from zero, so that a narrow range moves at all.
    const largest = this.codeCounts[position] - 1
    const moved = child.code(position) + Math.sign(step) * Math.ceil(Math.abs(step) * largest)
    child.setCode(position, Math.max(0, Math.min(largest, moved)))
  }

  private setReal(position: number, value: number): void {
    const {min, max} = this.genome as Extract<Genome, {type: 'reals'}>
    this.child.reals[position] = Math.max(min[position], Math.min(max[position], value))
  }

  /** Two different positions, in `low` and `high`. */
  private drawPair(): void {
    const count = this.layout.geneCount
    const one = this.draws.below(count)
    const other = (one + 1 + this.draws.below(Math.max(1, count - 1))) % count
    this.low = Math.min(one, other)
    this.high = Math.max(one, other)
  }

  /** How many genes escape before the next one mutates. */
  private drawGap(): number {
    const {gaps} = this
    const {length} = gaps
    const drawn = this.draws.draw()
    if (drawn < gaps[length - 1]) return length
    let gap = 0
    // The comparisons are coin tosses, so they are masks and not branches.
    for (let step = 1 << (31 - Math.clz32(length)); step > 0; step >>= 1) {
      gap += step & ((drawn - gaps[Math.min(gap + step, length) - 1]) >> 31)
    }
    return gap
  }
}
