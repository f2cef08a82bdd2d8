import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import {foldsOfRows} from '../../../primitives/classifiers/folds.ts'
import type {Totals} from '../../../primitives/fixed-point.ts'
import {
  type CoarseMomentsPartial,
  type CountParameters,
  emptyCoarseMoments,
  emptyFineMoments,
  type FixedSlot,
  type Fold,
  labelCountOf,
  type MomentsParameters,
  type MomentsPartial,
} from '../kernels.ts'
import {addMomentLimbs, fineLimbs, firstLimbOf, type Limb, planCounts} from '../limbs.ts'
import {packTables, quadsOf} from '../packing.ts'
import {bayesWasm} from './wasm.ts'

const COARSE_LIMBS: Limb[] = [
  {moment: 'weights', shift: 0},
  {moment: 'sums', shift: 0},
  {moment: 'squares', shift: 0},
  {moment: 'squares', shift: 32},
]
const QUAD_WORDS = 12
/** More could overflow a 64-bit limb. */
const MOST_FINE_ROWS = 2 ** 22

const weightArguments = (weights?: FixedSlot): number[] => (weights ? [weights.slot, 2 ** weights.exponent] : [-1, 1])

/** The address of each row's fold from `firstRow` on, or 0 if every row counts, and the fold that does. */
function foldArguments(chunk: CpuChunk, fold: Fold | undefined, firstRow = 0): number[] {
  if (!fold) return [0, 0]
  return [
    firstRow + chunk.cached('bayes.folds', fold.folds.key, () => chunk.copyIn(foldsOfRows(chunk, fold.folds))),
    fold.index,
  ]
}

export function sumMoments(chunk: CpuChunk, parameters: MomentsParameters): CoarseMomentsPartial {
  const {labels, columns} = parameters
  const classCount = labelCountOf(chunk, labels)
  const quads = quadsOf(columns)
  const packed = new Float32Array(quads.length * QUAD_WORDS)
  const places: {quad: number; part: number}[] = []
  for (const [quad, {index, columns: own}] of quads.entries()) {
    new Uint32Array(packed.buffer)[quad * QUAD_WORDS + 8] = 4 * index
    for (const [part, column] of own.entries()) {
      if (column < 0) continue
      packed[quad * QUAD_WORDS + part] = 2 ** columns[column].exponent
      packed[quad * QUAD_WORDS + 4 + part] = 2 ** -columns[column].exponent
      places[column] = {quad, part}
    }
  }
  const sumCount = classCount * quads.length * 4 * COARSE_LIMBS.length
  const [table, sums, rounded] = [chunk.copyIn(packed), chunk.allocate(8 * sumCount), chunk.allocate(16 * quads.length)]
  const rows = [chunk.rows, chunk.rowCount, chunk.width, labels.slot, ...foldArguments(chunk, parameters.fold)]
  bayesWasm(chunk).sumMoments(...rows, table, quads.length, sums, rounded)

  const byQuad = chunk.view(Uint32Array, sums, 2 * sumCount)
  const words = new Uint32Array(2 * classCount * columns.length * COARSE_LIMBS.length)
  for (let code = 0, at = 0; code < classCount; code++) {
    for (const {quad, part} of places) {
      for (let limb = 0; limb < COARSE_LIMBS.length; limb++) {
        const source = 2 * (((code * quads.length + quad) * COARSE_LIMBS.length + limb) * 4 + part)
        words[at++] = byQuad[source]
        words[at++] = byQuad[source + 1]
      }
    }
  }
  const partial = emptyCoarseMoments(parameters)
  addMomentLimbs(partial, chunk, parameters, COARSE_LIMBS, {words, wordCount: 2})
  const flags = chunk.view(Uint32Array, rounded, 4 * quads.length)
  partial.rounded.set(places.map(({quad, part}) => flags[4 * quad + part] & 1))
  return partial
}

export function sumFineMoments(chunk: CpuChunk, parameters: MomentsParameters): MomentsPartial {
  const {labels, columns, weights} = parameters
  const limbs = fineLimbs(weights !== undefined)
  const limbLayout = [firstLimbOf(limbs, 'sums'), firstLimbOf(limbs, 'squares'), limbs.length]
  const sumCount = labelCountOf(chunk, labels) * columns.length * limbs.length
  const table = chunk.copyIn(Float64Array.from(columns.flatMap(({slot, exponent}) => [2 ** exponent, slot])))
  const sums = chunk.allocate(8 * sumCount)
  const partial = emptyFineMoments(parameters)
  for (let first = 0; first < chunk.rowCount; first += MOST_FINE_ROWS) {
    const rows = [chunk.rows + first * chunk.width * 4, Math.min(MOST_FINE_ROWS, chunk.rowCount - first), chunk.width]
    bayesWasm(chunk).sumFineMoments(
      ...rows,
      labels.slot,
      ...foldArguments(chunk, parameters.fold, first),
      ...weightArguments(weights),
      table,
      columns.length,
      sums,
      ...limbLayout,
    )
    const words = chunk.view(Uint32Array, sums, 2 * sumCount)
    addMomentLimbs(partial, chunk, parameters, limbs, {words, wordCount: 2})
    words.fill(0)
  }
  return partial
}

export function countValues(chunk: CpuChunk, parameters: CountParameters): Totals[] {
  const plan = planCounts(chunk, parameters)
  const [tables, edges] = [chunk.copyIn(packTables(plan.tables)), chunk.copyIn(plan.edges)]
  const limbs = chunk.allocate(8 * plan.limbCount)
  const rows = [
    chunk.rows,
    chunk.rowCount,
    chunk.width,
    parameters.labels.slot,
    ...foldArguments(chunk, parameters.fold),
  ]
  bayesWasm(chunk).countValues(
    ...rows,
    ...weightArguments(parameters.weights),
    tables,
    plan.tables.length,
    edges,
    limbs,
  )
  return plan.collect({words: chunk.view(Uint32Array, limbs, 2 * plan.limbCount), wordCount: 2})
}
