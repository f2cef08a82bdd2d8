// Categorical and binned features, and the classes' own counts.
import {UserError} from '../../core/errors.ts'
import {sumOf} from '../../core/numbers.ts'
import {countOf} from '../../core/terminal-text.ts'
import {totalAsNumber, type Totals} from '../../primitives/fixed-point.ts'
import {quantileEdges} from '../../primitives/quantiles/edges.ts'
import {valueOf} from '../../primitives/quantiles/keys.ts'
import {narrowingOf, widened} from '../../primitives/stored-values.ts'
import type {Training} from './fit-numbers.ts'
import {COUNT_VALUES, type CountedSlot, valueCountOf} from './kernels.ts'
import {type FeatureSlot, uniqueTextError} from './layout.ts'
import type {BinnedFeature, CategoricalFeature} from './model.ts'

/** Classes × values over all columns. A table of this size still fits the smallest GPU binding. */
const MOST_COUNTS = 4_000_000

/** Among fewer rows, a real category may well not recur. */
const FEWEST_ROWS_OF_UNIQUE_TEXT = 20

export interface FittedCounts {
  /** Both by label. */
  rowCounts: number[]
  classWeights: number[]
  /** For the labels at these places. */
  features(classes: number[]): (CategoricalFeature | BinnedFeature)[]
}

function checkSizes({dataset, labels, run}: Training, features: FeatureSlot[], columns: CountedSlot[]): void {
  const valueCounts = columns.map(valueCountOf)
  for (const [column, {name, kind, slot, isListed}] of features.entries()) {
    const cellCount = dataset.rowCount - dataset.summaries[slot].missingCount
    if (kind !== 'categorical' || isListed || valueCounts[column] < cellCount || cellCount <= labels.texts.length)
      continue
    const error = uniqueTextError(name, cellCount)
    if (cellCount >= FEWEST_ROWS_OF_UNIQUE_TEXT) throw error
    run.warn(error.code, `${error.message} ${error.cure}`)
  }
  if (labels.texts.length * sumOf(valueCounts) <= MOST_COUNTS) return
  const most = valueCounts.reduce((left, right) => Math.max(left, right))
  const {name, kind} = features[valueCounts.indexOf(most)]
  throw new UserError(
    `Column "${name}" has ${countOf(most, 'value')}. With ${countOf(labels.texts.length, 'class', 'classes')}, ` +
      `the model would hold over ${countOf(MOST_COUNTS, 'count')}.`,
    {
      code: 'too-many-values',
      column: name,
      cure: kind === 'binned' ? 'Ask for fewer --bins.' : `Leave it out with --exclude "${name}".`,
    },
  )
}

export async function fitCounts(
  training: Training,
  features: FeatureSlot[],
  textsBySlot: Map<number, string[]>,
  binCount: number,
): Promise<FittedCounts> {
  const {dataset, labels, weights} = training
  const binnedSlots = features.filter(({kind}) => kind === 'binned').map(({slot}) => slot)
  const edges = await quantileEdges(dataset, binnedSlots, binCount)
  let binnedCount = 0
  const featureColumns = features.map(({kind, slot}): CountedSlot => {
    return kind === 'binned' ? {slot, edges: edges[binnedCount++]} : {slot, texts: textsBySlot.get(slot) ?? []}
  })
  checkSizes(training, features, featureColumns)

  // The label, as a column of one bin, counts each class's rows.
  const columns = [...featureColumns, {slot: labels.slot, edges: new Uint32Array()}]
  const plain = await dataset.pass(COUNT_VALUES, {labels, columns})
  const weighted = weights ? await dataset.pass(COUNT_VALUES, {labels, columns, weights}) : plain
  const unit = weights ? 2 ** -weights.exponent / narrowingOf(dataset, weights.slot).scale : 1
  const byLabel = (totals: Totals[]): number[] =>
    labels.texts.map((_, label) => totalAsNumber(totals[features.length], label))

  return {
    rowCounts: byLabel(plain),
    classWeights: byLabel(weighted).map((total) => total * unit),
    features: (classes) =>
      featureColumns.map((column, index) => {
        const {name, slot} = features[index]
        const valueCount = valueCountOf(column)
        const total = (totals: Totals[], label: number, value: number): number =>
          totalAsNumber(totals[index], label * valueCount + value)
        const countsOf = (values: number[]): number[][] =>
          classes.map((label) => values.map((value) => total(weighted, label, value) * unit))
        const values = Array.from({length: valueCount}, (_, value) => value)
        if ('edges' in column) {
          const narrowing = narrowingOf(dataset, slot)
          const edges = Array.from(column.edges, (key) => widened(valueOf(key), narrowing))
          return {name, kind: 'binned', ...narrowing, edges, counts: countsOf(values)}
        }
        // A dictionary may hold texts of rows that were dropped.
        const seen = values.filter((value) => classes.some((label) => total(plain, label, value) > 0))
        return {name, kind: 'categorical', values: seen.map((value) => column.texts[value]), counts: countsOf(seen)}
      }),
  }
}
