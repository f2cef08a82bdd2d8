// Some consecutive cells of one column, as a format with types gives them. Plain data.

export type Floats = Float32Array | Float64Array

/** Cell r is `values[start + r × step]`. NaN is a missing cell. */
export interface Numbers {
  kind: 'numbers'
  values: Floats
  start: number
  step: number
}

/** UTF-8. Cell r is bytes `ends[r − 1]` to `ends[r]`; a missing one is empty, and marked in `nulls`. */
export interface Texts {
  kind: 'texts'
  bytes: Uint8Array
  ends: Uint32Array
  nulls?: Uint8Array
}

/** Lists of numbers, end to end. A missing list has the length −1. */
export interface Lists {
  kind: 'lists'
  values: Floats
  starts: Uint32Array
  lengths: Int32Array
}

export type TypedColumn = Numbers | Texts | Lists

export function textsOf(cells: readonly (string | undefined)[]): Texts {
  let end = 0
  return {
    kind: 'texts',
    bytes: Buffer.from(cells.join('')),
    ends: Uint32Array.from(cells, (cell = '') => (end += Buffer.byteLength(cell))),
    nulls: Uint8Array.from(cells, (cell) => Number(cell === undefined)),
  }
}

const decoder = new TextDecoder('utf-8', {ignoreBOM: true})

/** Undefined for a missing cell. */
export function textAt({bytes, ends, nulls}: Texts, row: number): string | undefined {
  return nulls?.[row] ? undefined : decoder.decode(bytes.subarray(row === 0 ? 0 : ends[row - 1], ends[row]))
}

/** Undefined for a missing cell. */
export function listAt({values, starts, lengths}: Lists, row: number): Floats | undefined {
  return lengths[row] < 0 ? undefined : values.subarray(starts[row], starts[row] + lengths[row])
}
