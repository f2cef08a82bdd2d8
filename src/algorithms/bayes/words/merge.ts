// Adds up the blocks' words. One table of them all would miss the cache several times for each entry, so the blocks wait
// until there are many, and then go into one small table after another.
import {discard} from '../../../core/discard.ts'
import {sumOf} from '../../../core/numbers.ts'
import {createTotals, TOTAL_WORDS} from '../../../primitives/fixed-point.ts'
import {addTotalAt, type BlockWords, PARTITION_COUNT, type WordCounts, WordTally} from './tally.ts'
import type {VocabularySize} from './vocabulary.ts'
import {startOf} from './word-table.ts'

/** About 30 bytes each. */
const MOST_WAITING_ENTRIES = 2 ** 22

function addPartition(tally: WordTally, block: BlockWords, partition: number): void {
  const {bytes, ends, groups, hashes, counts, weights, partitionStarts} = block
  for (let entry = partitionStarts[partition], end = partitionStarts[partition + 1]; entry < end; entry++) {
    const place = tally.count(bytes, startOf(block, entry), ends[entry], groups[entry], hashes[entry], counts[entry])
    if (weights && tally.weights) addTotalAt(tally.weights, place, weights, entry)
  }
}

export class WordMerger {
  private readonly tallies: WordTally[]
  private readonly check: (size: VocabularySize) => void
  private readonly waiting: BlockWords[] = []
  private waitingCount = 0

  /** `check` may refuse the entries so far. */
  constructor(isWeighted: boolean, check: (size: VocabularySize) => void) {
    this.tallies = Array.from({length: PARTITION_COUNT}, () => new WordTally(isWeighted))
    this.check = check
  }

  /** Takes the block's memory over. */
  add(block: BlockWords): void {
    this.waiting.push(block)
    this.waitingCount += block.ends.length
    if (this.waitingCount >= MOST_WAITING_ENTRIES) this.mergeWaiting()
  }

  finish(): WordCounts {
    const {wordCount, byteCount} = this.mergeWaiting()
    const all = {
      bytes: new Uint8Array(byteCount),
      ends: new Uint32Array(wordCount),
      groups: new Uint32Array(wordCount),
      counts: new Float64Array(wordCount),
      weights: this.tallies[0].weights && createTotals(wordCount),
    }
    let first = 0
    for (const tally of this.tallies) {
      const {bytes, ends, groups, counts, weights = []} = tally.entries()
      const firstByte = startOf(all, first)
      all.bytes.set(bytes, firstByte)
      all.groups.set(groups, first)
      all.counts.set(counts, first)
      all.weights?.set(weights, first * TOTAL_WORDS)
      for (let entry = 0; entry < ends.length; entry++) all.ends[first++] = firstByte + ends[entry]
      tally.release()
    }
    return all
  }

  private mergeWaiting(): VocabularySize {
    const {tallies, waiting} = this
    for (const [partition, tally] of tallies.entries())
      for (const block of waiting) addPartition(tally, block, partition)
    for (const values of waiting.splice(0).flatMap(Object.values))
      if (ArrayBuffer.isView(values)) discard(values.buffer)
    this.waitingCount = 0
    const size = {
      wordCount: sumOf(tallies.map(({table}) => table.count)),
      byteCount: sumOf(tallies.map(({table}) => table.byteCount)),
    }
    this.check(size)
    return size
  }
}
