// Categorical and binned features, and the classes' own counts.
import type {FeatureSlot} from '../../primitives/classifiers/layout.ts'
import {totalAsNumber, type Totals} from '../../primitives/fixed-point.ts'
import {valueOf} from '../../primitives/quantiles/keys.ts'
import {narrowingOf, widened} from '../../primitives/stored-values.ts'
import {COUNT_VALUES, valueCountOf} from './kernels.ts'
import type {BinnedFeature, CategoricalFeature} from './model.ts'
import {type Training, weightUnitOf} from './training.ts'

export interface FittedCounts {
  /** Both by label. */
  rowCounts: number[]
  classWeights: number[]
  /** For the labels at these places. */
  features(classes: number[]): (CategoricalFeature | BinnedFeature)[]
}

export async function fitCounts(training: Training, features: FeatureSlot[]): Promise<FittedCounts> {
  const {dataset, labels, weights, counted, sum} = training
  // The label, as a column of one bin, counts each class's rows.
  const columns = [...counted, {slot: labels.slot, edges: new Uint32Array()}]
  const plain = await sum(COUNT_VALUES, {labels, columns})
  const weighted = weights ? await sum(COUNT_VALUES, {labels, columns, weights}) : plain
  const unit = weightUnitOf(training)
  const byLabel = (totals: Totals[]): number[] =>
    labels.texts.map((_, label) => totalAsNumber(totals[features.length], label))

  return {
    rowCounts: byLabel(plain),
    classWeights: byLabel(weighted).map((total) => total * unit),
    features: (classes) =>
      counted.map((column, index) => {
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
