// Small files as text: problems for genetic algorithms, and starting centroids.
import type {Run} from '../core/run.ts'
import type {FormatOptions} from '../core/table.ts'
import {ByteQueue} from '../formats/byte-queue.ts'
import {openBytes} from '../formats/bytes.ts'
import * as complaints from '../formats/csv/complaints.ts'
import {asText, decoderOf, narrowEncodingOf, type TextSource} from '../formats/csv/encoding.ts'
import {readHead} from '../formats/csv/head.ts'
import {countLines} from '../formats/csv/lines.ts'
import {parseNumber} from '../formats/csv/numbers.ts'
import {watchOddRecords} from '../formats/csv/odd-records.ts'
import {fits, takeSample} from '../formats/csv/sample.ts'
import {Splitter} from '../formats/csv/splitter.ts'
import {refuseForeign} from '../formats/detect.ts'
import {BrokenStream, errorAt, fileError} from '../formats/faults.ts'
import {MAX_SMALL_FILE_BYTES} from '../formats/limits.ts'
import {freshWorkspace} from '../formats/workspace.ts'
import {namesOf} from './matching.ts'
import {tell, warnOfSkipped} from './traces.ts'

export interface Records {
  path: string
  /** The header's, or `--names`, or 1, 2, … */
  names: string[]
  hasHeader: boolean
  rows: {line: number; cells: string[]}[]
  skippedCount: number
  /** A cell as a number in the file's style, or NaN. */
  numberOf(this: void, cell: string): number
}

async function readWhole(path: string, encoding: string | undefined): Promise<{source: TextSource; bytes: Buffer}> {
  const raw = await openBytes(path, 'many')
  try {
    await refuseForeign(raw)
    const source = await asText(raw, encoding)
    const queue = new ByteQueue(source.chunks())
    await queue.fill(MAX_SMALL_FILE_BYTES + 1)
    queue.close()
    const {failure, length} = queue
    if (length > MAX_SMALL_FILE_BYTES) {
      const text = `is larger than the limit of ${MAX_SMALL_FILE_BYTES / 2 ** 20} MiB for a file that is read whole.`
      throw fileError(path, 'limit', text, 'Check that it is the right file.')
    }
    const bytes = queue.peek(length)
    if (failure)
      throw failure instanceof BrokenStream ? errorAt(path, 1 + countLines(bytes), failure.complaint) : failure
    return {source, bytes}
  } finally {
    raw.close()
  }
}

/** The decoded text of a file, a gzip file or stdin (`-`), without a byte-order mark. */
export async function readText(path: string, format: Pick<FormatOptions, 'encoding'> = {}): Promise<string> {
  const {source, bytes} = await readWhole(path, format.encoding)
  return decoderOf(source.cellEncoding ?? (await narrowEncodingOf(bytes)))(bytes)
}

/** Every cell of a small delimited text, in any dialect. `path` is for messages. */
export async function parseRecords(text: string, path: string, format: FormatOptions, run: Run): Promise<Records> {
  const bytes = Buffer.from(text)
  const chunks = async function* (): AsyncGenerator<Buffer> {
    yield bytes
  }
  const head = await readHead({path, isLive: false, cellEncoding: 'utf-8', chunks, close: () => {}}, {format, run})
  if (!head?.recordCount)
    throw fileError(path, 'no-rows', 'has no rows.', 'If its only line is data, pass --no-header.')
  const {columnCount, style} = head.dialect
  const splitter = new Splitter(freshWorkspace(), bytes, true)
  const remarks = watchOddRecords(splitter, head.dialect)
  const rows: Records['rows'] = []
  const skipped: string[] = []
  const all = {recordCount: Infinity, cellCount: Infinity}
  for (const {cells, state, lineOffset} of takeSample(splitter, splitter.start + head.dataStart, all, true).records) {
    const line = head.firstLine + lineOffset
    if (fits(cells, columnCount)) rows.push({line, cells: cells.slice(0, columnCount)})
    else {
      const complaint = complaints.badRecord(state, cells.length, columnCount)
      if (format.onBadRow !== 'skip' || complaint.code === 'limit') throw errorAt(path, line, complaint)
      skipped.push(skipped.length === 0 ? errorAt(path, line, complaint).message : '')
    }
  }
  for (const remark of remarks.values()) tell(remark, path, head.firstLine, run)
  warnOfSkipped(skipped.length, skipped[0], run)
  return {
    path,
    names: namesOf({names: head.names, columnCount}, format.names),
    hasHeader: head.names !== undefined,
    rows,
    skippedCount: skipped.length,
    numberOf: (cell) => parseNumber(cell.trim(), style),
  }
}
