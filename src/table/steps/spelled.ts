// A computed column as text, with no string made for a cell.
import {floatText} from '../../formats/columnar.ts'
import {type Floats, type Texts, textsOf} from '../../formats/typed-columns.ts'
import {joinRecords} from '../../formats/writing/join.ts'
import {pickedTexts} from '../../formats/cells.ts'
import type {ComputedColumn} from './computer.ts'

const LINE_END = 10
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
  const piece = {recordCount: values.length, dropped: new Uint32Array(), values: [values]}
  const lines = joinRecords(piece, [{kind: 'number', width: 1, digits: 0}])
  const [bytes, ends, nulls] = [
    new Uint8Array(lines.length),
    new Uint32Array(values.length),
    new Uint8Array(values.length),
  ]
  for (let row = 0, from = 0, to = 0; row < values.length; ends[row++] = to, from++) {
    nulls[row] = Number(Number.isNaN(values[row]))
    for (; lines[from] !== LINE_END; from++) if (!nulls[row]) bytes[to++] = lines[from]
  }
  return {kind: 'texts', bytes, ends, nulls}
}

export function spelled(column: ComputedColumn, spell = (text: string): string => text): Texts {
  if (ArrayBuffer.isView(column)) return spelledNumbers(column)
  const {codes, texts} = column
  return pickedTexts(
    textsOf([undefined, ...texts.map((text) => spell(text))]),
    new Uint32Array(codes).map((code) => code + 1),
  )
}
