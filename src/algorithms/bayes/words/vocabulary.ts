// From one column's counts to its words and their counts in each class: of all the rows, or of all but one fold.
import {sumOf} from '../../../core/numbers.ts'
import {addToTotal, createTotals, TOTAL_WORDS, type Totals, totalAsNumber} from '../../../primitives/fixed-point.ts'
import type {WordsFeature} from '../model.ts'
import {NEWLINE, startOf, type VocabularySize, type WordCounts} from './word-table.ts'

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

function addTotalAt(totals: Totals, index: number, others: Totals, other: number): void {
  for (let word = 0; word < TOTAL_WORDS; word++)
    addToTotal(totals, index, others[other * TOTAL_WORDS + word], 32 * word)
}

function isSameWord({bytes, ends}: WordCounts, entry: number, start: number, end: number): boolean {
  let at = ends[entry - 1]
  if (ends[entry] - at !== end - start) return false
  while (start < end && bytes[start] === bytes[at++]) start++
  return start === end
}

/** Decoding them all at once is several times faster. */
function wordsAt(entries: WordCounts, places: Uint32Array, byteCount: number): string[] {
  const {bytes, ends} = entries
  const lines = Buffer.allocUnsafe(byteCount + places.length)
  for (let word = 0, to = 0; word < places.length; word++) {
    for (let at = startOf(entries, places[word]); at < ends[places[word]]; ) lines[to++] = bytes[at++]
    lines[to++] = NEWLINE
  }
  return lines.toString().split('\n', places.length)
}

export class Vocabulary {
  private readonly settings: VocabularySettings
  private readonly entries: WordCounts
  private readonly firstGroup: number
  /** Those that occur often enough, sorted. A fold's model has some of them. */
  private readonly words: string[]
  /** By word, the range of its entries. */
  private readonly firsts: Uint32Array
  private readonly ends: Uint32Array

  /** `entries` are those of all columns, sorted. `check` may refuse the words, before they become strings. */
  constructor(entries: WordCounts, settings: VocabularySettings, check: (size: VocabularySize) => void) {
    const {groups, counts} = entries
    const {column, labelCount, partCount, minCount} = settings
    const [firstGroup, endGroup] = [column, column + 1].map((place) => place * labelCount * partCount)
    const isOwn = (entry: number): boolean => groups[entry] >= firstGroup && groups[entry] < endGroup
    // Pages that stay empty take no room.
    const [firsts, ends] = [new Uint32Array(counts.length), new Uint32Array(counts.length)]
    let [wordCount, byteCount] = [0, 0]
    for (let first = 0, end = 1; first < counts.length; first = end++) {
      if (!isOwn(first)) continue
      const start = startOf(entries, first)
      let total = counts[first]
      while (end < counts.length && isOwn(end) && isSameWord(entries, end, start, entries.ends[first]))
        total += counts[end++]
      if (total < minCount) continue
      firsts[wordCount] = first
      ends[wordCount++] = end
      byteCount += entries.ends[first] - start
    }
    check({wordCount, byteCount})
    this.settings = settings
    this.entries = entries
    this.firstGroup = firstGroup
    this.firsts = firsts.subarray(0, wordCount)
    this.ends = ends.subarray(0, wordCount)
    this.words = wordsAt(entries, this.firsts, byteCount)
  }

  /** For the labels at these places. Without a fold's rows, the words that only they make common enough are gone too. */
  feature(classes: number[], lessFold = -1): WordsFeature {
    const {name, ngrams, minCount, labelCount, partCount, weightUnit} = this.settings
    const {groups, counts, weights} = this.entries
    const {firstGroup} = this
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
        const label = Math.floor((groups[at] - firstGroup) / partCount)
        if (count === 0 || (at + 1 < end && groups[at + 1] - firstGroup < (label + 1) * partCount)) continue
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
