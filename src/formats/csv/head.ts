// Reads as much of a text as it takes to know its dialect, its header and its first rows.
import type {UserError} from '../../core/errors.ts'
import {ByteQueue} from '../byte-queue.ts'
import {BrokenStream, errorAt, fileError} from '../faults.ts'
import {HEAD_CELL_COUNT, HEAD_ROW_COUNT, MAX_COLUMN_COUNT, MAX_RECORD_BYTES} from '../limits.ts'
import {MissingCells} from '../missing.ts'
import type {FileContext} from '../table-file.ts'
import {freshWorkspace} from '../workspace.ts'
import {type ArffTop, arffTop, isArff} from './arff.ts'
import * as complaints from './complaints.ts'
import {guessPunctuation, isDelimiter, namedDelimiter, namedQuote} from './delimiter.ts'
import type {Punctuation, RowShape, TextHead} from './dialect.ts'
import {decoderOf, narrowEncodingOf, type TextSource} from './encoding.ts'
import {findTop} from './header.ts'
import {countLines, linesBeforeNonUtf8} from './lines.ts'
import {looksNumeric} from './numbers.ts'
import {COMMENT_MARKS, watchOddRecords} from './odd-records.ts'
import {refuseSplitColumn, remarkOnTop, styleOf} from './remarks.ts'
import {fits, type Sample, type SampleRecord, takeSample} from './sample.ts'
import {Split, Splitter} from './splitter.ts'

const FIRST_BYTES = 1 << 18
const MOST_BYTES = 4 * MAX_RECORD_BYTES
/** How long a pipe that is read once may take over its first rows before they must do. */
const PATIENCE_MS = 1000

/** The spare records make up for titles and the header. */
const SAMPLE_SIZE = {recordCount: HEAD_ROW_COUNT + 128, cellCount: HEAD_CELL_COUNT + 4 * MAX_COLUMN_COUNT}

interface Sampled extends Sample {
  splitter: Splitter
  punctuation: Punctuation
  isDelimiterGuessed: boolean
  arff?: ArffTop
  /** Above the sample. */
  lineCount: number
}

function sampleText(text: Buffer, isFinal: boolean, source: TextSource, {format}: FileContext): Sampled {
  const decode = decoderOf(source.cellEncoding)
  const isDeclared = format.skip === undefined && isArff(decode(text.subarray(0, 1 << 16)))
  const arff = isDeclared ? arffTop(decode(text), source.path) : undefined
  const splitter = new Splitter(freshWorkspace(), text, isFinal, source.cellEncoding)
  const isMarked = text.length >= 3 && decoderOf()(text.subarray(0, 3)) === ''
  let [from, lineCount] = [splitter.start + (isMarked ? 3 : 0), 0]
  for (; lineCount < (arff?.lineCount ?? format.skip ?? 0) && from < splitter.end; lineCount++) {
    from = splitter.nextLine(from)
  }
  const firstLine = splitter.workspace.bytes.toString('latin1', from, Math.min(from + 256, splitter.end))
  const separator = /^"?sep=(.)"?[,;\t ]*[\r\n]/i.exec(firstLine)?.slice(1).find(isDelimiter)
  if (separator) [from, lineCount] = [splitter.nextLine(from), lineCount + 1]
  const delimiter = format.delimiter ?? separator
  const quote = format.quote ?? (arff && text.includes("'", from - splitter.start) ? "\\'" : undefined)
  const punctuation = guessPunctuation(splitter, from, {
    delimiter: delimiter === undefined ? undefined : namedDelimiter(delimiter),
    quote: quote === undefined ? undefined : namedQuote(quote),
  })
  const {records, wantsMore} = takeSample(splitter.use(punctuation), from, SAMPLE_SIZE)
  const lacksRows = isDeclared && !arff
  return {
    records,
    wantsMore: wantsMore || lacksRows,
    splitter,
    punctuation,
    isDelimiterGuessed: delimiter === undefined,
    arff,
    lineCount,
  }
}

/** Of the columns that are mostly numbers, those in which a text is all but surely out of place. */
function pureColumns(records: readonly SampleRecord[], columns: number[], missing: MissingCells): number[] {
  const rows = records.slice(0, 64).filter(({cells}) => cells.length > 0 && !COMMENT_MARKS.includes(cells[0][0]))
  const isText = (cell = ''): boolean => cell !== '' && !looksNumeric(cell) && !missing.hasGap(cell)
  return columns.filter((column) => rows.filter(({cells}) => isText(cells[column])).length <= rows.length / 5)
}

function commentMarksFor(records: readonly SampleRecord[], columnCount: number, numericColumns: number[]): string {
  const rowStartsWith = (mark: string): boolean =>
    records.some(
      ({cells}) =>
        cells[0]?.startsWith(mark) &&
        fits(cells, columnCount) &&
        numericColumns.every((column) => looksNumeric(cells[column])),
    )
  return COMMENT_MARKS.filter((mark) => !rowStartsWith(mark)).join('')
}

/** The records from `start` on, as the scanner will read them now that it knows what a row is. */
function rowRecords({splitter}: Sampled, start: number, first: SampleRecord[], shape: RowShape): SampleRecord[] {
  const {columnCount, commentMarks, header} = shape
  const isOdd = ({cells, lineCount}: SampleRecord): boolean =>
    lineCount > 1 || !fits(cells, columnCount) || cells[0] === header?.cells[0] || commentMarks.includes(cells[0][0])
  if (!first.some(isOdd)) return first
  watchOddRecords(splitter, shape)
  const lineShift = countLines(splitter.workspace.bytes.subarray(start, first[0].start)) - first[0].lineOffset
  const {records} = takeSample(splitter, start, SAMPLE_SIZE, true)
  return records.map((record) => ({...record, lineOffset: record.lineOffset - lineShift}))
}

function describe(text: Buffer, sampled: Sampled, source: TextSource, context: FileContext): TextHead | undefined {
  const {
    records,
    punctuation,
    arff,
    lineCount,
    splitter: {start: base},
  } = sampled
  const {path} = source
  const {format, earlier} = context
  if (records.length === 0) return undefined
  const lineOf = (record: SampleRecord): number => 1 + lineCount + record.lineOffset
  const last = records[records.length - 1]
  if (last.state === Split.tooLong) throw errorAt(path, lineOf(last), complaints.TOO_LONG)
  if (last.cells.length > MAX_COLUMN_COUNT) throw errorAt(path, lineOf(last), complaints.TOO_WIDE)

  const missing = new MissingCells(format.na)
  const found = findTop(arff ? records.filter(({cells}) => !cells[0]?.startsWith('%')).concat(last) : records, {
    header: arff ? false : format.header,
    isAtTop: format.skip !== undefined || arff !== undefined,
    namedCount: (arff ?? format).names?.length,
    expectedNames: earlier?.names ?? format.knownNames,
    isMissing: (cell) => cell === '' || missing.hasGap(cell),
  })
  const {titleCount, names, subheaderCount} = found
  const columnCount = arff?.names.length ?? found.columnCount
  const top = records[titleCount]
  // Rows of empty cells right below the header are not in the sample, but they are records.
  const dataStart = (names ? records[titleCount + subheaderCount].end : top.start) - base
  const first = records.slice(titleCount + (names ? 1 + subheaderCount : 0))
  const numericColumns = pureColumns(first, found.numericColumns, missing).filter((column) => column < columnCount)
  const headerStart = text.toString('latin1', top.start - base, Math.min(top.start + 8, top.end) - base)
  const mayRecur = names && top.cells.length === columnCount && !top.cells.every(looksNumeric)
  const shape: RowShape = {
    ...punctuation,
    columnCount,
    numericColumns,
    na: format.na,
    header: mayRecur ? {cells: top.cells, start: headerStart.replace(/[\r\n].*/s, '')} : undefined,
    commentMarks: arff ? '%' : commentMarksFor(first, columnCount, numericColumns),
    isGuessed: {delimiter: sampled.isDelimiterGuessed, quote: format.quote === undefined, encoding: !format.encoding},
  }
  const below = rowRecords(sampled, base + dataStart, first, shape)
  const rows = below
    .filter(({cells}) => fits(cells, columnCount))
    .map(({cells}) => (cells.length > columnCount ? cells.slice(0, columnCount) : cells))
  if (rows.length === 0 && below.length > 0 && format.onBadRow !== 'skip') {
    throw errorAt(path, lineOf(below[0]), complaints.badRecord(below[0].state, below[0].cells.length, columnCount))
  }
  const style = styleOf(rows, punctuation.delimiter, path, context)
  const head: TextHead = {
    dialect: {...shape, style, encoding: source.cellEncoding},
    names: arff?.names ?? names,
    kinds: arff?.kinds,
    rows,
    recordCount: below.length,
    skippedLineCount: lineOf(top) - 1,
    dataStart,
    dataEnd: (below.at(-1) ?? last).end - base,
    firstLine: lineOf(top) + countLines(text.subarray(top.start - base, dataStart)),
  }
  const badLineCount =
    source.encoding === 'utf-8' ? linesBeforeNonUtf8(text.subarray(top.start - base, head.dataEnd)) : undefined
  if (badLineCount !== undefined) throw errorAt(path, lineOf(top) + badLineCount, complaints.NOT_UTF8)
  if (titleCount === 1 && format.delimiter === undefined) refuseSplitColumn(head, records[0], path)
  if (!arff) remarkOnTop(head, top.cells, found, path, context)
  return head
}

function binaryError(path: string): UserError {
  const cure = 'Give CSV, TSV, Parquet or .npy, plain or compressed. If it is text, name its --encoding or --delimiter.'
  return fileError(path, 'not-a-table', 'holds binary data, not a table.', cure)
}

/** Hive's delimiter is a control character. */
function isBinary(start: Uint8Array, delimiter = ''): boolean {
  const isControl = (byte: number): boolean => byte < 9 || (byte > 13 && byte < 26)
  const controlCount = start.filter((byte) => isControl(byte) && byte !== delimiter.charCodeAt(0)).length
  return controlCount >= 4 && controlCount * 32 >= start.length
}

/** Undefined for a text that holds no record. */
export async function readHead(source: TextSource, context: FileContext): Promise<TextHead | undefined> {
  const queue = new ByteQueue(source.chunks())
  try {
    for (let length = FIRST_BYTES; ; ) {
      const isFilled = await queue.fill(length + 1, source.isLive ? PATIENCE_MS : undefined)
      context.run.signal.throwIfAborted()
      const text = queue.peek(length)
      const isFinal = queue.hasEnded && queue.length <= length
      if (isBinary(text.subarray(0, 4096), context.format.delimiter)) throw binaryError(source.path)
      if (isFinal && queue.failure) {
        const {failure} = queue
        // A zero in its first line makes a binary file pass for UTF-16, until it is decoded.
        const isGarbled = failure instanceof BrokenStream && failure.complaint.code === 'bad-encoding'
        if (isGarbled && text.length === 0 && !context.format.encoding) throw binaryError(source.path)
        throw failure instanceof BrokenStream ? errorAt(source.path, 1 + countLines(text), failure.complaint) : failure
      }
      const lines = isFinal ? text : text.subarray(0, Math.max(0, text.lastIndexOf(10), text.lastIndexOf(13)))
      source.cellEncoding ??= await narrowEncodingOf(lines)
      const sampled = sampleText(text, isFinal, source, context)
      const isAllThereIs =
        isFinal || (isFilled ? length >= MOST_BYTES && sampled.records.length > 0 : sampled.records.length > 1)
      if (!sampled.wantsMore || isAllThereIs) {
        const head = describe(text, sampled, source, context)
        if (head || isFinal) return head && {...head, sizeBytes: isFinal ? text.length : undefined}
      }
      if (!sampled.wantsMore || (isFilled && length >= MOST_BYTES)) {
        const text = `has no row within the limit of ${MOST_BYTES / 2 ** 20} MiB or a million empty lines.`
        throw fileError(source.path, 'limit', text, 'Check that it is a table, and the value of --skip.')
      }
      if (isFilled) length *= 4
    }
  } finally {
    queue.close()
  }
}
