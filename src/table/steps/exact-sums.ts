// Aggregates as parts that merge in any order. DuckDB's own sum of doubles depends on the order of its threads.
import type {Shortcut} from '../../core/stages.ts'
import {isFloat, isNumber} from '../../formats/duckdb/sql.ts'

export interface Part {
  /** Over rows. */
  first: string
  type: string
  /** Over the parts that lie in the column `id`. */
  merge(id: string): string
  /** For `first`. The first that applies is taken. */
  shortcuts?: Omit<Shortcut, 'slow'>[]
}

export interface Merging {
  parts: Part[]
  /** The aggregate's value, from the ids of its parts. */
  value(ids: string[]): string
}

const UNIT = 2n ** 62n

const total = (sql: string, type = 'HUGEINT'): Part => ({
  first: sql,
  type,
  merge: (id) => `sum(${id})::${type}`,
})

/**
 * A double is cut into a whole number, a count of 2^−62, and a rest. The first two are added as 128-bit integers. Only
 * tiny, huge and infinite values have a rest, and those are kept and added in ascending order.
 */
function sumOfDoubles(x: string): Merging {
  const whole = `CASE WHEN abs(${x}) < ${UNIT}e0 THEN trunc(${x}) END`
  const fraction = `trunc((${x} - ${whole}) * ${UNIT}e0)`
  const rest = `coalesce(${x} - ${whole} - ${fraction} / ${UNIT}e0, ${x})`
  const isShort = `max(abs(${x})) < ${UNIT}e0`
  const isWhole = `${isShort} AND max(abs(${x} - trunc(${x}))) = 0`
  const hasNoRest = `${isShort} AND min(abs(nullif(${x}, 0))) >= 1 / 1024`
  const wholes: Part = {
    ...total(`sum((${whole})::BIGINT)`),
    shortcuts: [{condition: isShort, fast: `sum(trunc(${x})::BIGINT)`}],
  }
  const fractions: Part = {
    ...total(`sum((${fraction})::BIGINT)`),
    shortcuts: [
      {condition: isWhole, fast: '0'},
      {condition: isShort, fast: `sum(trunc((${x} - trunc(${x})) * ${UNIT}e0)::BIGINT)`},
    ],
  }
  const rests: Part = {
    shortcuts: [isWhole, hasNoRest].map((condition) => ({condition, fast: 'NULL::DOUBLE[]'})),
    type: 'DOUBLE[]',
    first: `list(${rest}) FILTER (${rest} <> 0)`,
    merge: (id) => `flatten(list(${id}) FILTER (${id} IS NOT NULL))`,
  }
  return {
    parts: [wholes, fractions, rests],
    value([wholeId, fractionId, restsId]) {
      const [high, low] = [`${wholeId}::HUGEINT`, `${fractionId}::HUGEINT`]
      const fixed = `CASE WHEN abs(${high}) < ${UNIT} THEN (${high} * ${UNIT} + ${low})::DOUBLE / ${UNIT}e0 ELSE (${high} + ${low} // ${UNIT})::DOUBLE END`
      return `CASE WHEN ${restsId} IS NULL THEN ${fixed} ELSE coalesce(${fixed}, 0) + list_sum(list_sort(${restsId})) END`
    },
  }
}

function sumOf(x: string, type: string): Merging {
  if (isFloat(type)) return sumOfDoubles(`${x}::DOUBLE`)
  const scale = /^DECIMAL\(\d+, ?(\d+)/.exec(type)?.[1]
  return {parts: [total(`sum(${x})`, scale && `DECIMAL(38,${scale})`)], value: ([id]) => id}
}

/** For an aggregate of the column `x`. Undefined for one that does not merge. */
export function mergingOf(name: string, x: string, type: string): Merging | undefined {
  const count: Part = total(`count(${x})`, 'BIGINT')
  if (x !== '*') count.shortcuts = [{condition: `count(${x}) = count(*)`, fast: 'count(*)'}]
  if (name === 'count' || name === 'count_star') return {parts: [count], value: ([id]) => id}
  if (name === 'min' || name === 'max') {
    return {parts: [{first: `${name}(${x})`, type, merge: (id) => `${name}(${id})`}], value: ([id]) => id}
  }
  if (!['sum', 'avg', 'mean', 'count_if'].includes(name) || !(isNumber(type) || type === 'BOOLEAN')) return undefined
  const sum = sumOf(type === 'BOOLEAN' ? `${x}::INTEGER` : x, type)
  if (name === 'sum' || name === 'count_if') return sum
  return {parts: [count, ...sum.parts], value: ([id, ...ids]) => `(${sum.value(ids)})::DOUBLE / ${id}`}
}
