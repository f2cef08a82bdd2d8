// How well probabilities rank positive rows above negative ones, in bounded memory.
//
// Rows are counted by their exact probability, so ties count as they do in scikit-learn. When there are too many
// distinct ones, they are cut to fewer bits. The bits that are left depend on the rows alone and not on their order.

/** Points (x, y), few enough to draw. */
export interface Curves {
  /** The rates of false and of true positives. */
  roc: [number, number][]
  /** Recall and precision. */
  precisionRecall: [number, number][]
}

export interface RankingScores {
  /** Null unless both classes have rows. */
  auc: number | null
  averagePrecision: number | null
  /** The most by which merged probabilities can have moved each. 0 while none is merged. */
  aucError: number
  averagePrecisionError: number
}

export const MOST_PROBABILITIES = 2 ** 20
/** Of the mantissa. Without any, about 1,100 exponents are left. */
const KEPT_BITS = [52, 20, 17, 15, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]
/** A curve's next point lies at least this far from the last. */
const CURVE_STEP = 1 / 500

/** The f64s of an entry. Its `exact` is the one key that fell into it, or NaN once there are several. */
const Entry = {key: 0, exact: 1, negatives: 2, positives: 3, size: 4}

const float = new Float64Array(1)
const words = new Uint32Array(float.buffer)

/** The distance from 0, or negated from 1, so that cutting bits keeps the order near both ends. */
const keyOf = (probability: number): number =>
  probability < 0.5 ? probability + 0 : -Math.max(1 - probability, 2 ** -60)

export class Ranking {
  private readonly mostEntries: number
  /** A hash table, at most half full. An empty entry has no rows. */
  private entries = new Float64Array(256 * Entry.size)
  private entryCount = 0
  private coarseness = 0

  constructor(mostEntries = MOST_PROBABILITIES) {
    this.mostEntries = mostEntries
  }

  add(probability: number, isPositive: boolean): void {
    const key = keyOf(probability)
    this.insert(key, key, Number(!isPositive), Number(isPositive))
    while (this.entryCount > this.mostEntries) {
      this.coarseness++
      this.rebuild(this.entries.length)
    }
    if (2 * this.entryCount * Entry.size > this.entries.length) this.rebuild(2 * this.entries.length)
  }

  /** Undefined unless both classes have rows. */
  measure(): {scores: RankingScores; curves: Curves} | undefined {
    const {entries} = this
    const order = this.likeliestFirst()
    const total = (part: number): number => order.reduce((sum, at) => sum + entries[at + part], 0)
    const [allNegatives, allPositives] = [total(Entry.negatives), total(Entry.positives)]
    if (allNegatives === 0 || allPositives === 0) return undefined

    const curves: Curves = {roc: [[0, 0]], precisionRecall: []}
    let [wrong, right, area, areaError, precisions, precisionError] = [0, 0, 0, 0, 0, 0]
    for (const at of order) {
      const [negatives, positives] = [entries[at + Entry.negatives], entries[at + Entry.positives]]
      area += negatives * (right + positives / 2)
      if (Number.isNaN(entries[at + Entry.exact])) {
        areaError += (negatives * positives) / 2
        const [best, worst] = [
          (right + positives) / (right + positives + wrong),
          (right + 1) / (right + 1 + wrong + negatives),
        ]
        if (positives > 0) precisionError += positives * (best - worst)
      }
      wrong += negatives
      right += positives
      const [recall, precision] = [right / allPositives, right / (right + wrong)]
      precisions += positives * precision
      const isLast = right + wrong === allNegatives + allPositives
      extend(curves.roc, wrong / allNegatives, recall, isLast)
      extend(curves.precisionRecall, recall, precision, isLast)
    }
    curves.precisionRecall.unshift([0, curves.precisionRecall[0][1]])
    const pairCount = allNegatives * allPositives
    const scores = {
      auc: area / pairCount,
      averagePrecision: precisions / allPositives,
      aucError: areaError / pairCount,
      averagePrecisionError: precisionError / allPositives,
    }
    return {scores, curves}
  }

  private likeliestFirst(): Uint32Array {
    const {entries} = this
    const keys = new Float64Array(this.entryCount)
    for (let at = 0, count = 0; at < entries.length; at += Entry.size) {
      if (this.isUsed(at)) keys[count++] = entries[at + Entry.key]
    }
    const places = Uint32Array.from(keys.sort().reverse(), (key) => this.find(key))
    const belowHalfCount = keys.reduce((count, key) => count + Number(key >= 0), 0)
    const order = new Uint32Array(places.length)
    order.set(places.subarray(belowHalfCount))
    order.set(places.subarray(0, belowHalfCount), places.length - belowHalfCount)
    return order
  }

  private isUsed(at: number): boolean {
    return this.entries[at + Entry.negatives] + this.entries[at + Entry.positives] > 0
  }

  /** Where the key's entry lies, or would. */
  private find(key: number): number {
    const {entries} = this
    const mask = entries.length - Entry.size
    float[0] = key
    const mixed = Math.imul(words[0] ^ Math.imul(words[1], 0x9e3779b1), 0x85ebca6b)
    let at = (Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35) >>> Math.clz32(mask)) & mask
    while (entries[at + Entry.key] !== key && this.isUsed(at)) at = (at + Entry.size) & mask
    return at
  }

  private insert(fineKey: number, exact: number, negatives: number, positives: number): void {
    const {entries} = this
    float[0] = fineKey
    if (this.coarseness > 0) {
      words[0] = 0
      words[1] &= -1 << (20 - KEPT_BITS[this.coarseness])
    }
    const key = float[0]
    const at = this.find(key)
    if (!this.isUsed(at)) {
      this.entryCount++
      entries[at + Entry.key] = key
      entries[at + Entry.exact] = exact
    } else if (entries[at + Entry.exact] !== exact) entries[at + Entry.exact] = Number.NaN
    entries[at + Entry.negatives] += negatives
    entries[at + Entry.positives] += positives
  }

  private rebuild(length: number): void {
    const old = this.entries
    this.entries = new Float64Array(length)
    this.entryCount = 0
    for (let at = 0; at < old.length; at += Entry.size) {
      const [negatives, positives] = [old[at + Entry.negatives], old[at + Entry.positives]]
      if (negatives + positives > 0) this.insert(old[at + Entry.key], old[at + Entry.exact], negatives, positives)
    }
  }
}

function extend(curve: [number, number][], x: number, y: number, isLast: boolean): void {
  const last = curve.at(-1)
  if (!last || isLast || Math.abs(x - last[0]) + Math.abs(y - last[1]) >= CURVE_STEP) curve.push([x, y])
}
