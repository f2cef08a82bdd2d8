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
  /** The entries lie partition after partition. This has the first of each, and then their number. */
  partitionStarts: Uint32Array
}

/** Text does not stay on the workers, so this is a map over a stream, and the combiner adds its outputs up. */
export const COUNT_WORDS: RowMap<Broadcast<WordParameters>, BlockWords> = {name: 'bayes.countWords'}

/** The rows that a holdout does not keep aside are its second part. */
export const partCountOf = (folds: Folds | undefined): number => (folds ? Math.max(2, folds.count) : 1)

/** The first bits of an entry's hash choose its partition, and the last its slot. */
const PARTITION_BITS = 7
export const PARTITION_COUNT = 2 ** PARTITION_BITS
/** Of text, for each distinct word of a block. */
const TYPICAL_BYTES = 24

export class WordTally {
  readonly table: WordTable
  counts: Float64Array
  weights?: Totals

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

  /** Views of its own memory. */
  entries(): WordCounts {
    const {table, counts, weights} = this
    const {count} = table
    return {...table.entries(), counts: counts.subarray(0, count), weights: weights?.subarray(0, count * TOTAL_WORDS)}
  }

  release(): void {
    this.table.release()
    discard(this.counts.buffer)
  }
}

export function addTotalAt(totals: Totals, index: number, others: Totals, other: number): void {
  for (let word = 0; word < TOTAL_WORDS; word++)
    addToTotal(totals, index, others[other * TOTAL_WORDS + word], 32 * word)
}

/** A copy of the entries at these places. */
export function pickEntries(entries: WordCounts, order: Uint32Array): WordCounts {
  const {length} = order
  const [starts, ends, groups] = [0, 1, 2].map(() => new Uint32Array(length))
  const counts = new Float64Array(length)
  const weights = entries.weights && createTotals(length)
  for (let at = 0, end = 0; at < length; at++) {
    const entry = order[at]
    starts[at] = startOf(entries, entry)
    ends[at] = end += entries.ends[entry] - starts[at]
    groups[at] = entries.groups[entry]
    counts[at] = entries.counts[entry]
    if (weights && entries.weights) addTotalAt(weights, at, entries.weights, entry)
  }
  const bytes = new Uint8Array(ends[length - 1] ?? 0)
  for (let at = 0, to = 0; at < length; at++)
    for (let from = starts[at]; to < ends[at]; ) bytes[to++] = entries.bytes[from++]
  discard(starts.buffer)
  return {bytes, ends, groups, counts, weights}
}

function byPartition(tally: WordTally): Omit<BlockWords, 'id'> {
  const unordered = tally.table.hashes()
  const shift = 32 - PARTITION_BITS
  const partitionStarts = new Uint32Array(PARTITION_COUNT + 1)
  for (let entry = 0; entry < unordered.length; entry++) partitionStarts[(unordered[entry] >>> shift) + 1]++
  for (let at = 0; at < PARTITION_COUNT; at++) partitionStarts[at + 1] += partitionStarts[at]
  const next = partitionStarts.slice()
  const [order, hashes] = [new Uint32Array(unordered.length), new Int32Array(unordered.length)]
  for (let entry = 0; entry < unordered.length; entry++) {
    const place = next[unordered[entry] >>> shift]++
    order[place] = entry
    hashes[place] = unordered[entry]
  }
  const entries = pickEntries(tally.entries(), order)
  for (const {buffer} of [order, unordered]) discard(buffer)
  return {...entries, hashes, partitionStarts}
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
  const counted = byPartition(tally)
  tally.release()
  // A streamed block is mapped once, and each thread would otherwise hold many of them until it collects.
  if (passages) discard(passages.bytes.buffer)
  for (const values of Object.values(counted)) if (values) handOver(values)
  return {id, ...counted}
}
