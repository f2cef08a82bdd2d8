// Kernels sum a wide number as several limbs, each in an integer of its own. This puts the limbs together again.
import type {Chunk} from '../../core/backend.ts'
import {addToTotal, type Totals} from '../../primitives/fixed-point.ts'
import {placesOfCodes} from '../../primitives/texts/texts.ts'
import {
  type CountParameters,
  emptyCounts,
  type MomentsParameters,
  type MomentsPartial,
  valueCountOf,
} from './kernels.ts'

/** A limb counts 2^shift towards one moment. */
export interface Limb {
  moment: 'weights' | 'sums' | 'squares'
  shift: number
}

const LIMB_BITS = 16

const evenLimbs = (moment: Limb['moment'], count: number): Limb[] =>
  Array.from({length: count}, (_, limb) => ({moment, shift: limb * LIMB_BITS}))

/** Enough for WEIGHT_BITS. */
const weightLimbCount = (isWeighted: boolean): number => (isWeighted ? 3 : 1)

/** Enough for FINE_BITS, and with weights for WEIGHT_BITS more. */
export const fineLimbs = (isWeighted: boolean): Limb[] => [
  ...evenLimbs('weights', weightLimbCount(isWeighted)),
  ...evenLimbs('sums', isWeighted ? 7 : 4),
  ...evenLimbs('squares', isWeighted ? 11 : 8),
]

export const firstLimbOf = (limbs: Limb[], wanted: Limb['moment']): number =>
  limbs.findIndex(({moment}) => moment === wanted)

/** A kernel's sums, of two or three words each. */
interface LimbSums {
  words: Uint32Array
  wordCount: number
}

function addLimb(
  totals: Totals,
  index: number,
  {words, wordCount}: LimbSums,
  limb: number,
  shift: number,
  totalWords?: number,
): void {
  const at = limb * wordCount
  const high = wordCount === 2 ? words[at + 1] | 0 : (words[at + 2] | 0) * 2 ** 32 + words[at + 1]
  if (Math.abs(high) < 2 ** 19) {
    addToTotal(totals, index, high * 2 ** 32 + words[at], shift, totalWords)
  } else {
    addToTotal(totals, index, words[at], shift, totalWords)
    addToTotal(totals, index, high, shift + 32, totalWords)
  }
}

/** `sums` is [label code][column][limb]. */
export function addMomentLimbs(
  partial: MomentsPartial,
  chunk: Chunk,
  {labels, columns}: MomentsParameters,
  limbs: Limb[],
  sums: LimbSums,
): void {
  const places = placesOfCodes(chunk, labels)
  for (const [limb, {moment, shift}] of limbs.entries()) {
    const totals = partial[moment]
    for (let code = 0; code < places.length; code++) {
      for (let column = 0; column < columns.length; column++) {
        const source = (code * columns.length + column) * limbs.length + limb
        addLimb(totals, places[code] * columns.length + column, sums, source, shift, partial.wordCount)
      }
    }
  }
}

/** One column's counts in a chunk's own codes, as [label code][value][limb] from limb `firstLimb` on. */
export interface CountTable {
  slot: number
  isBinned: boolean
  valueCount: number
  firstEdge: number
  firstLimb: number
}

export interface CountPlan {
  tables: CountTable[]
  /** Of every binned column. */
  edges: Uint32Array
  classCount: number
  limbsPerCount: number
  limbCount: number
  collect(sums: LimbSums): Totals[]
}

export function planCounts(chunk: Chunk, parameters: CountParameters): CountPlan {
  const {labels, columns, weights} = parameters
  const labelPlaces = placesOfCodes(chunk, labels)
  const limbsPerCount = weightLimbCount(weights !== undefined)
  const valuePlaces = columns.map((column) =>
    'texts' in column ? placesOfCodes(chunk, column) : Array.from({length: valueCountOf(column)}, (_, bin) => bin),
  )
  const edges: number[] = []
  let limbCount = 0
  const tables = columns.map((column, index): CountTable => {
    const valueCount = valuePlaces[index].length
    const isBinned = 'edges' in column
    const table = {slot: column.slot, isBinned, valueCount, firstEdge: edges.length, firstLimb: limbCount}
    if (isBinned) edges.push(...column.edges)
    limbCount += labelPlaces.length * valueCount * limbsPerCount
    return table
  })

  const collect = (sums: LimbSums): Totals[] =>
    emptyCounts(parameters).map((totals, index) => {
      const valueCount = valueCountOf(columns[index])
      let source = tables[index].firstLimb
      for (const label of labelPlaces) {
        for (const value of valuePlaces[index]) {
          for (let limb = 0; limb < limbsPerCount; limb++) {
            addLimb(totals, label * valueCount + value, sums, source++, limb * LIMB_BITS)
          }
        }
      }
      return totals
    })
  return {tables, edges: Uint32Array.from(edges), classCount: labelPlaces.length, limbsPerCount, limbCount, collect}
}
