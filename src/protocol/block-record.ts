// What is noted of a block as it passes. The row hash is a polynomial, so that it joins to one value wherever cuts fall.
// It tells one dataset from another by accident, not against a forger.

import type {BlockRows} from '../core/table.ts'
import type {SourceBlock} from '../formats/source.ts'
import type {BlockRecord} from './calls.ts'

const RADICES = [0x9e3779b1, 0x85ebca77]
const MISSING_BITS = 0x7fc00000

function stir(state: number, bits: number): number {
  const product = Math.imul(state ^ bits, 0xc2b2ae3d)
  return product ^ (product >>> 15)
}

function hashText(text: string): number {
  let state = text.length
  for (let index = 0; index < text.length; index++) state = stir(state, text.charCodeAt(index))
  return state
}

function hashRows({cells, rowCount, dictionaries}: BlockRows): [number, number] {
  const width = dictionaries.length
  const words = new Int32Array(cells.buffer, cells.byteOffset, cells.length)
  // Codes differ from block to block, so a text cell counts as its text.
  const textHashes = dictionaries.map((texts) => texts && Int32Array.from(texts, hashText))
  let [low, high] = [0, 0]
  for (let row = 0, index = 0; row < rowCount; row++) {
    let state = 1
    let sum = 0
    for (let slot = 0; slot < width; slot++, index++) {
      const hashes = textHashes[slot]
      const bits = Number.isNaN(cells[index]) ? MISSING_BITS : hashes ? (hashes[cells[index]] ?? 0) : words[index]
      state = stir(state, bits)
      sum = (sum + state) | 0
    }
    low = (Math.imul(low, RADICES[0]) + stir(state, 1)) | 0
    high = (Math.imul(high, RADICES[1]) + stir(sum, 2)) | 0
  }
  return [low, high]
}

function power(base: number, exponent: number): number {
  let result = 1
  for (; exponent > 0; exponent = Math.floor(exponent / 2), base = Math.imul(base, base)) {
    if (exponent % 2 === 1) result = Math.imul(result, base)
  }
  return result
}

/** The records must be in the input's order. */
export function joinRowHashes(records: readonly Pick<BlockRecord, 'rowCount' | 'rowHash'>[]): string {
  const lane = (radix: number, index: number): number =>
    records.reduce(
      (state, {rowCount, rowHash}) => (Math.imul(state, power(radix, rowCount)) + (rowHash?.[index] ?? 0)) >>> 0,
      0,
    )
  return RADICES.map((radix, index) => lane(radix, index).toString(16).padStart(8, '0')).join('')
}

/** Call it before the block is loaded, which may move its cells away. */
export function recordOf(block: SourceBlock, withHash = false): BlockRecord {
  const {id, fileIndex, rowCount, dropped, summaries, trace} = block
  return {id, fileIndex, rowCount, dropped, summaries, trace, rowHash: withHash ? hashRows(block) : undefined}
}

export const rowsOf = ({id, rowCount, cells, inFile, dictionaries, passages}: BlockRows): BlockRows => ({
  id,
  rowCount,
  cells,
  inFile,
  dictionaries,
  passages,
})
