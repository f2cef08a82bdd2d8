import {Run} from '../../src/core/run.ts'
import type {Field, FormatOptions, Input, LoadPlan} from '../../src/core/table.ts'
import type {ReadOptions, Source, SourceBlock, SourceOptions} from '../../src/formats/source.ts'
import {openSource} from '../../src/table/open.ts'

export const numberField = (column: number, more = {}): Field => ({
  kind: 'number',
  column,
  missing: 'keep',
  offset: 0,
  scale: 1,
  ...more,
})
export const textField = (column: number, more = {}): Field => ({kind: 'text', column, missing: 'keep', ...more})

export const planOfAll = ({schema}: Source): LoadPlan => ({
  fields: schema.columns.map(({kind}, column) => (kind === 'number' ? numberField(column) : textField(column))),
})

export async function blocksOf(source: Source, plan: LoadPlan, options: ReadOptions = {}) {
  const blocks: SourceBlock[] = []
  for await (const block of source.read(plan, options)) blocks.push(block)
  return blocks
}

/** Numbers, texts, and null for a missing cell. */
export const rowsOf = (blocks: SourceBlock[]) =>
  blocks.flatMap(({rowCount, cells, values = cells, dictionaries}) =>
    Array.from({length: rowCount}, (_, row) =>
      dictionaries.map((texts, slot) => {
        const value = values[row * dictionaries.length + slot]
        return Number.isNaN(value) ? null : texts ? texts[value] : value
      }),
    ),
  )

export async function withSource<Result>(
  input: Input,
  format: FormatOptions,
  use: (source: Source, run: Run) => Promise<Result>,
  options: Partial<SourceOptions> = {},
) {
  const run = new Run()
  const source = await openSource(input, format, run, {reads: 'many', ...options})
  return use(source, run).finally(() => source.close())
}

/** Every column as the kind that was inferred, in f64. */
export const readTable = (input: Input, format: FormatOptions = {}, options: ReadOptions = {}) =>
  withSource(input, format, async (source, run) => ({
    names: source.schema.columns.map(({name}) => name),
    rows: rowsOf(await blocksOf(source, planOfAll(source), {exact: 'strict', ...options})),
    schema: source.schema,
    warnings: run.warnings,
    notes: run.notes,
  }))

/** One line of CSV for each record. */
export const carriedOf = (blocks: SourceBlock[]) =>
  blocks.flatMap(({carried: {bytes, ends}}) =>
    [...ends].map((end, row) => Buffer.from(bytes.subarray(ends[row - 1], end)).toString()),
  )

export const failureOf = (work: Promise<unknown>) =>
  work.then(
    () => Promise.reject(new Error('The input was accepted.')),
    (error) => error,
  )
