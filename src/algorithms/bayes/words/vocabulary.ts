// From one column's counts to its words and their counts in each class: of all the rows, or of all but one fold.
import {sumOf} from '../../../core/numbers.ts'
import {createTotals, totalAsNumber} from '../../../primitives/fixed-point.ts'
import type {WordsFeature} from '../model.ts'
import {addTotalAt, type WordCounts} from './tally.ts'
import {startOf, WordTable} from './word-table.ts'

/** The places from 0 to `keys.length` − 1, or those in `order`, stably sorted by their keys. Negative keys are left out. */
function sortedByKey(keys: Int32Array | Uint32Array, keyCount: number, order?: Uint32Array): Uint32Array {
  const next = new Uint32Array(keyCount + 1)
  for (const key of keys) if (key >= 0) next[key + 1]++
  for (let key = 0; key < keyCount; key++) next[key + 1] += next[key]
  const sorted = new Uint32Array(next[keyCount])
  for (let at = 0; at < keys.length; at++) {
    const place = order ? order[at] : at
    if (keys[place] >= 0) sorted[next[keys[place]]++] = place
  }
  return sorted
}

export interface VocabularySettings {
  name: string
  ngrams: number
  /** A word that occurs less often is left out. */
  minCount: number
  labelCount: number
  partCount: number
  /** Of a weight in fixed point. */
  weightUnit: number
}

export interface VocabularySize {
  wordCount: number
  byteCount: number
}

export class Vocabulary {
  private readonly entries: WordCounts
  private readonly settings: VocabularySettings
  /** Sorted. A fold's model has some of them. */
  private readonly words: string[]
  /** By entry, its word's place, or −1. */
  private readonly places: Int32Array
  /** The entries that have a place, by word and then by group. */
  private readonly order: Uint32Array

  /** `check` may refuse the words, before they become strings. */
  constructor(entries: WordCounts, settings: VocabularySettings, check: (size: VocabularySize) => void) {
    const {bytes, ends, groups, counts} = entries
    const table = new WordTable()
    const ids = Int32Array.from(ends).map((end, entry) => table.add(bytes, startOf(entries, entry), end))
    const totals = new Float64Array(table.count)
    for (let entry = 0; entry < ids.length; entry++) totals[ids[entry]] += counts[entry]
    const kept = new Uint32Array(table.count).map((_, id) => id).filter((id) => totals[id] >= settings.minCount)
    check({wordCount: kept.length, byteCount: kept.reduce((sum, id) => sum + table.ends[id] - startOf(table, id), 0)})

    const text = Buffer.from(table.bytes.buffer)
    const words = Array.from(kept, (id) => text.toString('utf8', startOf(table, id), table.ends[id]))
    const ranking = [...words.keys()].sort((left, right) => (words[left] < words[right] ? -1 : 1))
    const placeOfId = new Int32Array(table.count).fill(-1)
    for (const [place, at] of ranking.entries()) placeOfId[kept[at]] = place
    table.release()
    this.entries = entries
    this.settings = settings
    this.words = ranking.map((at) => words[at])
    this.places = ids.map((id) => placeOfId[id])
    this.order = sortedByKey(this.places, words.length, sortedByKey(groups, settings.labelCount * settings.partCount))
  }

  /** For the labels at these places. Without a fold's rows, the words that only they make common enough are gone too. */
  feature(classes: number[], lessFold = -1): WordsFeature {
    const {name, ngrams, minCount, labelCount, partCount, weightUnit} = this.settings
    const {groups, counts, weights} = this.entries
    const {order, places} = this
    const byLabel = Array.from({length: labelCount}, () => ({places: [] as number[], counts: [] as number[]}))
    const words: string[] = []
    const countOf = (entry: number): number => (groups[entry] % partCount === lessFold ? 0 : counts[entry])
    const labelAt = (at: number): number => Math.floor(groups[order[at]] / partCount)
    const weight = createTotals(1)
    for (let first = 0, end = 0; first < order.length; first = end) {
      const place = places[order[first]]
      let total = 0
      for (; end < order.length && places[order[end]] === place; end++) total += countOf(order[end])
      if (total < minCount) continue
      for (let at = first; at < end; ) {
        const label = labelAt(at)
        let count = 0
        for (weight.fill(0); at < end && labelAt(at) === label; at++) {
          count += countOf(order[at])
          if (weights && countOf(order[at]) > 0) addTotalAt(weight, 0, weights, order[at])
        }
        if (count === 0) continue
        byLabel[label].places.push(words.length)
        byLabel[label].counts.push(weights ? totalAsNumber(weight, 0) * weightUnit : count)
      }
      words.push(this.words[place])
    }
    const own = classes.map((label) => byLabel[label])
    return {
      name,
      kind: 'words',
      ngrams,
      words,
      places: own.map((each) => each.places),
      counts: own.map((each) => each.counts),
    }
  }
}

const TELLING_WORD_COUNT = 12

/** By class, its words that are the most times likelier there than in the other classes, with one added to each count. */
export function tellingWords({words, places, counts}: WordsFeature): {word: string; ratio: number}[][] {
  const totals = new Float64Array(words.length)
  for (const [label, own] of places.entries())
    for (const [at, place] of own.entries()) totals[place] += counts[label][at]
  const sums = counts.map(sumOf)
  const sum = sumOf(sums)
  return places.map((own, label) => {
    const scale = (sum - sums[label] + words.length) / (sums[label] + words.length)
    const best: {word: string; ratio: number}[] = []
    for (const [at, place] of own.entries()) {
      const ratio = (scale * (counts[label][at] + 1)) / (totals[place] - counts[label][at] + 1)
      if (ratio <= (best[TELLING_WORD_COUNT - 1]?.ratio ?? 1)) continue
      best.splice(best.findLastIndex((other) => other.ratio >= ratio) + 1, 0, {word: words[place], ratio})
      best.length = Math.min(best.length, TELLING_WORD_COUNT)
    }
    return best
  })
}
