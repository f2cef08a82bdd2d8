// A sample of the loaded rows that depends on the seed alone, not on the fleet or the blocks.
import type {Dataset} from '../../core/fleet.ts'
import type {Pass} from '../../core/pass.ts'
import {drawBelow} from '../../core/random.ts'

/** By block id: each wanted row's place in the sample, and its place in the block. */
export type Picks = Record<number, [place: number, row: number][]>

export interface PickedRows {
  places: number[]
  /** f32[place][stride], starting with a row's slots. */
  cells: Float32Array
}

export const PICK_ROWS: Pass<Picks, PickedRows[]> = {
  name: 'sweep.pickRows',
  combine: (left, right) => left.concat(right),
}

/** The picks that lie in a chunk, with rows counted from the chunk's start. */
export function picksIn(
  blocks: readonly {id: number; start: number}[],
  picks: Picks,
): {places: number[]; rows: number[]} {
  const found = blocks.flatMap(({id, start}) => (picks[id] ?? []).map(([place, row]) => [place, start + row]))
  return {places: found.map(([place]) => place), rows: found.map(([, row]) => row)}
}

/** One row from each of `size` equal stretches of the input, or all the rows, in order. */
export function sampledRows(rowCount: number, size: number, seed: number): number[] {
  const count = Math.min(size, rowCount)
  const startOf = (place: number): number => Math.floor((place * rowCount) / count)
  return Array.from({length: count}, (_, at) => startOf(at) + drawBelow(startOf(at + 1) - startOf(at), seed, at))
}

/** Ascending rows as f32[row][slot], as stored. */
export async function pickRows(dataset: Dataset, slots: readonly number[], rows: number[]): Promise<Float32Array> {
  const picks: Picks = {}
  let block = 0
  for (const [place, row] of rows.entries()) {
    while (dataset.blocks[block + 1]?.firstRow <= row) block++
    const {id, firstRow} = dataset.blocks[block]
    picks[id] ??= []
    picks[id].push([place, row - firstRow])
  }
  const sample = new Float32Array(rows.length * slots.length)
  for (const {places, cells} of await dataset.pass(PICK_ROWS, picks)) {
    const stride = cells.length / places.length
    for (const [at, place] of places.entries()) {
      sample.set(
        slots.map((slot) => cells[at * stride + slot]),
        place * slots.length,
      )
    }
  }
  return sample
}
