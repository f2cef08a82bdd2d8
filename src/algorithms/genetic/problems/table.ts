// A problem's table: small enough to keep as text, so that the answer can repeat its rows as they were written.
import {refuseFlag, UserError} from '../../../core/errors.ts'
import type {Run} from '../../../core/run.ts'
import type {FormatOptions, Schema} from '../../../core/table.ts'
import {displayName} from '../../../core/terminal-text.ts'
import {endsWithTotals} from '../../../formats/csv/totals.ts'
import {shown} from '../../../formats/faults.ts'
import {type ColumnList, resolveColumn, resolveColumns} from '../../../table/columns.ts'
import {expandPaths} from '../../../table/paths.ts'
import {parseRecords, type Records, readText} from '../../../table/records.ts'
import {warnOfSkipped} from '../../../table/traces.ts'

export interface ProblemTable {
  names: string[]
  rows: string[][]
}

export interface ProblemText {
  path: string
  text: string
  /** Where steps made the text: how to read it, in place of the file's format. */
  format?: FormatOptions
}

/** A line of a format that is split at blanks. */
export interface Line {
  number: number
  words: string[]
}

export interface NumberColumn {
  column: number
  range?: [least: number, most: number]
  /** For a number outside the range. */
  cure?: string
}

export function badProblem(
  path: string,
  line: number | undefined,
  fault: string,
  cure: string,
  column?: string,
): UserError {
  return new UserError(`${displayName(path)}${line ? `:${line}` : ''}: ${fault}`, {file: path, line, column, cure})
}

/** Totals of such numbers stay within f32. */
export const isUsableNumber = (value: number): boolean => Math.abs(value) < 1e30

/** `numbers` count from 1. */
export const pickRows = ({names, rows}: ProblemTable, numbers: number[]): ProblemTable => ({
  names,
  rows: numbers.map((number) => rows[number - 1]),
})

/** Without a file, stdin. */
export async function readProblemText(file: string | undefined, format: FormatOptions, run: Run): Promise<ProblemText> {
  const [path, ...others] = await expandPaths(file ?? [])
  if (others.length > 0) refuseFlag(`${file} matches ${1 + others.length} files.`, 'Name one problem.')
  if (!format.steps?.length) return {path, text: await readText(path, format)}
  return {path, ...(await (await import('../../../table/stepped-text.ts')).readSteppedText(path, format, run))}
}

export class TextTable {
  readonly path: string
  readonly names: string[]
  readonly hasNames: boolean
  private rows: Records['rows']
  private readonly records: Records
  private readonly format: FormatOptions
  private readonly run: Run

  static async of({path, text, format: own}: ProblemText, given: FormatOptions, run: Run): Promise<TextTable> {
    const format = own ?? given
    const records = await parseRecords(text, path, format, run)
    const last = records.rows.at(-1)
    if (last && endsWithTotals(records.rows.map(({cells}) => cells))) {
      const place = `${displayName(path)}:${last.line}`
      run.warn('total-row', `${place} looks like a row of totals, and is used like any other. If it is one, remove it.`)
    }
    return new TextTable(records, format, run)
  }

  private constructor(records: Records, format: FormatOptions, run: Run) {
    this.path = records.path
    this.names = records.names
    this.hasNames = records.hasHeader || format.names !== undefined
    this.rows = records.rows
    this.records = records
    this.format = format
    this.run = run
  }

  get cells(): ProblemTable {
    return {names: this.names, rows: this.rows.map(({cells}) => cells)}
  }

  get lines(): Records['rows'] {
    return this.rows
  }

  get droppedCount(): number {
    return this.records.skippedCount + this.records.rows.length - this.rows.length
  }

  column(item: string | number, flag: string): number {
    return resolveColumn(item, this.schema, flag)
  }

  columns(list: ColumnList, flag: string): number[] {
    return resolveColumns(list, this.schema, flag)
  }

  /** The one column whose name fits. Where several do, it is for the user to say. */
  named(pattern: RegExp): number | undefined {
    const found = this.names.flatMap((name, column) => (pattern.test(name) ? [column] : []))
    return found.length === 1 ? found[0] : undefined
  }

  /** Those that hold mostly numbers. Among more than two, one that only counts the rows is left out. */
  numericColumns(): number[] {
    const values = this.names.map((_, column) => this.rows.map(({cells}) => this.numberOf(cells[column])))
    const numeric = values.flatMap((list, column) =>
      2 * list.filter(Number.isFinite).length >= list.length ? [column] : [],
    )
    const countsRows = (list: number[]): boolean =>
      (list[0] === 0 || list[0] === 1) && list.every((value, row) => value === list[0] + row)
    return numeric.length > 2 && countsRows(values[numeric[0]]) ? numeric.slice(1) : numeric
  }

  /** By column, then by row. Under `--on-bad-row skip`, a row with a bad cell leaves the table. */
  numbers(wanted: NumberColumn[]): number[][] {
    const faults: UserError[] = []
    this.rows = this.rows.filter((row) => {
      const fault = wanted.map((column) => this.faultIn(row, column)).find(Boolean)
      if (fault && this.format.onBadRow !== 'skip') throw fault
      if (fault) faults.push(fault)
      return !fault
    })
    if (this.rows.length === 0)
      throw faults[0] ?? badProblem(this.path, undefined, 'no row can be read.', 'Check the file.')
    warnOfSkipped(faults.length, faults[0]?.message, this.run)
    return wanted.map(({column}) => this.rows.map(({cells}) => this.numberOf(cells[column])))
  }

  numberOf(cell: string): number {
    return this.format.na?.includes(cell.trim()) ? Number.NaN : this.records.numberOf(cell)
  }

  private get schema(): Schema {
    return {columns: this.names.map((name) => ({name}))} as Schema
  }

  private faultIn({line, cells}: Records['rows'][number], {column, range, cure}: NumberColumn): UserError | undefined {
    const value = this.numberOf(cells[column])
    const [least, most] = range ?? [-Infinity, Infinity]
    if (isUsableNumber(value) && value >= least && value <= most) return undefined
    const name = this.names[column]
    const refusal = (fault: string, advice = 'Correct the cell, or remove the row.'): UserError =>
      badProblem(this.path, line, `column "${name}" holds ${shown(cells[column])}, which is ${fault}.`, advice, name)
    if (Number.isNaN(value)) return refusal('not a number')
    if (!isUsableNumber(value)) return refusal('too large')
    return refusal(value < least ? `below ${least}` : `above ${most}`, cure)
  }
}
