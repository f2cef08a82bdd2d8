// A table of nothing but components goes into an array as numbers. As cells of text it takes five times as long.
import type {Extent, Table} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import type {Field} from '../../core/table.ts'
import type {TableOutput} from '../../formats/writing/table-output.ts'
import {allNames, type ColumnOptions} from '../../table/columns.ts'
import {cellsMap, projectMap} from '../pca/passes.ts'

/** Undefined, with nothing written, for any other table or output. */
export async function writeComponents(
  table: Table,
  output: TableOutput,
  {columns, exclude}: ColumnOptions,
  run: Run,
): Promise<Extent | undefined> {
  const {schema} = table
  const last = table.steps.at(-1)?.step
  const isAlone = last && 'compute' in last && last.compute === projectMap.name && last.keeps.length === 0
  if (output.format !== 'npy' || !isAlone || (columns ?? exclude) !== undefined) return undefined
  const fields = schema.columns.map(
    (_, column): Field => ({kind: 'number', column, missing: 'keep', offset: 0, scale: 1}),
  )
  const blocks = table.stream({fields, fixedNarrowing: true}, cellsMap, undefined, {operationsPerRow: 0, onCpu: true})
  const results = [{kind: 'number' as const, names: allNames(schema), valuesOf: (cells: Float32Array) => cells}]
  await run.stage('write', () => output.writeRows(blocks, {schema, results}, run))
  return blocks.extent
}
