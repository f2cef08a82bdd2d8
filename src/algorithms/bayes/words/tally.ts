// How often each word occurs in each class. Only the pairs that occur take room, from a block's count to the model.
import type {BlockSpan, Chunk} from '../../../core/backend.ts'
import type {Broadcast} from '../../../core/broadcast.ts'
import {discard} from '../../../core/discard.ts'
import {handOver} from '../../../core/hand-over.ts'
import type {RowMap} from '../../../core/pass.ts'
import {type Folds, foldsOfBlock} from '../../../primitives/classifiers/folds.ts'
import {addToTotal, createTotals, roundToEven, TOTAL_WORDS, type Totals} from '../../../primitives/fixed-point.ts'
import {placesOfCodes, type TextSlot} from '../../../primitives/texts/texts.ts'
import type {BlockCells} from '../exact-costs.ts'
import type {FixedSlot} from '../kernels.ts'
import {Tokenizer, type WordVisitor} from './tokens.ts'
import {hashOf, startOf, withRoom, type WordEntries, WordTable} from './word-table.ts'

export interface WordParameters {
  labels: TextSlot
  slots: number[]
  ngrams: number
  weights?: FixedSlot
  folds?: Folds
}

/** A group is [column][label][part], where a row's part is its fold. */
export interface WordCounts extends WordEntries {
  counts: Float64Array
  /** With weights: the sum of the row's weight over every occurrence. */
  weights?: Totals
}

export interface BlockWords extends WordCounts {
  id: number
  /** By entry, so that the one thread that adds up need not hash. */
  hashes: Int32Array
}

/** Text does not stay on the workers, so this is a map over a stream, and the combiner adds its outputs up. */
export const COUNT_WORDS: RowMap<Broadcast<WordParameters>, BlockWords> = {name: 'bayes.countWords'}

/** The rows that a holdout does not keep aside are its second part. */
export const partCountOf = (folds: Folds | undefined): number => (folds ? Math.max(2, folds.count) : 1)

const MERGE_BATCH = 128
/** Of text, for each distinct word of a block. */
const TYPICAL_BYTES = 24

export class WordTally {
  readonly table: WordTable
  counts: Float64Array
  weights?: Totals
  /** Keeps the loads of `merge` from being optimised away. */
  touched = 0

  constructor(isWeighted: boolean, expectedCount = 1) {
    this.table = new WordTable(expectedCount)
    this.counts = new Float64Array(this.table.ends.length)
    if (isWeighted) this.weights = createTotals(1)
  }

  /** Returns the entry's place. */
  count(text: Uint8Array, start: number, end: number, group: number, hash: number, times: number): number {
    const place = this.table.add(text, start, end, group, hash)
    if (place >= this.counts.length) this.counts = withRoom(this.counts, place + 1)
    this.counts[place] += times
    this.weights &&= withRoom(this.weights, (place + 1) * TOTAL_WORDS)
    return place
  }

  merge(other: BlockWords): void {
    const {bytes, ends, groups, hashes, counts, weights} = other
    const places = new Uint32Array(MERGE_BATCH)
    for (let first = 0; first < ends.length; first += MERGE_BATCH) {
      const end = Math.min(first + MERGE_BATCH, ends.length)
      this.touch(hashes.subarray(first, end), places)
      for (let entry = first; entry < end; entry++) {
        const place = this.count(bytes, startOf(other, entry), ends[entry], groups[entry], hashes[entry], counts[entry])
        if (weights && this.weights) addTotalAt(this.weights, place, weights, entry)
      }
    }
  }

  finish(): WordCounts {
    const {table, counts, weights} = this
    const finished = {
      ...table.entries(),
      counts: counts.slice(0, table.count),
      weights: weights?.slice(0, table.count * TOTAL_WORDS),
    }
    table.release()
    discard(counts.buffer)
    return finished
  }

  /** A large table is far from the cache. In loops with no branch, the misses of a whole batch overlap. */
  private touch(hashes: Int32Array, places: Uint32Array): void {
    const {table, counts} = this
    const {bytes, ends, groups} = table
    let touched = 0
    for (let at = 0; at < hashes.length; at++) places[at] = table.likelyPlace(hashes[at])
    for (let at = 0; at < hashes.length; at++) {
      touched ^= groups[places[at]] ^ counts[places[at]]
      places[at] = ends[places[at]]
    }
    for (let at = 0; at < hashes.length; at++) touched ^= bytes[Math.max(0, places[at] - 1)]
    this.touched = touched
  }
}

export function addTotalAt(totals: Totals, index: number, others: Totals, other: number): void {
  for (let word = 0; word < TOTAL_WORDS; word++)
    addToTotal(totals, index, others[other * TOTAL_WORDS + word], 32 * word)
}

export function countWords(
  chunk: Chunk,
  {value: parameters}: Broadcast<WordParameters>,
  block: BlockSpan,
  {cells, width}: BlockCells,
): BlockWords {
  const {labels, slots, ngrams, weights, folds} = parameters
  const {id, rowCount, passages} = block
  const places = placesOfCodes(chunk, labels)
  const partCount = partCountOf(folds)
  const parts = folds && foldsOfBlock(block, folds)
  const tokenizer = new Tokenizer(ngrams)
  const tally = new WordTally(weights !== undefined, slots.length && (passages?.bytes.length ?? 0) / TYPICAL_BYTES)
  let [group, weight] = [0, 0]
  const visit: WordVisitor = (text, start, end) => {
    const place = tally.count(text, start, end, group, hashOf(text, start, end, group), 1)
    if (tally.weights) addToTotal(tally.weights, place, weight)
  }
  for (let row = 0, at = 0; row < rowCount; row++, at += width) {
    const part = parts ? Math.min(parts[row], partCount - 1) : 0
    if (weights) weight = roundToEven(cells[at + weights.slot] * 2 ** weights.exponent)
    for (let column = 0; column < slots.length; column++) {
      const passage = cells[at + slots[column]]
      group = (column * labels.texts.length + places[cells[at + labels.slot]]) * partCount + part
      if (passages && !Number.isNaN(passage)) tokenizer.forEachWord(passages, passage, visit)
    }
  }
  const counted = {hashes: tally.table.hashes(), ...tally.finish()}
  for (const values of Object.values(counted)) if (values) handOver(values)
  return {id, ...counted}
}
