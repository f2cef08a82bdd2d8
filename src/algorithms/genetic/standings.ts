// One generation's ranking, and the choice of parents from it. Shaders: shaders/genetic/{summarize,rank,selection}.wgsl.
import type {Draws} from './draws.ts'
import {type Breeding, parentCount} from './kernel.ts'
import {MOST_SELECTION_TRIES, ROULETTE_FLOOR} from './operators.ts'
import {headOf, INVALID_MERIT, meritOfKey} from './ranking.ts'

/** The last individual to make a cut. */
interface Cutoff {
  merit: number
  index: number
}

type Rules = Pick<Breeding, 'selection' | 'tournamentSize' | 'truncationShare' | 'elite'>

export class Standings {
  readonly bestMerit: number = INVALID_MERIT
  readonly bestIndex: number = 0
  readonly invalidCount: number = 0
  readonly meanMerit: number
  private readonly worstMerit: number = Infinity
  private readonly eliteCutoff: Cutoff
  private readonly parentCutoff: Cutoff
  /** For each of the two parents: a tournament's entrants, or the one that was accepted. */
  private readonly entrants: Int32Array
  private readonly merits: Float64Array
  private readonly rules: Rules

  constructor(merits: Float64Array, rules: Rules) {
    this.merits = merits
    this.rules = rules
    this.entrants = new Int32Array(rules.selection === 'tournament' ? 2 * rules.tournamentSize : 2)
    let sum = 0
    for (let index = 0; index < merits.length; index++) {
      const merit = merits[index]
      if (merit === INVALID_MERIT) {
        this.invalidCount++
        continue
      }
      sum += merit
      this.worstMerit = Math.min(this.worstMerit, merit)
      if (merit > this.bestMerit) {
        this.bestMerit = merit
        this.bestIndex = index
      }
    }
    this.meanMerit = sum / Math.max(1, merits.length - this.invalidCount)
    const parents = rules.selection === 'truncation' ? parentCount(rules, merits.length) : 0
    const sorted = Math.max(rules.elite, parents) > 1 ? merits.toSorted() : merits
    this.eliteCutoff = this.cutoff(rules.elite, sorted)
    this.parentCutoff = this.cutoff(parents, sorted)
  }

  isElite(index: number): boolean {
    return this.makes(this.eliteCutoff, index)
  }

  /** Makes the draws for the parents of a run of children. */
  drawRun(draws: Draws): void {
    const {entrants, merits} = this
    const isTournament = this.rules.selection === 'tournament'
    for (let at = 0; at < entrants.length; at++)
      entrants[at] = isTournament ? draws.below(merits.length) : this.drawAccepted(draws)
  }

  /** The index of a child's parent 0 or 1. */
  parent(which: number, placeInRun: number): number {
    const {entrants, merits} = this
    const count = entrants.length >> 1
    let chosen = 0
    for (let bout = 0; bout < count; bout++) {
      let rival = entrants[which * count + bout] + placeInRun
      if (rival >= merits.length) rival -= merits.length
      // A branch on the merits would be mispredicted half the time.
      chosen = bout === 0 ? rival : chosen ^ ((chosen ^ rival) & -Number(merits[rival] > merits[chosen]))
    }
    return chosen
  }

  private drawAccepted(draws: Draws): number {
    const {merits, rules} = this
    let chosen = draws.below(merits.length)
    if (this.bestMerit === INVALID_MERIT) return chosen
    for (let tries = 0; tries < MOST_SELECTION_TRIES; tries++, chosen = draws.below(merits.length)) {
      if (merits[chosen] === INVALID_MERIT) continue
      if (rules.selection === 'roulette' ? this.spin(merits[chosen], draws) : this.makes(this.parentCutoff, chosen)) {
        return chosen
      }
    }
    return this.bestIndex
  }

  /** Accepts in proportion to the weight, which needs no running total. */
  private spin(merit: number, draws: Draws): boolean {
    const {fround} = Math
    const worst = this.scaledMerit(this.worstMerit)
    const range = fround(this.scaledMerit(this.bestMerit) - worst)
    const weight = fround(fround(this.scaledMerit(merit) - worst) + range * ROULETTE_FLOOR)
    return fround(draws.fraction() * fround(range + range * ROULETTE_FLOOR)) <= weight
  }

  /** The merit times the power of two that brings the island's largest near 1, so that f32 holds every step of a spin. */
  private scaledMerit(merit: number): number {
    const head = headOf(merit)
    const excess = (headOf(Math.max(Math.abs(this.bestMerit), Math.abs(this.worstMerit))) & 0x7f800000) - 0x3f800000
    return meritOfKey(Math.sign(head) * Math.max(0, Math.abs(head) - excess))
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
