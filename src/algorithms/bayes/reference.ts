// What each kernel must give, in plain TypeScript with BigInt. The conformance suite holds every backend against this.
import type {BlockRows} from '../../core/table.ts'
import {createTotals, TOTAL_WORDS, type Totals} from '../../primitives/fixed-point.ts'
import {keyOf} from '../../primitives/quantiles/keys.ts'
import type {TextSlot} from '../../primitives/texts/texts.ts'
import {
  type CoarseMomentsPartial,
  type CountParameters,
  FINE_WORDS,
  type FixedSlot,
  type MomentsParameters,
  type MomentsPartial,
  valueCountOf,
} from './kernels.ts'
import type {BayesModel} from './model.ts'

type Rows = Omit<BlockRows, 'id'>

function rowsOf({cells, rowCount, dictionaries: {length: width}}: Rows): Float32Array[] {
  return Array.from({length: rowCount}, (_, row) => cells.subarray(row * width, (row + 1) * width))
}

function fixed(row: Float32Array, {slot, exponent}: FixedSlot): bigint {
  const scaled = row[slot] * 2 ** exponent
  return BigInt(Math.abs(scaled % 1) === 0.5 ? 2 * Math.round(scaled / 2) : Math.round(scaled))
}

/** −1 for a missing cell. */
function placeOf(rows: Rows, row: Float32Array, {slot, texts}: TextSlot): number {
  return Number.isNaN(row[slot]) ? -1 : texts.indexOf(rows.dictionaries[slot]?.[row[slot]] ?? '')
}

function totalsOf(values: readonly bigint[], wordCount = TOTAL_WORDS): Totals {
  const wordAt = (at: number): bigint => values[Math.floor(at / wordCount)] >> BigInt(32 * (at % wordCount))
  return createTotals(values.length, wordCount).map((_, at) => Number(BigInt.asUintN(32, wordAt(at))))
}

const zeros = (length: number): bigint[] => Array.from({length}, () => 0n)

function moments(rows: Rows, {labels, columns, weights}: MomentsParameters, wordCount: number): MomentsPartial {
  const byPower = [0, 1, 2].map(() => zeros(labels.texts.length * columns.length))
  for (const row of rowsOf(rows)) {
    const label = placeOf(rows, row, labels)
    for (const [index, column] of columns.entries()) {
      if (label < 0 || Number.isNaN(row[column.slot])) continue
      for (const [power, totals] of byPower.entries()) {
        totals[label * columns.length + index] +=
          (weights ? fixed(row, weights) : 1n) * fixed(row, column) ** BigInt(power)
      }
    }
  }
  const [zeroth, sums, squares] = byPower.map((totals) => totalsOf(totals, wordCount))
  return {wordCount, weights: zeroth, sums, squares}
}

export function sumMoments(rows: Rows, parameters: MomentsParameters): CoarseMomentsPartial {
  const labelled = rowsOf(rows).filter((row) => !Number.isNaN(row[parameters.labels.slot]))
  const rounded = Uint8Array.from(parameters.columns, ({slot, exponent}) =>
    Number(labelled.some((row) => Math.abs((row[slot] * 2 ** exponent) % 1) > 0)),
  )
  return {...moments(rows, parameters, TOTAL_WORDS), rounded}
}

export function sumFineMoments(rows: Rows, parameters: MomentsParameters): MomentsPartial {
  return moments(rows, parameters, FINE_WORDS)
}

export function countValues(rows: Rows, parameters: CountParameters): Totals[] {
  const {labels, columns, weights} = parameters
  return columns.map((column) => {
    const totals = zeros(labels.texts.length * valueCountOf(column))
    for (const row of rowsOf(rows)) {
      const label = placeOf(rows, row, labels)
      if (label < 0 || Number.isNaN(row[column.slot])) continue
      const value =
        'texts' in column
          ? placeOf(rows, row, column)
          : column.edges.filter((edge) => edge < keyOf(row[column.slot])).length
      totals[label * valueCountOf(column) + value] += weights ? fixed(row, weights) : 1n
    }
    return totalsOf(totals)
  })
}

/** [row][class]: log prior plus log likelihoods, straight from the model's formulas. Feature i lies in slot i. */
export function logJoint(rows: Rows, model: BayesModel): number[][] {
  const {classes, priors, alpha} = model
  const features = model.features.filter((feature) => feature.kind !== 'words')
  const smoothed = (counts: number[], value: number): number =>
    Math.log((counts[value] + alpha) / counts.reduce((total, count) => total + count + alpha, 0))
  const multinomials = features.filter((feature) => feature.kind === 'multinomial')
  const term = (slot: number, cell: number, place: number): number => {
    const feature = features[slot]
    if (feature.kind === 'categorical') {
      const value = feature.values.indexOf(rows.dictionaries[slot]?.[cell] ?? '')
      return value < 0 ? 0 : smoothed(feature.counts[place], value)
    }
    if (feature.kind === 'multinomial') {
      const counts = multinomials.map((each) => each.counts[place])
      return (cell / feature.scale) * smoothed(counts, multinomials.indexOf(feature))
    }
    if (feature.kind === 'binned') {
      const below = feature.edges.filter((edge) => Math.fround((edge - feature.offset) * feature.scale) < cell)
      return smoothed(feature.counts[place], below.length)
    }
    const [distance, variance] = [
      cell / feature.scale + feature.offset - feature.means[place],
      feature.variances[place],
    ]
    return -0.5 * (Math.log(2 * Math.PI * variance) + distance ** 2 / variance)
  }
  return rowsOf(rows).map((row) =>
    classes.map((_, place) =>
      features.reduce(
        (score, _, slot) => score + (Number.isNaN(row[slot]) ? 0 : term(slot, row[slot], place)),
        Math.log(priors[place]),
      ),
    ),
  )
}
