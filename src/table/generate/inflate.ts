import {UserError} from '../../core/errors.ts'
import {Run} from '../../core/run.ts'
import type {FormatOptions, Input} from '../../core/table.ts'
import type {Source} from '../../formats/source.ts'
import {carriedColumn} from '../../formats/writing/columns.ts'
import {type ColumnOptions, wholeColumns, resolveColumns} from '../columns.ts'
import {exactNumberField, keptCells} from '../exact.ts'
import {openSteppedSource} from '../stepped.ts'
import {checkGenerateOptions, type GenerateOptions, type Recipe, writeRepeated} from './repeat.ts'
import {COPIED, type Templates} from './rows.ts'

export interface InflateOptions extends GenerateOptions, FormatOptions, Pick<ColumnOptions, 'exclude'> {}

const NOISE_SHARE = 0.01

/** Welford's method, in the rows' order. */
function deviationsOf(templates: readonly Templates[], width: number): Float64Array {
  const [counts, means, squares] = [0, 1, 2].map(() => new Float64Array(width))
  for (const {values} of templates) {
    for (let at = 0, slot = 0; at < values.length; at++, slot = slot + 1 === width ? 0 : slot + 1) {
      const step = values[at] - means[slot]
      if (Number.isNaN(step)) continue
      means[slot] += step / ++counts[slot]
      squares[slot] += step * (values[at] - means[slot])
    }
  }
  return squares.map((sum, slot) => Math.sqrt(sum / Math.max(1, counts[slot])))
}

async function recipeOf(source: Source, {exclude, names: givenNames}: InflateOptions): Promise<Recipe> {
  const {schema} = source
  const excluded = new Set(exclude === undefined ? [] : resolveColumns(exclude, schema, '--exclude'))
  const all = wholeColumns(schema)
  const isNoisy = (column: number): boolean => schema.columns[column].kind === 'number' && !excluded.has(column)
  const noisy = all.filter(isNoisy)
  const plan = {
    fields: noisy.map(exactNumberField),
    carry: all.filter((column) => !isNoisy(column)),
    respells: true,
  }
  const templates: Templates[] = []
  for await (const block of source.read(plan, {exact: 'strict'})) {
    if (block.rowCount > 0)
      templates.push({rowCount: block.rowCount, values: block.values as Float64Array, texts: keptCells(block)})
  }
  if (templates.length === 0)
    throw new UserError('No row of the input could be read.', {code: 'no-rows', cure: 'See gpumine inspect.'})

  const spreads = new Float64Array(all.length).fill(COPIED)
  for (const [slot, deviation] of deviationsOf(templates, noisy.length).entries()) {
    const {name} = schema.columns[noisy[slot]]
    if (!Number.isFinite(deviation)) {
      throw new UserError(`Column "${name}" is too large to take noise.`, {
        column: name,
        cure: 'Keep it as it is with --exclude.',
      })
    }
    spreads[noisy[slot]] = NOISE_SHARE * deviation
  }
  const columns = all.map((column) => ({
    ...carriedColumn(schema.columns[column]),
    ...(isNoisy(column) && {type: 'DOUBLE'}),
  }))
  return {columns, hasHeader: schema.hasHeader || givenNames !== undefined, spreads, templates, drawsTemplates: false}
}

/** Repeats a table's rows in order, with Gaussian noise of 1% of each numeric column's standard deviation. */
export async function inflateTable(input: Input, options: InflateOptions): Promise<void> {
  checkGenerateOptions(options)
  const run = new Run(options)
  const source = await openSteppedSource(input, options, run, {reads: 'many', threads: options.threads})
  const recipe = await recipeOf(source, options).finally(() => source.close())
  await writeRepeated(recipe, options, run)
}
