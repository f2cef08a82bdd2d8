// A computed column as text, with no string made for a cell.
import {floatText} from '../../formats/columnar.ts'
import {type Floats, type Texts, textsOf} from '../../formats/typed-columns.ts'
import {joinCells, pickedTexts, spelledRun} from '../../formats/cells.ts'
import type {ComputedColumn} from './computer.ts'

/** Exact, so dividing a whole number by one rounds as parsing the decimal would. */
const POWERS_OF_TEN = Float64Array.from({length: 23}, (_, power) => Number(`1e${power}`))

/** The f64 of each value's shortest decimal. Arithmetic finds most, and is far faster than printing. */
function widened(values: Float32Array): Float64Array {
  const wide = new Float64Array(values)
  for (let row = 0; row < values.length; row++) {
    const value = values[row]
    if (value === 0 || !Number.isFinite(value)) continue
    let places = 5 - Math.floor(Math.log10(Math.abs(value)))
    while (Math.fround((wide[row] = Math.round(value * POWERS_OF_TEN[places]) / POWERS_OF_TEN[places])) !== value) {
      if (places < 0 || ++places >= POWERS_OF_TEN.length) {
        wide[row] = Number(floatText(values, row))
        break
      }
    }
  }
  return wide
}

function spelledNumbers(column: Floats): Texts {
  const values = column instanceof Float32Array ? widened(column) : column
  const nulls = new Uint8Array(values.length)
  for (let row = 0; row < values.length; row++) nulls[row] = Number(Number.isNaN(values[row]))
  return {...joinCells([spelledRun([values], values.length)], values.length), nulls}
}

export function spelled(column: ComputedColumn, spell = (text: string): string => text): Texts {
  if (ArrayBuffer.isView(column)) return spelledNumbers(column)
  const {codes, texts} = column
  return pickedTexts(
    textsOf([undefined, ...texts.map((text) => spell(text))]),
    new Uint32Array(codes).map((code) => code + 1),
  )
}
