import type {Broadcast} from '../../core/broadcast.ts'
import type {Pass, RowMap, View} from '../../core/pass.ts'
import {addTotals, type Totals} from '../fixed-point.ts'
import type {Space} from '../nearest/space.ts'

/** No value is larger, so that the whole part of a product fits an f32 beside the constant that rounds it. */
export const MAX_VALUE = 2 ** 11
/** A product is rounded to a multiple of one over this, which is 44 bits of the largest. */
export const PRODUCT_SCALE = 2 ** 22
/** Products are summed in tiles of 4 × 4: those of one quad of values with another. */
export const TILE_TOTALS = 16

/** A row's value in a feature is its point in `space`, less the centre. No cell may be missing. */
export interface Centring {
  space: Space
  centres: Float32Array
}

/** One more value follows the features. It is always MAX_VALUE, so that its products are the features' sums. */
export const quadCountOf = (featureCount: number): number => Math.ceil((featureCount + 1) / 4)

/** The tiles of the lower triangle, line by line. */
export const tileCountOf = (quadCount: number): number => (quadCount * (quadCount + 1)) / 2

/** Where the total of two values' products lies. `right` is at most `left`. */
export const totalIndexOf = (left: number, right: number): number =>
  TILE_TOTALS * (tileCountOf(left >> 2) + (right >> 2)) + 4 * (left & 3) + (right & 3)

export const productsPass: Pass<Centring, Totals> = {name: 'pca.products', combine: addTotals}

/**
 * A slot is the sum of value × weight over the features in order, with every product and sum rounded to f32. No backend
 * fuses the two, so a component has the same bits wherever it is computed.
 */
export interface Projection extends Centring {
  /** f32[feature][slot], with the slots padded to whole quads. */
  weights: Float32Array
  /** By slot: the one that it copies in place of that sum, or −1. */
  sources: number[]
}

export const projectedView: View<Broadcast<Projection>> = {name: 'pca.projected'}

/** f32[row][slot], for rows that go on to other steps or to a file. On the CPU only. */
export const projectMap: RowMap<Projection, Float32Array> = {name: 'pca.project'}

/** A block's cells as they are, f32[row][slot]. On the CPU only. */
export const cellsMap: RowMap<undefined, Float32Array> = {name: 'pca.cells'}

/** f32[slot][2]: the least and the greatest cell. */
export const rangesPass: Pass<undefined, Float32Array> = {
  name: 'pca.ranges',
  combine: (left, right) => left.map((end, at) => (at % 2 === 0 ? Math.min : Math.max)(end, right[at])),
}
