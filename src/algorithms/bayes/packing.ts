// Parameters as the flat words that WGSL and WebAssembly kernels both read.
import type {FixedSlot} from './kernels.ts'
import type {CountTable} from './limbs.ts'

/** Slots 4 × `index` to 4 × `index` + 3, with the place of each among the columns, or −1. */
export interface Quad {
  index: number
  columns: number[]
}

export function quadsOf(columns: FixedSlot[]): Quad[] {
  const quads = new Map<number, Quad>()
  for (const [column, {slot}] of columns.entries()) {
    const index = Math.floor(slot / 4)
    const quad = quads.get(index) ?? {index, columns: [-1, -1, -1, -1]}
    quad.columns[slot % 4] = column
    quads.set(index, quad)
  }
  return [...quads.values()]
}

export const packTables = (tables: CountTable[]): Uint32Array =>
  Uint32Array.from(
    tables.flatMap(({slot, isBinned, valueCount, firstEdge, firstLimb}) => [
      slot,
      Number(isBinned),
      valueCount,
      firstEdge,
      firstLimb,
    ]),
  )
