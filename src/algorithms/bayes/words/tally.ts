// How often each word occurs in each class. Only the pairs that occur take room, from a block's count to the model.
import type {BlockSpan, Chunk} from '../../../core/backend.ts'
import type {Broadcast} from '../../../core/broadcast.ts'
import {discard} from '../../../core/discard.ts'
import type {RowMap} from '../../../core/pass.ts'
import {type Folds, foldsOfBlock} from '../../../primitives/classifiers/folds.ts'
import {addToTotal, createTotals, roundToEven, TOTAL_WORDS, type Totals} from '../../../primitives/fixed-point.ts'
import {placesOfCodes, type TextSlot} from '../../../primitives/texts/texts.ts'
import type {BlockCells} from '../exact-costs.ts'
import type {FixedSlot} from '../kernels.ts'
import {Tokenizer, type WordVisitor} from './tokens.ts'
import {startOf, withRoom, type WordEntries, WordTable} from './word-table.ts'

export interface WordParameters {
  labels: TextSlot
  slots: number[]
  ngrams: number
  weights?: FixedSlot
  folds?: Folds
}

/** One column's counts. A group is a label's place × `partCountOf(folds)` + the row's fold. */
export interface WordCounts extends WordEntries {
  counts: Float64Array
  /** With weights: the sum of the row's weight over every occurrence. */
  weights?: Totals
}

export interface BlockWords {
  id: number
  columns: WordCounts[]
}

/** Text does not stay on the workers, so this is a map over a stream, and the combiner adds its outputs up. */
export const COUNT_WORDS: RowMap<Broadcast<WordParameters>, BlockWords> = {name: 'bayes.countWords'}

/** The rows that a holdout does not keep aside are its second part. */
export const partCountOf = (folds: Folds | undefined): number => (folds ? Math.max(2, folds.count) : 1)

export class WordTally {
  readonly table = new WordTable()
  counts = new Float64Array(2 ** 11)
  weights?: Totals

  constructor(isWeighted: boolean) {
    if (isWeighted) this.weights = createTotals(1)
  }

  /** Returns the entry's place. */
  count(text: Uint8Array, start: number, end: number, group: number, times: number): number {
    const place = this.table.add(text, start, end, group)
    if (place >= this.counts.length) this.counts = withRoom(this.counts, place + 1)
    this.counts[place] += times
    this.weights &&= withRoom(this.weights, (place + 1) * TOTAL_WORDS)
    return place
  }

  merge(other: WordCounts): void {
    const {bytes, ends, groups, counts, weights} = other
    for (let entry = 0; entry < ends.length; entry++) {
      const place = this.count(bytes, startOf(other, entry), ends[entry], groups[entry], counts[entry])
      if (weights && this.weights) addTotalAt(this.weights, place, weights, entry)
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
  const columns = slots.map((slot) => {
    const tally = new WordTally(weights !== undefined)
    let [group, weight] = [0, 0]
    const visit: WordVisitor = (text, start, end) => {
      const place = tally.count(text, start, end, group, 1)
      if (tally.weights) addToTotal(tally.weights, place, weight)
    }
    for (let row = 0, at = 0; row < rowCount; row++, at += width) {
      if (!passages || Number.isNaN(cells[at + slot])) continue
      group = places[cells[at + labels.slot]] * partCount + (parts ? Math.min(parts[row], partCount - 1) : 0)
      if (weights) weight = roundToEven(cells[at + weights.slot] * 2 ** weights.exponent)
      tokenizer.forEachWord(passages, cells[at + slot], visit)
    }
    return tally.finish()
  })
  return {id, columns}
}
