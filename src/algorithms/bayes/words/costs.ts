// A column's words as costs. A known word costs a class log((its words + alpha × the vocabulary) / (count + alpha)). Most
// counts are 0, so every word is charged as if its count were, and the few classes that hold it get a rebate.
import {sumOf} from '../../../core/numbers.ts'
import type {PackedTexts} from '../../../core/table.ts'
import type {WordsFeature} from '../model.ts'
import {Tokenizer, type WordVisitor} from './tokens.ts'
import {findWord, hashOf, type WordIndex, WordTable} from './word-table.ts'

export interface WordCosts {
  slot: number
  ngrams: number
  index: WordIndex
  /** By class. */
  charges: Float64Array
  /** Word w has the rebates from `starts[w]` up to `starts[w + 1]`. */
  starts: Uint32Array
  rebatedClasses: Uint32Array
  rebates: Float64Array
}

/** No word holds one. */
const NEWLINE = 0x0a

export function wordCostsOf({ngrams, words, places, counts}: WordsFeature, slot: number, alpha: number): WordCosts {
  const table = new WordTable(words.length)
  const text = Buffer.from(`${words.join('\n')}\n`)
  for (let start = 0, end = 0; table.count < words.length && end < text.length; end++) {
    if (text[end] !== NEWLINE) continue
    table.add(text, start, end, 0, hashOf(text, start, end, 0))
    start = end + 1
  }
  const starts = new Uint32Array(words.length + 1)
  for (const own of places) for (const place of own) starts[place + 1]++
  for (let place = 0; place < words.length; place++) starts[place + 1] += starts[place]
  const next = starts.slice()
  const [rebatedClasses, rebates] = [new Uint32Array(starts[words.length]), new Float64Array(starts[words.length])]
  for (const [label, own] of places.entries()) {
    for (let at = 0; at < own.length; at++) {
      const place = own[at]
      rebatedClasses[next[place]] = label
      rebates[next[place]++] = Math.log1p(counts[label][at] / alpha)
    }
  }
  const charges = Float64Array.from(counts, (own) => Math.log(sumOf(own) / alpha + Math.max(1, words.length)))
  return {slot, ngrams, index: {...table.entries(), slots: table.slots}, charges, starts, rebatedClasses, rebates}
}

/** The way to add the costs of one passage to the totals that start at `first`. */
export function wordCoster(
  costs: WordCosts,
  passages: PackedTexts,
  totals: Float64Array,
): (passage: number, first: number) => void {
  const {index, charges, starts, rebatedClasses, rebates} = costs
  const tokenizer = new Tokenizer(costs.ngrams)
  let [base, knownCount] = [0, 0]
  const visit: WordVisitor = (text, start, end) => {
    const word = findWord(index, text, start, end)
    if (word < 0) return
    knownCount++
    for (let at = starts[word]; at < starts[word + 1]; at++) totals[base + rebatedClasses[at]] -= rebates[at]
  }
  return (passage, first) => {
    base = first
    knownCount = 0
    tokenizer.forEachWord(passages, passage, visit)
    for (let place = 0; place < charges.length; place++) totals[first + place] += knownCount * charges[place]
  }
}
