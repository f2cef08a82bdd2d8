// Loads the rows to train on.
import type {Cost, Dataset, Table} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import type {Field, LoadPlan, Schema} from '../../core/table.ts'
import {loadLabelled} from '../../primitives/classifiers/label.ts'
import {type LabelledLayout, type LayoutOptions, planLabelled} from '../../primitives/classifiers/layout.ts'
import {QUANTILES_WARM_UP} from '../../primitives/quantiles/histogram.ts'
import {FIT_WARM_UP} from './kernels.ts'
import {MOST_CLASSES, VALUE_BINS} from './model.ts'
import {scoreLinesOf} from './packing.ts'
import type {Settings} from './settings.ts'

export type BoostLayoutOptions = Omit<LayoutOptions, 'multinomial' | 'bins'>

/** The slots that hold text are categories, or in the label classes. */
export type BoostLayout = LabelledLayout & {na?: string[]}

/** A cell is added to a histogram about this often for each tree. */
const OPERATIONS_PER_CELL_AND_TREE = 4
/** A tree's histograms have about 8,000 bins for each column, and every thread's are merged on one. */
const LEAST_ROWS_PER_THREAD = 12_000

/** From the head of the table, which may show too few classes and categories. */
export function costOf(
  {columns, headRowCount}: Schema,
  {fields}: LoadPlan,
  {label, features}: BoostLayout,
  settings: Settings,
): Cost {
  const valueCountOf = ({kind, column}: Field): number =>
    kind === 'text' ? Math.max(1, Math.round(columns[column].distinctShare * headRowCount)) : 1
  const classCount = Math.min(MOST_CLASSES, valueCountOf(fields[label.slot]))
  const scoreCount = classCount > 2 ? classCount : 1
  const binBytes = features.reduce((bytes, {slot}) => bytes + Math.ceil(valueCountOf(fields[slot]) / VALUE_BINS), 0)
  const fitCount = 1 + (settings.cv ?? (settings.holdout ? 1 : 0))
  const keyBytes = fitCount > 1 || settings.subsample < 1 ? 4 : 0
  return {
    operationsPerRow: OPERATIONS_PER_CELL_AND_TREE * binBytes * scoreCount * settings.trees * fitCount,
    // The CPU's kernels keep 20 bytes beside the bins and scores, and the shaders 2.
    stateBytesPerRow: 4 * Math.ceil(binBytes / 4) + 4 * scoreLinesOf(scoreCount) + keyBytes + 20,
    leastRowsPerThread: LEAST_ROWS_PER_THREAD,
    warmUps: [QUANTILES_WARM_UP, FIT_WARM_UP],
  }
}

export async function loadTraining(
  table: Table,
  options: BoostLayoutOptions & {na?: string[]; checkpoint?: string},
  settings: Settings,
  run: Run,
): Promise<{dataset: Dataset; layout: BoostLayout}> {
  const {schema} = table
  const {plan, layout} = planLabelled(schema, options, run)
  const cost = costOf(schema, plan, layout, settings)
  const load = (): Promise<Dataset> => table.load(plan, cost, {fingerprint: options.checkpoint !== undefined})
  const dataset = await run.stage('read', () => loadLabelled(load(), schema, layout.label.name, run))
  return {dataset, layout: {...layout, na: options.na}}
}
