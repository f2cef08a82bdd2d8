// Undoes the simplest --derive steps: those that take one column through functions which lose nothing.
import {connect} from '../../formats/duckdb/open.ts'
import {definitionOf} from '../../table/steps/row-steps.ts'
import {functionOf, type Node, Syntax} from '../../table/steps/syntax.ts'
import type {StoredStep} from './stored.ts'

type Undo = (value: number) => number

export interface Inverse {
  /** The column that the values go back to. */
  source: string
  undo: Undo
}

const UNARY: Record<string, Undo | undefined> = {
  ln: Math.exp,
  log: (value) => 10 ** value,
  log10: (value) => 10 ** value,
  log2: (value) => 2 ** value,
  exp: Math.log,
  sqrt: (value) => value ** 2,
  cbrt: (value) => value ** 3,
  asinh: Math.sinh,
  '-': (value) => -value,
}

type UndoWith = (value: number, constant: number) => number

/** Where the constant comes second, and where it comes first. */
const BINARY: Record<string, [UndoWith | undefined, UndoWith?] | undefined> = {
  '+': [(value, added) => value - added, (value, added) => value - added],
  '-': [(value, taken) => value + taken, (value, whole) => whole - value],
  '*': [(value, factor) => value / factor, (value, factor) => value / factor],
  '/': [(value, divisor) => value * divisor, (value, whole) => whole / value],
  log: [undefined, (value, base) => base ** value],
}

const argumentsOf = (node: Node): Node[] => node.arguments?.map(({expression}) => expression) ?? []

function constantOf(node: Node): number {
  const [first, second] = argumentsOf(node)
  return functionOf(node) === '-' && !second ? -constantOf(first) : Number(node.literal?.text)
}

function undoOf(node: Node): Undo | undefined {
  // A longer name is a field of a struct.
  if (node.class === 'COLUMN_REF') return node.column_names?.length === 1 ? (value) => value : undefined
  const parts = argumentsOf(node)
  const at = parts.findIndex((part) => Number.isNaN(constantOf(part)))
  const constant = parts.length === 2 && at >= 0 ? constantOf(parts[1 - at]) : Number.NaN
  const binary = Number.isNaN(constant) ? undefined : BINARY[functionOf(node)]?.[at]
  const outer = parts.length === 1 ? UNARY[functionOf(node)] : binary && ((value: number) => binary(value, constant))
  const inner = outer && at >= 0 ? undoOf(parts[at]) : undefined
  return outer && inner && ((value) => inner(outer(value)))
}

/** For each of the columns after `steps`, as far back as it can be undone. */
export async function inversesOf(
  steps: readonly StoredStep[],
  columns: readonly string[],
): Promise<(Inverse | undefined)[]> {
  const database = await connect()
  const syntax = new Syntax(database)
  const inverses = new Map<string, Inverse>()
  try {
    for (const step of steps) {
      const isSimple = 'derive' in step && step.reads.length === 1
      const undo = isSimple && undoOf(await syntax.expression('', definitionOf('', step.derive).expression, []))
      const {source = step.reads[0], undo: earlier = (value: number) => value} = inverses.get(step.reads[0]) ?? {}
      for (const name of step.makes) inverses.delete(name)
      if (undo) inverses.set(step.makes[0], {source, undo: (value) => earlier(undo(value))})
    }
  } finally {
    database.close()
  }
  return columns.map((name) => inverses.get(name))
}
