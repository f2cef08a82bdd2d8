import type {Chunk} from '../../../core/backend.ts'
import {addToTotal, createTotals} from '../../fixed-point.ts'
import {
  COLUMN_PEAK,
  classesByCode,
  indexPeak,
  isByRow,
  peakCountOf,
  type Sweep,
  type SweepField,
  type SweepPartial,
  type SweptRows,
  valuePeak,
} from '../sweep.ts'
import type {JobRow} from '../types.ts'

/** Adding and subtracting this rounds a number below 2^51 to an integer, ties to even. */
const ROUNDER = 1.5 * 2 ** 52
/** An f64 adds integers exactly up to 2^53. */
const PENDING_LIMIT = 2 ** 52

export type RowsInMemory = Pick<Chunk, 'width' | 'rowCount' | 'dictionaries'> & {cells(): Float32Array}

/** Runs a JavaScript row function on every row and part of a chunk. */
export function sweepRows(chunk: RowsInMemory, sweep: Sweep, visit: (row: JobRow) => void): SweepPartial & SweptRows {
  const {fields, partCount, totalCount, slots, transform} = sweep
  const cells = chunk.cells()
  const columnCount = slots.length
  const classOf = classesByCode(sweep, chunk.dictionaries)
  const totals = createTotals(partCount * totalCount)
  const pending = new Float64Array(partCount * totalCount)
  const peaks = new Uint32Array(peakCountOf(sweep))
  const peakSizes = new Float32Array(peaks.buffer)
  const values = new Float32Array(isByRow(sweep) ? chunk.rowCount * totalCount : 0).fill(Number.NaN)
  let firstCell = 0
  let firstTotal = 0

  const checked = (peak: number, index: number, count: number): number => {
    if (index >>> 0 === index && index < count) return index
    if (!Number.isInteger(index)) throw new RangeError(`an index must be a whole number, but it is ${index}`)
    peaks[peak] = Math.max(peaks[peak], index >>> 0, count)
    return 0
  }
  const stored = (column: number): number => cells[firstCell + slots[checked(COLUMN_PEAK, column, columnCount)]]

  function adder({name, offset, length, scale}: SweepField, field: number): JobRow['add'][string] {
    const add = (index: number, value?: number): void => {
      if (value === undefined) throw new TypeError(`add.${name} takes ${length ? 'an index and a value' : 'a value'}`)
      const size = Math.abs(value)
      if (size > peakSizes[valuePeak(field)] || Number.isNaN(size)) peakSizes[valuePeak(field)] = size
      const at = firstTotal + offset + index
      pending[at] += Math.fround(value) * scale + ROUNDER - ROUNDER
      if (Math.abs(pending[at]) < PENDING_LIMIT) return
      addToTotal(totals, at, pending[at])
      pending[at] = 0
    }
    if (length) return (index, value) => add(checked(indexPeak(field), index, length), value)
    return (value, surplus) => add(0, surplus === undefined ? value : undefined)
  }

  function counter({offset, length}: SweepField, field: number): JobRow['count'][string] {
    return (index = length ? Number.NaN : 0) => {
      pending[firstTotal + offset + checked(indexPeak(field), index, length ?? 1)]++
    }
  }

  function setter({name, offset, length}: SweepField, field: number): JobRow['set'][string] {
    return (first, second) => {
      const [index, value] = length ? [checked(indexPeak(field), first, length), second] : [0, first]
      if (value === undefined || (!length && second !== undefined)) {
        throw new TypeError(`set.${name} takes ${length ? 'an index and a value' : 'a value'}`)
      }
      values[offset * chunk.rowCount + (firstCell / chunk.width) * (length ?? 1) + index] = value
    }
  }

  const functionsOf = <Fn>(kind: string, make: (field: SweepField, index: number) => Fn): Record<string, Fn> =>
    Object.fromEntries(
      fields.flatMap((field, index) => (field.kind === kind ? [[field.name, make(field, index)]] : [])),
    )

  const row = {
    columnCount,
    classCount: sweep.label?.classes.length ?? 0,
    part: 0,
    cell(column: number): number {
      const value = stored(column)
      if (Number.isNaN(value)) return 0
      return Math.fround(Math.fround(value - transform[2 * column]) * transform[2 * column + 1])
    },
    isMissing: (column: number): boolean => Number.isNaN(stored(column)),
    label(): number {
      if (!sweep.label) throw new TypeError('label() needs `label: true` in the job')
      return classOf[cells[firstCell + sweep.label.slot]]
    },
    model: Object.fromEntries(Object.entries(sweep.model).map(([name, values]) => [name, [...values]])),
    add: functionsOf('sum', adder),
    count: functionsOf('count', counter),
    set: functionsOf('column', setter),
  }
  for (; firstCell < chunk.rowCount * chunk.width; firstCell += chunk.width) {
    for (let part = 0; part < partCount; part++) {
      row.part = part
      firstTotal = part * totalCount
      visit(row)
    }
  }
  for (const [at, value] of pending.entries()) addToTotal(totals, at, value)
  return {totals, peaks, values}
}
