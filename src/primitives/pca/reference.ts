import {addToTotal, createTotals, roundToEven, type Totals} from '../fixed-point.ts'
import {type StoredRow, valuesOf} from '../nearest/reference.ts'
import {
  type Centring,
  MAX_VALUE,
  PRODUCT_SCALE,
  type Projection,
  quadCountOf,
  TILE_TOTALS,
  tileCountOf,
  totalIndexOf,
} from './passes.ts'

const {fround} = Math

const centred = ({space, centres}: Centring, row: StoredRow): number[] =>
  [...valuesOf(space, row)].map((stored, feature) => fround(fround(stored * space.factors[feature]) - centres[feature]))

/** Kernels also fill the totals above the diagonal of its tiles, which nothing reads. */
export function sumProducts(centring: Centring, rows: StoredRow[]): Totals {
  const totals = createTotals(TILE_TOTALS * tileCountOf(quadCountOf(centring.centres.length)))
  for (const row of rows) {
    const values = [...centred(centring, row), MAX_VALUE]
    for (let left = 0; left < values.length; left++) {
      for (let right = 0; right <= left; right++) {
        addToTotal(totals, totalIndexOf(left, right), roundToEven(values[left] * values[right] * PRODUCT_SCALE))
      }
    }
  }
  return totals
}

export function project(projection: Projection, row: StoredRow): number[] {
  const {weights, sources} = projection
  const values = centred(projection, row)
  const stride = weights.length / values.length
  const sumOf = (slot: number): number =>
    values.reduce((sum, value, feature) => fround(sum + fround(value * weights[feature * stride + slot])), 0)
  return sources.map((source, slot) => (source < 0 ? sumOf(slot) : row[source]))
}
