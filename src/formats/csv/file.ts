// Cuts delimited text into pieces: a file by position, and a stream at the ends of records.
import {displayName} from '../../core/terminal-text.ts'
import {ByteQueue} from '../byte-queue.ts'
import type {ByteSource} from '../bytes.ts'
import {type DiskFile, readBytes} from '../disk.ts'
import {BrokenStream} from '../faults.ts'
import type {HeadCell} from '../head.ts'
import {HEAD_ROW_COUNT, MAX_RECORD_BYTES} from '../limits.ts'
import {MissingCells} from '../missing.ts'
import {blockBytesOf, type Cut, type FileContext, type TableFile} from '../table-file.ts'
import {freshWorkspace} from '../workspace.ts'
import {TOO_LONG} from './complaints.ts'
import type {Dialect, TextHead} from './dialect.ts'
import {asText, narrowEncodingOf, type TextSource} from './encoding.ts'
import {readHead} from './head.ts'
import {lineAt} from './lines.ts'
import {looksNumeric, type NumberStyle, parseNumber} from './numbers.ts'
import {watchOddRecords} from './odd-records.ts'
import type {CsvPiece} from './parse.ts'
import {Splitter} from './splitter.ts'
import {endsWithTotals} from './totals.ts'

/** How long rows may wait in a pipe that is read once. */
const PATIENCE_MS = 100
const USUAL_COMPRESSION_RATIO = 5
const QUOTE_NAMES: Record<string, string> = {'': 'none', '\\"': 'backslash'}

function* piecesOfFile(file: DiskFile, dataStart: number, dialect: Dialect, cut: Cut): Generator<CsvPiece> {
  // The thread that uploads pays for each block, so thousands of them are better made twice as large.
  const {totalBytes, maxBlockBytes = Infinity} = cut
  const blockBytes =
    totalBytes > 2 ** 32
      ? 2 * blockBytesOf({...cut, totalBytes: totalBytes / 2, maxBlockBytes: maxBlockBytes / 2})
      : blockBytesOf(cut)
  for (let start = dataStart; start < file.sizeBytes; start += blockBytes) {
    const limit = Math.min(start + blockBytes, file.sizeBytes)
    yield {format: 'csv', blockCount: 1, dialect, text: file, start, limit, isStartKnown: start === dataStart}
  }
}

/** The length of the whole records at the front of a text that goes on. */
function wholeRecordBytes(text: Buffer, dialect: Dialect): number {
  if (dialect.quote !== '' && text.includes(dialect.quote.slice(-1))) {
    const splitter = new Splitter(freshWorkspace(), text, false, dialect.encoding)
    const {workspace, start, end} = splitter
    watchOddRecords(splitter, dialect)
    return workspace.scanner.skimRecords(start, end) - start
  }
  const afterFeed = text.lastIndexOf(10) + 1
  // A return at the very end may be half of a CRLF.
  return afterFeed + text.subarray(afterFeed, -1).lastIndexOf(13) + 1
}

async function* piecesOfStream(
  source: TextSource,
  head: TextHead,
  dialect: Dialect,
  cut: Cut,
): AsyncGenerator<CsvPiece> {
  const queue = new ByteQueue(source.chunks(true))
  try {
    await queue.fill(head.dataStart)
    queue.drop(head.dataStart)
    for (let start = head.dataStart, leastBytes = 0; !queue.hasEnded || queue.length > 0 || queue.failure; ) {
      // Where the size is unknown, blocks grow with what has come so far.
      const totalBytes = Number.isFinite(cut.totalBytes) ? cut.totalBytes : Math.max(start, 1 << 18)
      const length = Math.max(leastBytes, blockBytesOf({...cut, totalBytes}))
      const isFilled = await queue.fill(length + 1, source.isLive ? PATIENCE_MS : undefined)
      const isLast = queue.hasEnded && queue.length <= length
      const text = queue.peek(length)
      const wholeBytes = isLast && !queue.failure ? text.length : wholeRecordBytes(text, dialect)
      if (wholeBytes === 0) {
        if (isLast && queue.failure) throw queue.failure
        // A slow pipe can end after all its records have been sent on.
        if (isLast) return
        if (text.length > MAX_RECORD_BYTES + 1) throw new BrokenStream(TOO_LONG)
        if (isFilled) leastBytes = 2 * length
        else await queue.fill(queue.length + 1)
        continue
      }
      queue.drop(wholeBytes)
      dialect.encoding ??= await narrowEncodingOf(text.subarray(0, wholeBytes))
      const limit = start + wholeBytes
      yield {
        format: 'csv',
        blockCount: 1,
        dialect,
        text: text.subarray(0, wholeBytes),
        start,
        limit,
        isStartKnown: true,
      }
      ;[start, leastBytes] = [limit, 0]
    }
  } finally {
    queue.close()
  }
}

function headCellOf(cell: string, style: NumberStyle, missing: MissingCells): HeadCell {
  const value = parseNumber(cell, style)
  if (Number.isNaN(value)) return missing.hasGap(cell) ? Number.NaN : looksNumeric(cell) ? Infinity : cell
  return missing.numbers.includes(value) ? Number.NaN : value
}

/** This code runs once, before V8 has warmed to it, so the built-ins do most of the work. */
function headRowOf(cells: readonly string[], style: NumberStyle, missing: MissingCells): HeadCell[] {
  if (style.decimal !== '.' || missing.numbers.length > 0) return cells.map((cell) => headCellOf(cell, style, missing))
  const row: HeadCell[] = cells.map(Number)
  // Number() reads a blank cell as 0.
  if (row.every(Boolean)) return row
  for (let at = 0; at < row.length; at++)
    if (!row[at] && cells[at] !== '0') row[at] = headCellOf(cells[at], style, missing)
  return row
}

const TAIL_BYTES = 1 << 14

/** Roughly split. The end of a long stream is not in sight. */
function lastRows({seekable}: TextSource, {rows, sizeBytes}: TextHead): string[][] {
  if (!seekable) return sizeBytes ? rows : []
  const tail = readBytes(seekable, Math.max(0, seekable.sizeBytes - TAIL_BYTES), TAIL_BYTES).toString('latin1')
  const lines = tail.split(/[\r\n]+/).filter((line) => /\w/.test(line))
  return lines.map((line) => line.split(/[,;|\t]|\s(?=[-\d])/))
}

/** Undefined for a file that holds no record. */
export async function openCsv(bytes: ByteSource, context: FileContext): Promise<TableFile | undefined> {
  const source = await asText(bytes, context.format.encoding)
  const head = await readHead(source, context)
  if (!head) return undefined
  const {path, seekable, stored, compression} = source
  if (endsWithTotals(lastRows(source, head))) {
    context.run.warn(
      'totals-row',
      `${displayName(path)}: the last row looks like totals, but is read as data. If so, remove it.`,
    )
  }
  const {dialect, names, kinds, dataStart, dataEnd} = head
  const {delimiter, quote, style, columnCount} = dialect
  const guessedBytes = stored ? stored.sizeBytes * (compression ? USUAL_COMPRESSION_RATIO : 1) : Infinity
  const sizeBytes = head.sizeBytes ?? Math.max(guessedBytes, dataEnd)
  const missing = new MissingCells(context.format.na)
  return {
    path,
    format: {
      format: 'csv',
      compression,
      encoding: source.encoding ?? source.cellEncoding ?? 'utf-8',
      dialect: kinds && 'arff',
      delimiter,
      quote: QUOTE_NAMES[quote] ?? quote,
      decimal: style.decimal,
      header: names !== undefined,
      skip: head.skippedLineCount,
    },
    names,
    columnCount,
    declared: Array.from({length: columnCount}, (_, at) => ({
      kind: kinds?.[at],
      hasLeadingZeros: head.rows.some((cells) => cells[at]?.[0] === '0' && /^0\d+$/.test(cells[at])) || undefined,
    })),
    head: head.rows.slice(0, HEAD_ROW_COUNT).map((cells) => headRowOf(cells, style, missing)),
    estimatedRowCount:
      head.recordCount && Math.round((head.recordCount * (sizeBytes - dataStart)) / (dataEnd - dataStart)),
    sizeBytes,
    pieces: (cut) =>
      seekable ? piecesOfFile(seekable, dataStart, dialect, cut) : piecesOfStream(source, head, dialect, cut),
    lineAt: (start) => (start <= dataStart ? head.firstLine : lineAt(source.chunks(), start)),
  }
}
