// One pass of a row kernel, as it travels to the workers and as its partial comes back.

import type {Broadcast} from '../../core/broadcast.ts'
import type {Pass, RowMap} from '../../core/pass.ts'
import {addTotals, type Totals} from '../fixed-point.ts'
import type {UserModule} from '../user-code/module.ts'
import type {UserWgsl} from '../user-code/wgsl.ts'
import type {BuiltInKernelName} from './built-in.ts'

/** A named sum, count or column of output. Each part holds sums without a length first, then the other sums, then the counts. */
export interface SweepField {
  name: string
  kind: 'sum' | 'count' | 'column'
  /** Absent for a single number. */
  length?: number
  /** Where it starts among a part's totals. */
  offset: number
  bound: number
  /** The power of two by which a value becomes an integer. */
  scale: number
}

export interface Sweep {
  partCount: number
  /** Totals a part. */
  totalCount: number
  fields: SweepField[]
  /** By column. */
  slots: Uint32Array
  /** Whether any of them has a missing cell. */
  hasGaps: boolean
  /** f32[column][2]. A cell is (stored − first) × second. */
  transform: Float32Array
  label?: {slot: number; classes: readonly string[]}
  model: Record<string, Float32Array>
}

export interface UserSweep extends Sweep {
  module: UserModule
  kernel: string
  wgsl?: UserWgsl
}

export interface SweepPartial {
  /** [part][total] */
  totals: Totals
  /**
   * The largest things that the kernel asked for, by which the combiner finds a fault on any worker: a column, then for
   * each field an index and the bits of a value's size as f32. A NaN has the largest bits of all.
   */
  peaks: Uint32Array
}

/** One block's output by row. */
export interface SweptRows extends Pick<SweepPartial, 'peaks'> {
  /** [field][row][index]. NaN where the kernel set none. */
  values: Float32Array
}

export const isByRow = ({fields}: Sweep): boolean => fields[0].kind === 'column'

export const COLUMN_PEAK = 0
export const indexPeak = (field: number): number => 1 + 2 * field
export const valuePeak = (field: number): number => 2 + 2 * field
export const peakCountOf = ({fields}: Sweep): number => 1 + 2 * fields.length

function combineSweeps(left: SweepPartial, right: SweepPartial): SweepPartial {
  return {
    totals: addTotals(left.totals, right.totals),
    peaks: left.peaks.map((peak, index) => Math.max(peak, right.peaks[index])),
  }
}

export const USER_SWEEP: Pass<UserSweep, SweepPartial> = {name: 'sweep.user', combine: combineSweeps}

export const USER_ROWS: RowMap<Broadcast<UserSweep>, SweptRows> = {name: 'sweep.userRows'}

export const BUILT_IN_SWEEP: Pass<Sweep & {kernel: BuiltInKernelName}, SweepPartial> = {
  name: 'sweep.builtIn',
  combine: combineSweeps,
}

/** For each of a chunk's codes, the position of its text among the classes. */
export function classesByCode({label}: Sweep, dictionaries: readonly (readonly string[] | null)[]): Uint32Array {
  const positions = new Map(label?.classes.map((text, position) => [text, position]))
  return Uint32Array.from((label && dictionaries[label.slot]) ?? [], (text) => positions.get(text) ?? 0)
}
