// What a job returned, as text.
import {messageOf, UserError} from '../../core/errors.ts'
import type {TableOutput} from '../../formats/writing/table-output.ts'

function plainValue(_: string, value: unknown): unknown {
  if (ArrayBuffer.isView(value) || value instanceof Set) return [...(value as Iterable<unknown>)]
  if (value instanceof Map) return Object.fromEntries(value)
  return typeof value === 'bigint' ? String(value) : value
}

/** The result as JSON would hold it. Typed arrays and sets become arrays, and maps become objects. */
export function plainResult(result: unknown): unknown {
  try {
    return JSON.parse(JSON.stringify(result, plainValue) ?? 'null')
  } catch (cause) {
    throw new UserError(`The job's result cannot be printed: ${messageOf(cause).split('\n')[0]}.`, {
      code: 'bad-user-code',
      cure: 'Return text, or data that JSON can hold.',
      cause,
    })
  }
}

const isScalar = (value: unknown): boolean => value === null || typeof value !== 'object'
const isList = (value: unknown): value is unknown[] => Array.isArray(value) && value.every(isScalar)

/** A header and rows, if the plain result is a list of records whose values are scalars or lists of scalars. */
export function tableOf(result: unknown): string[][] | undefined {
  const isRecord = (row: unknown): boolean =>
    !isScalar(row) &&
    !Array.isArray(row) &&
    Object.values(row as object).every((cell) => isScalar(cell) || isList(cell))
  if (!Array.isArray(result) || result.length === 0 || !result.every(isRecord)) return undefined
  const names = [...new Set(result.flatMap((row) => Object.keys(row)))]
  const cellOf = (row: object, name: string): string =>
    [Object.getOwnPropertyDescriptor(row, name)?.value].flat().join(' ')
  return [names, ...result.map((row) => names.map((name) => cellOf(row, name)))]
}

/** JSON with each list of scalars on one line, so that a matrix reads as one. */
function indented(value: unknown, indent: string): string {
  if (isScalar(value) || isList(value)) return JSON.stringify(value)
  const inner = `${indent}  `
  const lines = Object.entries(value as object).map(
    ([name, item]) => `\n${inner}${Array.isArray(value) ? '' : `${JSON.stringify(name)}: `}${indented(item, inner)}`,
  )
  return Array.isArray(value) ? `[${lines.join()}\n${indent}]` : `{${lines.join()}\n${indent}}`
}

/** Text stays as it is, and anything else becomes JSON. */
export function resultText(result: unknown): string {
  if (result === null) return ''
  if (typeof result === 'string') return result.endsWith('\n') ? result : `${result}\n`
  return `${indented(result, '')}\n`
}

/** A list of records is written as a table. */
export function writeResult(output: TableOutput, result: unknown): Promise<void> {
  const [names, ...rows] = tableOf(result) ?? []
  return names
    ? output.writeTable({columns: names.map((name) => ({name})), rows})
    : output.writeDocument(resultText(result))
}
