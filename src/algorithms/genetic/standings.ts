// One generation's ranking, and the choice of parents from it. Shaders: shaders/genetic/{summarize,rank,selection}.wgsl.
import {Draws} from './draws.ts'
import {type Breeding, parentCount} from './kernel.ts'
import {MOST_SELECTION_TRIES, ROULETTE_FLOOR} from './operators.ts'
import {headOf, INVALID_MERIT, meritOfKey} from './ranking.ts'

/** The last individual to make a cut. */
interface Cutoff {
  merit: number
  index: number
}

type Rules = Pick<Breeding, 'selection' | 'truncationShare' | 'elite'>

export class Standings {
  readonly bestMerit: number
  readonly bestIndex: number
  readonly invalidCount: number
  readonly meanMerit: number
  private readonly worstMerit: number
  private readonly eliteCutoff: Cutoff
  private readonly parentCutoff: Cutoff
  private readonly merits: Float64Array
  private readonly rules: Rules

  constructor(merits: Float64Array, rules: Rules) {
    this.merits = merits
    this.rules = rules
    let sum = 0
    let best = INVALID_MERIT
    let worst = Infinity
    let bestIndex = 0
    let invalidCount = 0
    for (let index = 0; index < merits.length; index++) {
      const merit = merits[index]
      if (merit === INVALID_MERIT) {
        invalidCount++
        continue
      }
      sum += merit
      if (merit < worst) worst = merit
      if (merit > best) {
        best = merit
        bestIndex = index
      }
    }
    this.bestMerit = best
    this.bestIndex = bestIndex
    this.worstMerit = worst
    this.invalidCount = invalidCount
    this.meanMerit = sum / Math.max(1, merits.length - invalidCount)
    const parents = rules.selection === 'truncation' ? parentCount(rules, merits.length) : 0
    const sorted = Math.max(rules.elite, parents) > 1 ? merits.toSorted() : merits
    this.eliteCutoff = this.cutoff(rules.elite, sorted)
    this.parentCutoff = this.cutoff(parents, sorted)
  }

  /** In rising order. */
  eliteIndices(): number[] {
    if (this.rules.elite <= 1) return this.rules.elite === 1 ? [this.bestIndex] : []
    const indices: number[] = []
    for (let index = 0; index < this.merits.length; index++)
      if (this.makes(this.eliteCutoff, index)) indices.push(index)
    return indices
  }

  /** For roulette and truncation: fills `parents` with two indices for each child. */
  drawParents(parents: Int32Array, [firstKey, secondKey]: [number, number], generation: number): void {
    const draws = new Draws()
    const wheel = this.rules.selection === 'roulette' ? this.wheel() : undefined
    for (let child = 0; child < this.merits.length; child++) {
      draws.start(firstKey, secondKey, generation, ~child)
      parents[2 * child] = this.drawAccepted(draws, wheel)
      parents[2 * child + 1] = this.drawAccepted(draws, wheel)
    }
  }

  /** Roulette accepts in proportion to the weight, which needs no running total. */
  private drawAccepted(draws: Draws, wheel?: Float32Array): number {
    const {merits} = this
    let chosen = draws.below(merits.length)
    if (this.bestMerit === INVALID_MERIT) return chosen
    for (let tries = 0; tries < MOST_SELECTION_TRIES; tries++, chosen = draws.below(merits.length)) {
      if (merits[chosen] === INVALID_MERIT) continue
      if (
        wheel
          ? Math.fround(draws.fraction() * wheel[this.bestIndex]) <= wheel[chosen]
          : this.makes(this.parentCutoff, chosen)
      ) {
        return chosen
      }
    }
    return this.bestIndex
  }

  /** The weights, times the power of two that brings the largest merit near 1, so that f32 holds every step. */
  private wheel(): Float32Array {
    const {merits, bestMerit, worstMerit} = this
    const excess = (headOf(Math.max(Math.abs(bestMerit), Math.abs(worstMerit))) & 0x7f800000) - 0x3f800000
    const scaled = (merit: number): number => {
      const head = headOf(merit)
      return meritOfKey(Math.sign(head) * Math.max(0, Math.abs(head) - excess))
    }
    const worst = scaled(worstMerit)
    const floor = Math.fround(scaled(bestMerit) - worst) * ROULETTE_FLOOR
    return new Float32Array(merits.length).map((_, index) => Math.fround(scaled(merits[index]) - worst) + floor)
  }

  private makes(cutoff: Cutoff, index: number): boolean {
    const merit = this.merits[index]
    return merit > cutoff.merit || (merit === cutoff.merit && index <= cutoff.index)
  }

  private cutoff(count: number, sorted: Float64Array): Cutoff {
    if (count === 0) return {merit: Infinity, index: 0}
    if (count === 1) return {merit: this.bestMerit, index: this.bestIndex}
    const merit = sorted[sorted.length - count]
    let index = -1
    for (let at = sorted.length - count; at < sorted.length && sorted[at] === merit; at++) {
      index = this.merits.indexOf(merit, index + 1)
    }
    return {merit, index}
  }
}
