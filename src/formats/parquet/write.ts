import {ByteWriter, type ColumnSource, ParquetWriter, type SchemaElement} from 'hyparquet-writer'
import type {Run} from '../../core/run.ts'
import type {Field} from '../../core/table.ts'
import type {Write} from '../../output/sink.ts'
import {shown} from '../faults.ts'
import type {Source, SourceBlock} from '../source.ts'

/** Small row groups, so that every thread of a later reader gets some. */
const GROUP_CELL_COUNT = 1 << 21

function cellsOf(blocks: readonly SourceBlock[], slot: number): (number | string | null)[] {
  const column: (number | string | null)[] = []
  for (const {cells, values = cells, dictionaries} of blocks) {
    const texts = dictionaries[slot]
    for (let at = slot; at < values.length; at += dictionaries.length) {
      column.push(Number.isNaN(values[at]) ? null : texts ? texts[values[at]] : values[at])
    }
  }
  return column
}

export async function writeParquet(
  source: Source,
  fields: Field[],
  float32: boolean,
  write: Write,
  run: Run,
): Promise<void> {
  const columns = fields.map(({column}) => source.schema.columns[column])
  const elementOf = ({name, kind}: (typeof columns)[number]): SchemaElement =>
    kind === 'number'
      ? {name, type: float32 ? 'FLOAT' : 'DOUBLE', repetition_type: 'OPTIONAL'}
      : {name, type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'OPTIONAL'}
  const bytes = new ByteWriter()
  const schema = [{name: 'root', num_children: columns.length}, ...columns.map(elementOf)]
  const writer = new ParquetWriter({writer: bytes, schema, statistics: false, createdBy: 'gpumine'})
  const flush = async (): Promise<void> => {
    await write(bytes.getBytes())
    bytes.index = 0
  }

  let [blocks, rowCount] = [[] as SourceBlock[], 0]
  const writeGroup = async (): Promise<void> => {
    const columnData = columns.map(({name, kind, distinctShare, isIdentifier}, slot): ColumnSource => {
      const data = cellsOf(blocks, slot)
      if (isIdentifier && data.some((cell) => typeof cell === 'number' && Math.abs(cell) >= 2 ** (float32 ? 24 : 53))) {
        run.warn(
          'digits-lost',
          `Column ${shown(name)} holds IDs with more digits than a float keeps. CSV keeps them all.`,
        )
      }
      // Floats that seldom repeat do not compress, and load fastest as they are.
      return kind === 'number' && distinctShare > 0.5
        ? {name, data, encoding: 'PLAIN', codec: 'UNCOMPRESSED'}
        : {name, data}
    })
    await writer.write({columnData, rowGroupSize: rowCount})
    await flush()
    ;[blocks, rowCount] = [[], 0]
  }
  for await (const block of source.read({fields}, float32 ? {} : {exact: 'strict'})) {
    blocks.push(block)
    rowCount += block.rowCount
    if (rowCount * fields.length >= GROUP_CELL_COUNT) await writeGroup()
  }
  if (rowCount > 0) await writeGroup()
  await writer.finish()
  await flush()
}
