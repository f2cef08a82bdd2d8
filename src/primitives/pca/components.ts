// Principal components of rows that lie on the workers.
import {broadcast} from '../../core/broadcast.ts'
import type {Dataset} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import type {LoadPlan, Narrowing} from '../../core/table.ts'
import {exponentAbove} from '../fixed-point.ts'
import {plainSpace, powerOfTwo} from '../nearest/space.ts'
import {narrowingOf} from '../stored-values.ts'
import {measureCovariance} from './covariance.ts'
import {leadingEigenpairs} from './eigen.ts'
import {projectedView, type Projection, rangesPass} from './passes.ts'

/** Component c of a row x is the sum of axes[c][f] × (x[f] − means[f]) / scales[f]. All are in the file's own units. */
export interface Components {
  narrowing: Narrowing[]
  means: number[]
  /** The standard deviations where features are standardized. Otherwise, and for a constant, 1. */
  scales: number[]
  /** Unit vectors, each with its largest item positive. */
  axes: number[][]
  /** By component: its part of all the variance. */
  shares: number[]
}

export async function fitComponents(
  dataset: Dataset,
  slots: readonly number[],
  {count, standardize}: {count: number; standardize: boolean},
  signal?: AbortSignal,
): Promise<Components> {
  const size = slots.length
  const {means, matrix} = await measureCovariance(dataset, slots)
  const narrowing = slots.map((slot) => narrowingOf(dataset, slot))
  const deviationOf = (feature: number): number => Math.sqrt(matrix[feature * (size + 1)]) / narrowing[feature].scale
  const scales = slots.map((_, feature) => (standardize && deviationOf(feature)) || 1)
  const units = scales.map((scale, feature) => scale * narrowing[feature].scale)
  for (let left = 0; left < size; left++) {
    for (let right = 0; right <= left; right++) matrix[left * size + right] /= units[left] * units[right]
  }
  const totalVariance = sumOf(slots.map((_, feature) => matrix[feature * (size + 1)]))
  const pairs = await leadingEigenpairs(matrix, size, count, signal)
  return {
    narrowing,
    means: means.map((mean, feature) => mean / narrowing[feature].scale + narrowing[feature].offset),
    scales,
    axes: pairs.map(({vector}) => {
      const axis = Array.from(vector)
      const sign = Math.sign(axis.reduce((most, item) => (Math.abs(item) > Math.abs(most) ? item : most)))
      return axis.map((item) => sign * item + 0)
    }),
    shares: pairs.map(({value}) => Math.max(0, value) / totalVariance || 0),
  }
}

/** A slot of the projected rows: a component, or a slot of the stored rows. */
export type Projected = {component: number} | {slot: number}

/** For rows whose first slots are the features. */
export function projectionOf({narrowing, means, scales, axes}: Components, slots: readonly Projected[]): Projection {
  const units = scales.map((scale, feature) => scale * narrowing[feature].scale)
  // A device may flush tiny weights to zero, so the unit goes into the factor as far as that is exact.
  const factors = Float32Array.from(units, (unit) => powerOfTwo(-exponentAbove(unit)))
  const centres = factors.map((factor, at) => (means[at] - narrowing[at].offset) * narrowing[at].scale * factor)
  const stride = 4 * Math.ceil(slots.length / 4)
  const weights = new Float32Array(means.length * stride)
  for (const [slot, projected] of slots.entries()) {
    if (!('component' in projected)) continue
    const axis = axes[projected.component]
    for (let at = 0; at < axis.length; at++) weights[at * stride + slot] = axis[at] / (units[at] * factors[at])
  }
  const sources = slots.map((projected) => ('slot' in projected ? projected.slot : -1))
  return {space: plainSpace(factors), centres, weights, sources}
}

/** The same rows with the slots of `projection`, as if `plan` had loaded them. Workers compute them where the rows lie. */
export async function projectRows(rows: Dataset, projection: Projection, plan: LoadPlan): Promise<Dataset> {
  const view = broadcast(projection)
  const viewed = (name: string): string => `${projectedView.name}/${name}`
  const pass: Dataset['pass'] = (inner, parameters) =>
    rows.pass({name: viewed(inner.name), combine: (left, right) => inner.combine(left, right)}, {view, parameters})
  const ranges = await pass(rangesPass, undefined)
  return {
    ...rows,
    plan,
    summaries: projection.sources.map(
      (source, slot) => rows.summaries[source] ?? {min: ranges[2 * slot], max: ranges[2 * slot + 1], missingCount: 0},
    ),
    pass,
    map: ({name}, parameters, carry) => rows.map({name: viewed(name)}, {view, parameters}, carry),
  }
}
