// Which rows are kept aside to score a model on. A row's fold follows from the seed and its place in the input alone.
//
// Each run of `period` rows is dealt to the folds in turn, from a random start. So the folds are equally large, and each
// gets its share of every class in a table that is sorted by class.
import type {BlockSpan, Chunk} from '../../core/backend.ts'
import type {Dataset} from '../../core/fleet.ts'
import {hashKeys} from '../../core/random.ts'

export interface ValidationOptions {
  /** Score a model on this share of the rows, kept aside from its training. */
  holdout?: number
  /** Cross-validate in this many folds. */
  cv?: number
  seed?: number
}

/** The rows that a holdout does not keep aside. */
export const NO_FOLD = 255

export interface Folds {
  /** Equal for equal folds of one dataset, so that caches can be kept by it. */
  key: string
  /** A holdout is one fold. */
  count: number
  /** Of the rows, in each fold. */
  share: number
  seed: number
  /** By block, ascending. */
  blockIds: Uint32Array
  firstRows: Float64Array
}

/** Keeps these draws apart from a trainer's own, which have the same seed. */
const FOLD_DRAWS = 0xf01d

export function planFolds(options: ValidationOptions, {blocks}: Pick<Dataset, 'blocks'>): Folds | undefined {
  const {holdout, cv, seed = 0} = options
  const share = cv === undefined ? holdout : 1 / cv
  if (share === undefined) return undefined
  return {
    key: `${cv} ${holdout} ${seed}`,
    count: cv ?? 1,
    share,
    seed,
    blockIds: Uint32Array.from(blocks, ({id}) => id),
    firstRows: Float64Array.from(blocks, ({firstRow}) => firstRow),
  }
}

function dealRows({count, share, seed}: Folds, firstRow: number, folds: Uint8Array): Uint8Array {
  const period = Math.round(1 / Math.min(share, 1 - share))
  let turn = firstRow % period
  for (let row = 0, run = (firstRow - turn) / period; row < folds.length; run++, turn = 0) {
    const start = (hashKeys(seed, FOLD_DRAWS, run) / 2 ** 32) * period
    for (; turn < period && row < folds.length; turn++, row++) {
      const place = start + turn < period ? start + turn : start + turn - period
      folds[row] = count > 1 ? Math.floor(place) : place < share * period ? 0 : NO_FOLD
    }
  }
  return folds
}

/** The fold of each of a block's rows. */
export function foldsOfBlock(
  {id, rowCount}: BlockSpan,
  folds: Folds,
  into: Uint8Array = new Uint8Array(rowCount),
): Uint8Array {
  const place = folds.blockIds.indexOf(id)
  const end = folds.firstRows[place] + rowCount
  if (place < 0 || (folds.firstRows[place + 1] ?? end) !== end)
    throw new Error(`Block ${id} is not as the folds know it.`)
  return dealRows(folds, folds.firstRows[place], into)
}

/** The fold of each of a chunk's rows, padded to whole words. */
export function foldsOfRows({blocks, rowCount}: Chunk, folds: Folds): Uint8Array {
  const all = new Uint8Array(4 * Math.ceil(rowCount / 4)).fill(NO_FOLD)
  for (const block of blocks) foldsOfBlock(block, folds, all.subarray(block.start, block.start + block.rowCount))
  return all
}
