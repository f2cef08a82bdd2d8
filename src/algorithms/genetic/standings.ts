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
  private readonly keys: Int32Array
  private readonly rules: Rules

  constructor(keys: Int32Array, rules: Rules) {
    this.keys = keys
    this.rules = rules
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

  /** The index of one parent. */
  select(draws: Draws): number {
    const {keys, rules} = this
    let chosen = draws.below(keys.length)
    if (rules.selection === 'tournament') {
      for (let round = 1; round < rules.tournamentSize; round++) {
        const rival = draws.below(keys.length)
        // A branch here would be mispredicted half the time.
        chosen ^= (chosen ^ rival) & -Number(keys[rival] > keys[chosen])
      }
      return chosen
    }
    if (this.bestKey === INVALID_KEY) return chosen
    for (let tries = 0; tries < MOST_SELECTION_TRIES; tries++, chosen = draws.below(keys.length)) {
      if (keys[chosen] === INVALID_KEY) continue
      if (rules.selection === 'roulette' ? this.spin(keys[chosen], draws) : this.makes(this.parentCutoff, chosen)) {
        return chosen
      }
    }
    return this.bestIndex
  }

  /** Accepts in proportion to the weight, which needs no running total. Quarters keep the differences within f32. */
  private spin(key: number, draws: Draws): boolean {
    const {fround} = Math
    const worst = meritOfKey(this.worstKey) / 4
    const range = fround(meritOfKey(this.bestKey) / 4 - worst)
    const weight = fround(fround(meritOfKey(key) / 4 - worst) + range * ROULETTE_FLOOR)
    return fround(draws.fraction() * fround(range + range * ROULETTE_FLOOR)) <= weight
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
