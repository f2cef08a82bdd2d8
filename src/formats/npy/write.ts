import type {Write} from '../../output/sink.ts'
import type {Source} from '../source.ts'

function npyHeader(rowCount: number, columnCount: number, float32: boolean): Buffer {
  const description = `{'descr': '<f${float32 ? 4 : 8}', 'fortran_order': False, 'shape': (${rowCount}, ${columnCount}), }`
  // The items start at byte 128, which keeps them aligned.
  return Buffer.from(`\x93NUMPY\x01\x00\x76\x00${description.padEnd(117)}\n`, 'latin1')
}

export async function writeNpy(source: Source, columns: number[], float32: boolean, write: Write): Promise<void> {
  const fields = columns.map((column) => ({kind: 'number', column, missing: 'keep', offset: 0, scale: 1}) as const)
  const options = float32 ? {} : ({exact: 'strict'} as const)
  // The header holds the row count, and the output may be a pipe, so the input is read twice.
  let rowCount = 0
  for await (const block of source.read({fields}, options)) rowCount += block.rowCount
  await write(npyHeader(rowCount, columns.length, float32))
  for await (const {cells, values = cells} of source.read({fields}, options)) await write(new Uint8Array(values.buffer))
}
