import {addToTotal, createTotals, roundToEven, type Totals} from '../fixed-point.ts'
import {type StoredRow, valuesOf, weightOf} from '../nearest/reference.ts'
import {type Space, UNIT_SCALE} from '../nearest/space.ts'
import {MOMENT_COUNT} from './moments.ts'

const {fround} = Math

export function sumMoments(space: Space, rows: StoredRow[], centres: Float32Array): Totals {
  const totals = createTotals(MOMENT_COUNT * centres.length)
  for (const row of rows) {
    const weight = weightOf(space, row)
    for (const [feature, stored] of valuesOf(space, row).entries()) {
      if (Number.isNaN(stored)) continue
      const value = fround(fround(stored * space.factors[feature]) - centres[feature])
      const weighted = fround(value * weight)
      for (const [moment, term] of [weighted, fround(weighted * value), weight].entries()) {
        addToTotal(totals, MOMENT_COUNT * feature + moment, roundToEven(term * UNIT_SCALE))
      }
    }
  }
  return totals
}
