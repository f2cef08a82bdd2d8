// Under a small limit, cells are shells around one anchor. Two near rows lie about equally far from it, so a query needs
// only a few shells, however many columns there are. Exact duplicates then cost little more than a sort.
import {hashKeys} from '../../core/random.ts'
import {binOf} from '../quantiles/keys.ts'
import type {Homes} from './engine.ts'

/** A shell is about this many times thinner than the band that a query needs. */
const SHELLS_A_BAND = 4
const SAMPLES_A_SHELL = 16

/** A random mix of the sample. It leans where the rows spread most, and whole numbers do not tie in their distance from it. */
export function anchorAmong(sample: Float32Array, centre: Float32Array): Float32Array {
  const count = sample.length / centre.length
  const anchor = centre.slice()
  for (let point = 0; point < count; point++) {
    const weight = (hashKeys(point) / 2 ** 32 - 0.5) * Math.sqrt(12 / count)
    for (let at = 0; at < centre.length; at++) anchor[at] += weight * (sample[point * centre.length + at] - centre[at])
  }
  return anchor
}

/** The share of the sample's pairs that shells around this anchor cannot rule out. */
export function bandShareOf(sample: Float32Array, anchor: Float32Array, limit: number): number {
  const distances = Array.from({length: sample.length / anchor.length}, (_, point) =>
    Math.sqrt(anchor.reduce((sum, value, at) => sum + (sample[point * anchor.length + at] - value) ** 2, 0)),
  )
  const nearCountOf = (own: number): number =>
    distances.filter((other) => Math.abs(other - own) <= Math.sqrt(limit)).length - 1
  return distances.reduce((sum, own) => sum + nearCountOf(own), 0) / distances.length ** 2
}

export const shellCountFor = (bandShare: number): number => Math.ceil(SHELLS_A_BAND / bandShare)

/** Between shells that hold about equally many of `rows`, as the bits of squared distances. Those sort as the floats do. */
export function edgesOf(homes: Homes, rows: Uint32Array, shellCount: number): Uint32Array {
  const length = SAMPLES_A_SHELL * shellCount
  const sample = Uint32Array.from({length}, (_, at) => homes[2 * rows[hashKeys(at) % rows.length] + 1]).sort()
  return Uint32Array.from({length: shellCount - 1}, (_, edge) => sample[(edge + 1) * SAMPLES_A_SHELL])
}

/** Moves each home from the anchor's one cell to its shell. */
export function intoShells(homes: Homes, edges: Uint32Array): Homes {
  for (let at = 0; at < homes.length; at += 2) homes[at] = binOf(homes[at + 1], edges)
  return homes
}
