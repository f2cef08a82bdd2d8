// Turns what a job asks for into a sweep, and the sweep's partial into numbers. Each fault is a RangeError or a
// TypeError that speaks to the job's author.
import type {Narrowing} from '../../core/table.ts'
import {exponentAbove, totalAsNumber, VALUE_BITS} from '../fixed-point.ts'
import {COLUMN_PEAK, indexPeak, type Sweep, type SweepField, type SweepPartial, valuePeak} from './sweep.ts'
import type {JobOutput, JobPass, KernelInputs} from './types.ts'

const MAX_TOTAL_COUNT = 2 ** 22
const MAX_BOUND = 1e37
/** Keeps the scale within f32. */
const MIN_EXPONENT = -78
/** Rounding may carry a value a little past a bound that holds in exact arithmetic. */
const BOUND_SLACK = 1.001
/** A block's output lies in one buffer. */
const MAX_OUTPUT_COLUMNS = 256
const INPUT_KEYS = ['origin', 'unit', 'model']

function checkKeys(shape: object, title: string, ownKeys: string[]): void {
  const keys = [...ownKeys, ...INPUT_KEYS]
  const unknown = Object.keys(shape).find((key) => !keys.includes(key))
  if (unknown) throw new TypeError(`${title} has no "${unknown}"; it takes ${keys.join(', ')}`)
}

function checkName(name: string): void {
  if (!/^[A-Za-z]\w*$/.test(name)) throw new TypeError(`"${name}" cannot be a name in WGSL: use letters, digits and _`)
}

function checkCount(count: number | undefined, title: string): void {
  if (count === undefined || (Number.isInteger(count) && count >= 1)) return
  throw new RangeError(`${title} must be a whole number of at least 1, but it is ${count}`)
}

function checkNumbers(values: ArrayLike<number>, title: string, length?: number): void {
  if (!values?.length || values.length !== (length ?? values.length)) {
    throw new TypeError(`${title} must be an array of ${length === undefined ? 'numbers' : `${length} numbers`}`)
  }
  const wrong = Array.from(values).findIndex(
    (value) => typeof value !== 'number' || !Number.isFinite(Math.fround(value)),
  )
  if (wrong >= 0) throw new RangeError(`${title}[${wrong}] is ${values[wrong]}, which f32 cannot hold`)
}

function layOutFields({sums = {}, counts = {}}: JobPass): SweepField[] {
  const described = [
    ...Object.entries(sums)
      .map(([name, sum]) => ({name, kind: 'sum' as const, bound: sum?.bound, length: sum?.length}))
      .sort((left, right) => Number(left.length !== undefined) - Number(right.length !== undefined)),
    ...Object.entries(counts).map(([name, count]) => ({name, kind: 'count' as const, bound: 1, length: count?.length})),
  ]
  if (described.length === 0) throw new TypeError('a pass needs sums or counts')
  let end = 0
  return described.map((field) => {
    const {name, kind, bound, length} = field
    checkName(name)
    checkCount(length, `the length of "${name}"`)
    if (kind === 'count' && Object.hasOwn(sums, name)) throw new TypeError(`"${name}" is both a sum and a count`)
    if (!(bound >= 0 && bound <= MAX_BOUND)) {
      throw new RangeError(`the sum "${name}" needs a bound from 0 to ${MAX_BOUND}, but it has ${bound}`)
    }
    const exponent = Math.max(MIN_EXPONENT, exponentAbove(bound * BOUND_SLACK))
    end += length ?? 1
    return {...field, offset: end - (length ?? 1), scale: kind === 'sum' ? 2 ** (VALUE_BITS - 1 - exponent) : 1}
  })
}

export interface StoredColumn extends Narrowing {
  slot: number
  missingCount?: number
}

export function planSweep(pass: JobPass, columns: readonly StoredColumn[], label?: Sweep['label']): Sweep {
  checkKeys(pass, 'a pass', ['sums', 'counts', 'parts'])
  const {parts: partCount = 1} = pass
  checkCount(partCount, 'parts')
  const fields = layOutFields(pass)
  const totalCount = fields.reduce((sum, {length = 1}) => sum + length, 0)
  if (partCount * totalCount > MAX_TOTAL_COUNT) {
    throw new RangeError(`a partial holds at most ${MAX_TOTAL_COUNT} numbers, and this has ${partCount * totalCount}`)
  }
  return {partCount, totalCount, fields, label, ...planInputs(pass, columns)}
}

export function planOutput(output: JobOutput, columns: readonly StoredColumn[], label?: Sweep['label']): Sweep {
  checkKeys(output, 'an output', ['columns'])
  let totalCount = 0
  const fields = Object.entries(output.columns ?? {}).map(([name, column]): SweepField => {
    const {length, texts} = column ?? {}
    checkName(name)
    checkCount(length, `the length of "${name}"`)
    if (texts !== undefined && (length || !Array.isArray(texts) || texts.some((text) => typeof text !== 'string'))) {
      throw new TypeError(`"${name}" takes a list of strings as its texts, and then no length`)
    }
    totalCount += length ?? 1
    return {name, kind: 'column', length, offset: totalCount - (length ?? 1), bound: 0, scale: 1}
  })
  if (totalCount === 0 || totalCount > MAX_OUTPUT_COLUMNS) {
    throw new RangeError(`an output has from 1 to ${MAX_OUTPUT_COLUMNS} columns, and this has ${totalCount}`)
  }
  return {partCount: 1, totalCount, fields, label, ...planInputs(output, columns)}
}

function planInputs(
  {origin, unit, model = {}}: KernelInputs,
  columns: readonly StoredColumn[],
): Pick<Sweep, 'slots' | 'hasGaps' | 'transform' | 'model'> {
  if (origin) checkNumbers(origin, 'origin', columns.length)
  if (unit) checkNumbers(unit, 'unit', columns.length)
  for (const [name, values] of Object.entries(model)) {
    checkName(name)
    checkNumbers(values, `model.${name}`)
  }
  const transform = new Float32Array(2 * columns.length)
  columns.forEach(({offset, scale}, column) => {
    transform[2 * column] = ((origin?.[column] ?? 0) - offset) * scale
    transform[2 * column + 1] = 1 / (scale * (unit?.[column] || 1))
    // A GPU would flush a smaller factor to 0, and with it every cell.
    if (Math.abs(transform[2 * column + 1]) < 2 ** -126) throw new RangeError(`unit[${column}] is too large for f32`)
  })
  return {
    slots: new Uint32Array(columns.map(({slot}) => slot)),
    hasGaps: columns.some(({missingCount}) => missingCount),
    transform,
    model: Object.fromEntries(Object.entries(model).map(([name, values]) => [name, new Float32Array(values)])),
  }
}

export function checkPeaks({fields, slots}: Sweep, peaks: Uint32Array): void {
  const checkIndex = (peak: number, length: number, what: string): void => {
    if (peak >= length) throw new RangeError(`the kernel used ${what} ${peak | 0}, and the last is ${length - 1}`)
  }
  checkIndex(peaks[COLUMN_PEAK], slots.length, 'column')
  const sizes = new Float32Array(peaks.slice().buffer)
  for (const [field, {name, bound, length = 1}] of fields.entries()) {
    checkIndex(peaks[indexPeak(field)], length, `"${name}" at index`)
    const size = sizes[valuePeak(field)]
    if (size <= bound * BOUND_SLACK) continue
    const value = Number.isNaN(size) ? 'NaN' : `a value of size ${Number(size.toPrecision(6))}`
    throw new RangeError(`the kernel added ${value} to "${name}", whose bound is ${bound}`)
  }
}

export function readSweep(sweep: Sweep, {totals, peaks}: SweepPartial): Record<string, number[]> {
  checkPeaks(sweep, peaks)
  function valuesOf({offset, scale, length = 1}: SweepField): number[] {
    const values: number[] = []
    for (let start = offset; start < sweep.partCount * sweep.totalCount; start += sweep.totalCount) {
      for (let index = 0; index < length; index++) values.push(totalAsNumber(totals, start + index) / scale)
    }
    return values
  }
  return Object.fromEntries(sweep.fields.map((field) => [field.name, valuesOf(field)]))
}
