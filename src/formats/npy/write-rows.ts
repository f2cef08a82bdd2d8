// Records as the items of a .npy file.
import {cellsAt, rounded} from '../writing/cells.ts'
import type {RowPiece} from '../writing/types.ts'

export interface NumberRows {
  /** As NumPy names it. */
  itemType: 'f4' | 'f8' | 'i8'
  carriedCount: number
  missingTexts: readonly string[]
  /** `numbers` holds what a choice's texts stand for. A result of no width is left out. */
  results: {width: number; digits?: number; numbers?: Float64Array}[]
}

export interface Items {
  bytes: Uint8Array
  /** The first carried cell that is no number, and the first column of whole numbers whose digits do not fit. */
  stray?: {column: number; text: string}
  roundedColumn?: number
}

export function numberRows(piece: RowPiece, {itemType, carriedCount, missingTexts, results}: NumberRows): Items {
  const {recordCount, dropped, carried, values} = piece
  const rowWidth = results.reduce((sum, {width}) => sum + width, carriedCount)
  const items = new (itemType === 'f4' ? Float32Array : Float64Array)(recordCount * rowWidth)
  const faults: Omit<Items, 'bytes'> = {}
  for (let record = 0, row = 0, at = 0; record < recordCount; record++) {
    const cells = carried ? cellsAt(carried, record) : []
    for (let column = 0; column < cells.length; column++, at++) {
      const text = cells[column]
      items[at] = text === '' ? Number.NaN : Number(text)
      if (Math.abs(items[at]) < 2 ** 53) continue
      if (/^[-+]?inf/i.test(text)) items[at] = text[0] === '-' ? -Infinity : Infinity
      else if (/^(true|false)$/i.test(text)) items[at] = Number(text.length === 4)
      else if (Number.isNaN(items[at]) && text !== 'nan' && !missingTexts.includes(text))
        faults.stray ??= {column, text}
      else if (/^-?\d{1,308}$/.test(text) && BigInt(text) !== BigInt(items[at])) faults.roundedColumn ??= column
    }
    if (record - row < dropped.length && dropped[record - row] === record) {
      items.fill(itemType === 'i8' ? -1 : Number.NaN, at, (at += rowWidth - carriedCount))
      continue
    }
    for (let index = 0; index < results.length; index++) {
      const {width, digits, numbers} = results[index]
      const own = values[index]
      for (let from = row * width; from < (row + 1) * width; from++) {
        items[at++] = numbers ? numbers[own[from]] : rounded(own[from], digits)
      }
    }
    row++
  }
  return {bytes: new Uint8Array(itemType === 'i8' ? asInt64(items).buffer : items.buffer), ...faults}
}

/** Two words each, since a BigInt for every item takes ten times as long. */
function asInt64(items: Float32Array | Float64Array): Int32Array {
  const words = new Int32Array(2 * items.length)
  for (let at = 0; at < items.length; at++) {
    words[2 * at] = items[at]
    words[2 * at + 1] = Math.floor(items[at] / 2 ** 32)
  }
  return words
}
