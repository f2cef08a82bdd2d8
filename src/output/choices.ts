// Output by row where each result is one of a few texts. Copying bytes is several times faster than joining strings.
import type {MappedBlock} from '../core/fleet.ts'
import {csvCell, csvLine} from './csv.ts'
import type {Write} from './sink.ts'

export interface ChoiceOutput<Output> {
  carriedNames: readonly string[]
  resultName: string
  texts: readonly string[]
  /** By row, the place of its text. */
  choicesOf(this: void, output: Output): Uint32Array
}

const COMMA = 0x2c

/** `lines` ends with that of a record that has no row. */
function formatBlock(
  {rowCount, dropped, carried}: MappedBlock<unknown>,
  choices: Uint32Array,
  lines: Buffer[],
): Buffer {
  const recordCount = rowCount + dropped.length
  const noResult = lines[lines.length - 1]
  let size = dropped.length * noResult.length + (carried ? carried.bytes.length + recordCount : 0)
  for (let row = 0; row < rowCount; row++) size += lines[choices[row]].length
  const bytes = Buffer.allocUnsafe(size)
  let at = 0
  for (let record = 0, row = 0, from = 0; record < recordCount; record++) {
    if (carried) {
      for (const end = carried.ends[record]; from < end; from++) bytes[at++] = carried.bytes[from]
      bytes[at++] = COMMA
    }
    const isDropped = record - row < dropped.length && dropped[record - row] === record
    const line = isDropped ? noResult : lines[choices[row++]]
    for (let index = 0; index < line.length; index++) bytes[at++] = line[index]
  }
  return bytes.subarray(0, at)
}

/** Writes what `writeByRow` would. */
export async function writeChoices<Output>(
  blocks: AsyncIterable<MappedBlock<Output>>,
  {carriedNames, resultName, texts, choicesOf}: ChoiceOutput<Output>,
  write: Write,
): Promise<void> {
  const blank = carriedNames.length === 0 ? '""' : ''
  const lines = [...texts, ''].map((text) => Buffer.from(`${csvCell(text) || blank}\n`))
  // The header waits for the first block, so that input which fails at once prints nothing.
  let header = csvLine([...carriedNames, resultName])
  for await (const block of blocks) {
    const bytes = formatBlock(block, block.output ? choicesOf(block.output) : new Uint32Array(), lines)
    await write(header ? Buffer.concat([Buffer.from(header), bytes]) : bytes)
    header = ''
  }
  if (header) await write(header)
}
