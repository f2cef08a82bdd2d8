// How often each word occurs in each class. Only the pairs that occur take room, from a block's count to the model.
import {Heap} from '../../../backends/cpu/heap.ts'
import type {BlockSpan, Chunk} from '../../../core/backend.ts'
import type {Broadcast} from '../../../core/broadcast.ts'
import {discard} from '../../../core/discard.ts'
import {handOver} from '../../../core/hand-over.ts'
import type {RowMap} from '../../../core/pass.ts'
import {type Folds, foldsOfBlock} from '../../../primitives/classifiers/folds.ts'
import {roundToEven} from '../../../primitives/fixed-point.ts'
import {placesOfCodes, type TextSlot} from '../../../primitives/texts/texts.ts'
import type {BlockCells} from '../exact-costs.ts'
import type {FixedSlot} from '../kernels.ts'
import {WordMemory} from './memory.ts'
import {Tokenizer} from './tokens.ts'
import {type WordCounts, WordTable} from './word-table.ts'

export interface WordParameters {
  labels: TextSlot
  slots: number[]
  ngrams: number
  weights?: FixedSlot
  folds?: Folds
}

/** A group is [column][label][part], where a row's part is its fold. */
export interface BlockWords extends WordCounts {
  id: number
}

/** Text does not stay on the workers, so this is a map over a stream, and the combiner adds its outputs up. */
export const COUNT_WORDS: RowMap<Broadcast<WordParameters>, BlockWords> = {name: 'bayes.countWords'}

/** The rows that a holdout does not keep aside are its second part. */
export const partCountOf = (folds: Folds | undefined): number => (folds ? Math.max(2, folds.count) : 1)

/** Of text, for each distinct word of a block. */
const TYPICAL_BYTES = 12

/** Not the chunk's, which cannot free the slots that a table has outgrown. */
let heap: Heap | undefined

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
  const memory = new WordMemory((heap ??= new Heap()))
  try {
    const table = new WordTable(memory, weights !== undefined, (passages?.bytes.length ?? 0) / TYPICAL_BYTES)
    const tokenizer = new Tokenizer(memory, weights !== undefined)
    for (let row = 0, at = 0; row < rowCount; row++, at += width) {
      const part = parts ? Math.min(parts[row], partCount - 1) : 0
      const weight = weights ? roundToEven(cells[at + weights.slot] * 2 ** weights.exponent) : 0
      for (let column = 0; column < slots.length; column++) {
        const passage = cells[at + slots[column]]
        const group = (column * labels.texts.length + places[cells[at + labels.slot]]) * partCount + part
        if (passages && !Number.isNaN(passage))
          tokenizer.add(passages, passage, ngrams, table.addRecords, group, weight)
      }
    }
    tokenizer.flush(table.addRecords)
    // A streamed block is mapped once, and each thread would otherwise hold many of them until it collects.
    if (passages) discard(passages.bytes.buffer)
    const counted = table.entries()
    for (const values of Object.values(counted)) if (values) handOver(values)
    return {id, ...counted}
  } finally {
    memory.release()
  }
}
