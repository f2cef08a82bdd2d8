// One generation's ranking, and the choice of parents from it. Shaders: shaders/genetic/{summarize,rank,selection}.wgsl.
import type {Draws} from './draws.ts'
import {type Breeding, parentCount} from './kernel.ts'
import {MOST_SELECTION_TRIES, ROULETTE_FLOOR} from './operators.ts'
import {INVALID_KEY, meritOfKey, UNREACHABLE_KEY} from './ranking.ts'

/** The last individual to make a cut. */
interface Cutoff {
  key: number
  index: number
}

type Rules = Pick<Breeding, 'selection' | 'tournamentSize' | 'truncationShare' | 'elite'>

export class Standings {
  readonly bestKey: number = INVALID_KEY
  readonly bestIndex: number = 0
  readonly invalidCount: number = 0
  readonly meanMerit: number
  private readonly worstKey: number = UNREACHABLE_KEY
  private readonly eliteCutoff: Cutoff
  private readonly parentCutoff: Cutoff
  /** For each of the two parents: a tournament's entrants, or the one that was accepted. */
  private readonly entrants: Int32Array
  private readonly keys: Int32Array
  private readonly rules: Rules

  constructor(keys: Int32Array, rules: Rules) {
    this.keys = keys
    this.rules = rules
    this.entrants = new Int32Array(rules.selection === 'tournament' ? 2 * rules.tournamentSize : 2)
    let sum = 0
    for (let index = 0; index < keys.length; index++) {
      const key = keys[index]
      if (key === INVALID_KEY) {
        this.invalidCount++
        continue
      }
      sum += meritOfKey(key)
      this.worstKey = Math.min(this.worstKey, key)
      if (key > this.bestKey) {
        this.bestKey = key
        this.bestIndex = index
      }
    }
    this.meanMerit = sum / Math.max(1, keys.length - this.invalidCount)
    const parents = rules.selection === 'truncation' ? parentCount(rules, keys.length) : 0
    const sorted = Math.max(rules.elite, parents) > 1 ? keys.toSorted() : keys
    this.eliteCutoff = this.cutoff(rules.elite, sorted)
    this.parentCutoff = this.cutoff(parents, sorted)
  }

  isElite(index: number): boolean {
    return this.makes(this.eliteCutoff, index)
  }

  /** Makes the draws for the parents of a run of children. */
  drawRun(draws: Draws): void {
    const {entrants, keys} = this
    const isTournament = this.rules.selection === 'tournament'
    for (let at = 0; at < entrants.length; at++)
      entrants[at] = isTournament ? draws.below(keys.length) : this.drawAccepted(draws)
  }

  /** The index of a child's parent 0 or 1. */
  parent(which: number, placeInRun: number): number {
    const {entrants, keys} = this
    const count = entrants.length >> 1
    let chosen = 0
    for (let bout = 0; bout < count; bout++) {
      let rival = entrants[which * count + bout] + placeInRun
      if (rival >= keys.length) rival -= keys.length
      // A branch on the keys would be mispredicted half the time.
      chosen = bout === 0 ? rival : chosen ^ ((chosen ^ rival) & -Number(keys[rival] > keys[chosen]))
    }
    return chosen
  }

  private drawAccepted(draws: Draws): number {
    const {keys, rules} = this
    let chosen = draws.below(keys.length)
    if (this.bestKey === INVALID_KEY) return chosen
    for (let tries = 0; tries < MOST_SELECTION_TRIES; tries++, chosen = draws.below(keys.length)) {
      if (keys[chosen] === INVALID_KEY) continue
      if (rules.selection === 'roulette' ? this.spin(keys[chosen], draws) : this.makes(this.parentCutoff, chosen)) {
        return chosen
      }
    }
    return this.bestIndex
  }

  /** Accepts in proportion to the weight, which needs no running total. */
  private spin(key: number, draws: Draws): boolean {
    const {fround} = Math
    const worst = this.scaledMerit(this.worstKey)
    const range = fround(this.scaledMerit(this.bestKey) - worst)
    const weight = fround(fround(this.scaledMerit(key) - worst) + range * ROULETTE_FLOOR)
    return fround(draws.fraction() * fround(range + range * ROULETTE_FLOOR)) <= weight
  }

  /** The merit times the power of two that brings the island's largest near 1, so that f32 holds every step of a spin. */
  private scaledMerit(key: number): number {
    const excess = (Math.max(Math.abs(this.bestKey), Math.abs(this.worstKey)) & 0x7f800000) - 0x3f800000
    return meritOfKey(Math.sign(key) * Math.max(0, Math.abs(key) - excess))
  }

  private makes(cutoff: Cutoff, index: number): boolean {
    const key = this.keys[index]
    return key > cutoff.key || (key === cutoff.key && index <= cutoff.index)
  }

  private cutoff(count: number, sorted: Int32Array): Cutoff {
    if (count === 0) return {key: UNREACHABLE_KEY, index: 0}
    if (count === 1) return {key: this.bestKey, index: this.bestIndex}
    const key = sorted[sorted.length - count]
    let index = -1
    for (let at = sorted.length - count; at < sorted.length && sorted[at] === key; at++) {
      index = this.keys.indexOf(key, index + 1)
    }
    return {key, index}
  }
}
