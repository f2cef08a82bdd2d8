// From one column's counts to its words and their counts in each class: of all the rows, or of all but one fold.
import {sumOf} from '../../../core/numbers.ts'
import {createTotals, totalAsNumber} from '../../../primitives/fixed-point.ts'
import type {WordsFeature} from '../model.ts'
import {compareWords, sortEntries} from './sort.ts'
import {addTotalAt, pickEntries, type WordCounts} from './tally.ts'
import {startOf} from './word-table.ts'

export interface VocabularySettings {
  name: string
  /** Its place among the columns that were counted. */
  column: number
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

/** A copy of one column's entries by word and then by group, so that all that follows reads memory in order. */
function sortedColumn(entries: WordCounts, {column, labelCount, partCount}: VocabularySettings): WordCounts {
  const all = new Uint32Array(entries.ends.length)
  const [firstGroup, endGroup] = [column, column + 1].map((place) => place * labelCount * partCount)
  let length = 0
  for (let entry = 0; entry < all.length; entry++) {
    if (entries.groups[entry] >= firstGroup && entries.groups[entry] < endGroup) all[length++] = entry
  }
  const order = all.subarray(0, length)
  sortEntries(entries, order)
  const sorted = pickEntries(entries, order)
  for (let at = 0; at < length; at++) sorted.groups[at] -= firstGroup
  return sorted
}

export class Vocabulary {
  private readonly settings: VocabularySettings
  private readonly entries: WordCounts
  /** Those that occur often enough, sorted. A fold's model has some of them. */
  private readonly words: string[]
  /** By word, the range of its entries. */
  private readonly firsts: number[] = []
  private readonly ends: number[] = []

  /** `check` may refuse the words, before they become strings. */
  constructor(counted: WordCounts, settings: VocabularySettings, check: (size: VocabularySize) => void) {
    const entries = sortedColumn(counted, settings)
    const {counts} = entries
    let byteCount = 0
    for (let first = 0, end = 0; first < counts.length; first = end) {
      let total = 0
      do total += counts[end++]
      while (end < counts.length && compareWords(entries, first, end) === 0)
      if (total < settings.minCount) continue
      this.firsts.push(first)
      this.ends.push(end)
      byteCount += entries.ends[first] - startOf(entries, first)
    }
    check({wordCount: this.firsts.length, byteCount})
    const text = Buffer.from(entries.bytes.buffer)
    this.settings = settings
    this.entries = entries
    this.words = this.firsts.map((first) => text.toString('utf8', startOf(entries, first), entries.ends[first]))
  }

  /** For the labels at these places. Without a fold's rows, the words that only they make common enough are gone too. */
  feature(classes: number[], lessFold = -1): WordsFeature {
    const {name, ngrams, minCount, labelCount, partCount, weightUnit} = this.settings
    const {groups, counts, weights} = this.entries
    const byLabel = Array.from({length: labelCount}, () => ({places: [] as number[], counts: [] as number[]}))
    const words: string[] = []
    const weight = createTotals(1)
    for (let word = 0; word < this.words.length; word++) {
      const first = this.firsts[word]
      const end = this.ends[word]
      let total = 0
      for (let at = first; at < end; at++) if (groups[at] % partCount !== lessFold) total += counts[at]
      if (total < minCount) continue
      for (let at = first, count = 0; at < end; at++) {
        if (groups[at] % partCount !== lessFold) {
          count += counts[at]
          if (weights) addTotalAt(weight, 0, weights, at)
        }
        const label = Math.floor(groups[at] / partCount)
        if (count === 0 || (at + 1 < end && groups[at + 1] < (label + 1) * partCount)) continue
        byLabel[label].places.push(words.length)
        byLabel[label].counts.push(weights ? totalAsNumber(weight, 0) * weightUnit : count)
        count = 0
        if (weights) weight.fill(0)
      }
      words.push(this.words[word])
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
    for (let at = 0; at < own.length; at++) totals[own[at]] += counts[label][at]
  const sums = counts.map(sumOf)
  const sum = sumOf(sums)
  return places.map((own, label) => {
    const scale = (sum - sums[label] + words.length) / (sums[label] + words.length)
    const best: {word: string; ratio: number}[] = []
    for (let at = 0; at < own.length; at++) {
      const place = own[at]
      const ratio = (scale * (counts[label][at] + 1)) / (totals[place] - counts[label][at] + 1)
      if (ratio <= (best[TELLING_WORD_COUNT - 1]?.ratio ?? 1)) continue
      best.splice(best.findLastIndex((other) => other.ratio >= ratio) + 1, 0, {word: words[place], ratio})
      best.length = Math.min(best.length, TELLING_WORD_COUNT)
    }
    return best
  })
}
