import {UserError} from '../core/errors.ts'
import {type Notice, Run, type RunOptions} from '../core/run.ts'
import type {Column, FormatOptions, Input, Schema} from '../core/table.ts'
import type {FileFormat, Source, SourceBlock} from '../formats/source.ts'
import {
  type ColumnOptions,
  chooseFeatures,
  defaultLabel,
  type FeatureRules,
  placesByVector,
  wholeColumns,
  withPlaces,
} from './columns.ts'
import {exactField} from './exact.ts'
import {openSteppedSource} from './stepped.ts'

export interface InspectOptions extends FormatOptions, ColumnOptions, RunOptions {
  threads?: number
}

export interface ColumnReport {
  name: string
  type: Column['kind']
  /** Of a vector, whose places all count in its range and its gaps. */
  length?: number
  /** Of a numeric column that has a number. */
  min: number | null
  max: number | null
  /** Of any other column. Counting stops at `MAX_DISTINCT_COUNT`. */
  distinct: number | null
  missing: number
  /** Cells of a numeric column that are no finite numbers. A job that uses the column stops at the first. */
  unreadable: number
  identifier: boolean
  /** What each job would do with the column, given the same flags. */
  kmeans: 'feature' | 'skipped'
  bayes: 'gaussian' | 'categorical' | 'label' | 'skipped'
}

export interface InspectReport {
  files: (FileFormat & {path: string; rows: number})[]
  rows: number
  /** Records with the wrong number of cells or an open quote. */
  badRows: number
  columns: ColumnReport[]
  warnings: Notice[]
  notes: Notice[]
  timings: Record<string, number>
}

export const MAX_DISTINCT_COUNT = 100_000

class Tally {
  min = Infinity
  max = -Infinity
  missing = 0
  unreadable = 0
  readonly texts = new Set<string>()

  add({values = new Float64Array(), dictionaries}: SourceBlock, slot: number): void {
    let {min, max} = this
    for (let at = slot; at < values.length; at += dictionaries.length) {
      const value = values[at]
      if (Number.isNaN(value)) this.missing++
      else if (!Number.isFinite(value)) this.unreadable++
      else {
        if (value < min) min = value
        if (value > max) max = value
      }
    }
    Object.assign(this, {min, max})
    for (const text of dictionaries[slot] ?? []) if (this.texts.size < MAX_DISTINCT_COUNT) this.texts.add(text)
  }
}

function usedColumns(schema: Schema, options: ColumnOptions, rules: FeatureRules): Set<number> {
  try {
    return new Set(chooseFeatures(schema, options, rules, new Run()).map((at) => schema.columns[at].placeOf ?? at))
  } catch (error) {
    if (error instanceof UserError && error.code === 'no-columns') return new Set()
    throw error
  }
}

async function survey(source: Source, options: InspectOptions, run: Run): Promise<InspectReport> {
  const {schema} = source
  const label = defaultLabel(schema)
  const forKMeans = usedColumns(schema, options, {reserved: [], kinds: ['number']})
  const forBayes = usedColumns(schema, options, {reserved: [label], kinds: ['number', 'text']})
  const files = source.paths.map((path, index) => ({path, ...source.formats[index], rows: 0}))
  const [wholes, places] = [wholeColumns(schema), placesByVector(schema)]
  const tallies = wholes.map(() => new Tally())
  const fields = withPlaces(schema, wholes).map((column) => exactField(schema, column))
  let badRows = 0
  for await (const block of source.read({fields}, {exact: 'lenient'})) {
    files[block.fileIndex].rows += block.rowCount
    badRows += block.trace.skippedCount
    for (const [slot, {column}] of fields.entries()) tallies[schema.columns[column].placeOf ?? column].add(block, slot)
  }
  const columns = wholes.map((column): ColumnReport => {
    const {name, kind, isIdentifier} = schema.columns[column]
    const {min, max, missing, unreadable, texts} = tallies[column]
    const isNumeric = kind === 'number' || kind === 'vector'
    const likelihood = isNumeric ? 'gaussian' : 'categorical'
    return {
      name,
      type: kind,
      ...(kind === 'vector' && {length: places.get(column)?.length}),
      ...(isNumeric && min <= max ? {min, max} : {min: null, max: null}),
      distinct: isNumeric ? null : texts.size,
      missing,
      unreadable,
      identifier: isIdentifier,
      kmeans: forKMeans.has(column) ? 'feature' : 'skipped',
      bayes: column === label ? 'label' : forBayes.has(column) ? likelihood : 'skipped',
    }
  })
  const rows = files.reduce((sum, file) => sum + file.rows, 0)
  return {files, rows, badRows, columns, warnings: run.warnings, notes: run.notes, timings: run.timings()}
}

/** Reads the whole input. Bad rows and cells are counted, not refused, since finding them is the purpose. */
export async function inspectTable(input: Input, options: InspectOptions = {}): Promise<InspectReport> {
  const run = new Run(options)
  const source = await openSteppedSource(input, {...options, onBadRow: 'skip'}, run, {
    reads: 'many',
    threads: options.threads,
  })
  return survey(source, options, run).finally(() => source.close())
}
