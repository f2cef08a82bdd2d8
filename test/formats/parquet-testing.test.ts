// Apache Parquet's own test files, against pyarrow.
import {readdirSync, readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {wholeColumns} from '../../src/table/columns.ts'
import {repositoryPath, scratchFolder} from '../support/cli.ts'
import {needsPython, needsSharedData, sharedPath} from '../support/needs.ts'
import {python} from '../support/python.ts'
import {blocksOf, carriedOf, failureOf, withSource} from './support.ts'

const scratch = scratchFolder()
const pathOf = (name: string) => sharedPath('data/parquet-testing', name)

const REFUSALS = {
  'byte_stream_split_extended.gzip.parquet': 'BYTE_STREAM_SPLIT',
  'encrypt_columns_plaintext_footer.parquet.encrypted': 'encrypt',
  'int96_from_spark.parquet': 'INT96',
  'map_no_value.parquet': 'MAP_KEY_VALUE',
  'uniform_encryption.parquet.encrypted': 'encrypt',
  'column_chunk_key_value_metadata.parquet': 'no rows',
}

/** Null is the empty cell without quotes. */
const cellsOf = (record: string) =>
  Array.from(record.matchAll(/(?<=^|,)(?:"((?:[^"]|"")*)"|[^,]*)/gs), ([plain, quoted]) =>
    quoted === undefined ? plain || null : quoted.replaceAll('""', '"'),
  )

const carried = (name: string, wants = (_name: string) => true) =>
  withSource(pathOf(name), {}, async (source) => {
    const carry = wholeColumns(source.schema).filter((column) => wants(source.schema.columns[column].name))
    const rows = carriedOf(await blocksOf(source, {fields: [], carry, carriesTypes: true})).map(cellsOf)
    return {names: carry.map((column) => source.schema.columns[column].name), rows}
  })

describe('parquet-testing', () => {
  needsSharedData()
  needsPython()

  it("gives pyarrow's values", async () => {
    const names = readdirSync(pathOf('')).filter((name) => name.includes('.parquet') && !(name in REFUSALS))
    const tables = {}
    for (const name of names) tables[pathOf(name)] = await carried(name)
    const partly = 'byte_stream_split_extended.gzip.parquet'
    tables[pathOf(partly)] = await carried(partly, (name) => !/^(float16|flba5|decimal)_byte/.test(name))
    const script = readFileSync(repositoryPath('test/formats/parquet-testing.py'), 'utf8')
    const {differences, cellCount} = python(script, scratch.write('tables.json', JSON.stringify(tables)))
    expect(differences).toEqual([])
    expect(names.length).toBeGreaterThan(45)
    expect(cellCount).toBeGreaterThan(50_000)
  })

  it.each(Object.entries(REFUSALS))('refuses %s, and says why', async (name, feature) => {
    const error = await failureOf(carried(name))
    expect(error.exitCode).toBe(2)
    expect(error.message.replace(name, '')).toContain(feature)
  })
})
