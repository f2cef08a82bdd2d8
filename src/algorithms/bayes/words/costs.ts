// A column's words as costs. A known word costs a class log((its words + alpha × the vocabulary) / (count + alpha)). Most
// counts are 0, so every word is charged as if its count were, and the few classes that hold it get a rebate.
//
// Words are looked up in JavaScript, because all threads can share one index there. WebAssembly would need a copy for each.
import {sumOf} from '../../../core/numbers.ts'
import type {PackedTexts} from '../../../core/table.ts'
import type {WordsFeature} from '../model.ts'
import {BATCH_BYTES, LEAST_RECORD_BYTES, type TakeRecords, WordMemory} from './memory.ts'
import {Tokenizer} from './tokens.ts'
import {NEWLINE, type WordIndex, WordTable} from './word-table.ts'

export interface WordCosts {
  slot: number
  ngrams: number
  /** A record's count is its word's place in `rebates`. */
  index: WordIndex
  /** By class. */
  charges: Float64Array
  /** For each word: the place where its part ends, and then pairs of a class and its rebate. */
  rebates: Float64Array
}

/** Twice as fast as `textsOf`, which measures each word by itself. */
function packed(words: string[], order: Uint32Array): PackedTexts {
  const bytes = Buffer.from(`${Array.from(order, (word) => words[word]).join('\n')}\n`)
  const ends = new Uint32Array(words.length)
  let end = 0
  for (let at = 0, word = 0; word < words.length; at++) {
    if (bytes[at] === NEWLINE) ends[word++] = end
    else bytes[end++] = bytes[at]
  }
  return {bytes: bytes.subarray(0, end), ends}
}

/** The places of the words, roughly from the commonest down. Most lookups then fall on few pages. */
function commonFirst({words, places, counts}: WordsFeature): Uint32Array {
  const totals = new Float64Array(words.length)
  for (const [label, own] of places.entries())
    for (let at = 0; at < own.length; at++) totals[own[at]] += counts[label][at]
  const rarityOf = (word: number): number => Math.clz32(Math.min(totals[word], 2 ** 31))
  const [next, order] = [new Uint32Array(34), new Uint32Array(words.length)]
  for (let word = 0; word < words.length; word++) next[rarityOf(word) + 1]++
  for (let rarity = 1; rarity < next.length; rarity++) next[rarity] += next[rarity - 1]
  for (let word = 0; word < words.length; word++) order[next[rarityOf(word)]++] = word
  return order
}

export function wordCostsOf(feature: WordsFeature, slot: number, alpha: number): WordCosts {
  const {ngrams, words, places, counts} = feature
  const order = commonFirst(feature)
  const ends = new Uint32Array(words.length)
  for (const own of places) for (let at = 0; at < own.length; at++) ends[own[at]] += 2
  const rebates = new Float64Array(words.length + 2 * sumOf(places.map(({length}) => length)))
  const starts = new Float64Array(words.length)
  for (let rank = 0, start = 0; rank < order.length; rank++) {
    starts[rank] = start
    start = rebates[start] = start + 1 + ends[order[rank]]
    ends[order[rank]] = start
  }
  for (const [label, own] of places.entries()) {
    for (let at = 0; at < own.length; at++) {
      const pair = (ends[own[at]] -= 2)
      rebates[pair] = label
      rebates[pair + 1] = Math.log1p(counts[label][at] / alpha)
    }
  }
  const entries = {...packed(words, order), groups: new Uint32Array(words.length), counts: starts}
  const charges = Float64Array.from(counts, (own) => Math.log(sumOf(own) / alpha + Math.max(1, words.length)))
  return {slot, ngrams, index: WordTable.indexOf(new WordMemory(), entries), charges, rebates}
}

/** In i32s, as in assembly/words/records.ts. A record's last byte is 0. */
const COUNT = 2
const TEXT = 4

function endOf(records: Int32Array, record: number): number {
  let end = record + TEXT + 4
  while (records[end - 1] >>> 24 !== 0) end += 4
  return end
}

/** The index's record of the word of `batch` from `record` up to `end`, or −1. */
function find({slots, records, firstAddress}: WordIndex, batch: Int32Array, record: number, end: number): number {
  const hash = batch[record]
  const mask = slots.length - 1
  for (let at = hash & mask; slots[at] !== 0; at = (at + 1) & mask) {
    if ((slots[at] & 15) !== hash >>> 28) continue
    const known = ((slots[at] & ~15) - firstAddress) >>> 2
    let difference = 0
    for (let own = record + TEXT, other = known + TEXT; own < end && difference === 0; own += 4, other += 4) {
      difference =
        (batch[own] ^ records[other]) |
        (batch[own + 1] ^ records[other + 1]) |
        (batch[own + 2] ^ records[other + 2]) |
        (batch[own + 3] ^ records[other + 3])
    }
    if (difference === 0) return known
  }
  return -1
}

/** A thread's, and not in the memory of the totals, whose views would end when it grows. */
let shared: Tokenizer | undefined

/** The way to add the costs of one passage to the totals that start at `first`. */
export function wordCoster(
  {index, ngrams, charges, rebates}: WordCosts,
  passages: PackedTexts,
  totals: Float64Array,
): (passage: number, first: number) => void {
  const tokenizer = (shared ??= new Tokenizer(new WordMemory()))
  const {slots, records, firstAddress} = index
  const starts = new Float64Array(records.buffer, records.byteOffset, records.length / 2)
  const [found, ahead] = [0, 1].map(() => new Int32Array(BATCH_BYTES / LEAST_RECORD_BYTES))
  let batch: Int32Array = new Int32Array()
  let [base, knownCount] = [0, 0]

  // Each read that may miss the cache has a loop of its own, so that the misses of many words overlap.
  const take: TakeRecords = (start, end) => {
    const [first, last] = [start >>> 2, end >>> 2]
    if (batch.length < last) batch = tokenizer.memory.heap.view(Int32Array, 0, last)
    let count = 0
    for (let record = first; record < last; record = endOf(batch, record))
      found[count++] = slots[batch[record] & (slots.length - 1)]
    for (let word = 0; word < count; word++)
      if (found[word] !== 0) ahead[word] = records[((found[word] & ~15) - firstAddress) >>> 2]
    count = 0
    for (let record = first, next = 0; record < last; record = next) {
      const known = find(index, batch, record, (next = endOf(batch, record)))
      if (known >= 0) found[count++] = starts[(known + COUNT) >> 1]
    }
    for (let word = 0; word < count; word++) ahead[word] = rebates[found[word]]
    for (let word = 0; word < count; word++)
      for (let at = found[word] + 1; at < ahead[word]; at += 2) totals[base + (rebates[at] | 0)] -= rebates[at + 1]
    knownCount += count
  }
  return (passage, first) => {
    base = first
    knownCount = 0
    tokenizer.add(passages, passage, ngrams, take)
    tokenizer.flush(take)
    for (let place = 0; place < charges.length; place++) totals[first + place] += knownCount * charges[place]
  }
}
