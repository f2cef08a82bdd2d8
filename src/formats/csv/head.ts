// Reads as much of a text as it takes to know its dialect, its header and its first rows.
import {UserError} from '../../core/errors.ts'
import {countOf, displayName} from '../../core/terminal-text.ts'
import {ByteQueue} from '../byte-queue.ts'
import {BrokenStream, errorAt, fileError, shown} from '../faults.ts'
import {HEAD_CELL_COUNT, HEAD_ROW_COUNT, MAX_COLUMN_COUNT, MAX_RECORD_BYTES} from '../limits.ts'
import {MissingCells} from '../missing.ts'
import type {FileContext} from '../table-file.ts'
import {freshWorkspace} from '../workspace.ts'
import * as complaints from './complaints.ts'
import {guessDelimiter, isDelimiter, namedDelimiter} from './delimiter.ts'
import {decoderOf, narrowEncodingOf, type TextSource} from './encoding.ts'
import {findTop} from './header.ts'
import {countLines} from './lines.ts'
import {guessStyle, isAmbiguous, looksNumeric, type NumberStyle} from './numbers.ts'
import {fits, type SampleRecord, takeSample} from './sample.ts'
import {type Delimiter, Split, Splitter} from './splitter.ts'

export interface TextHead {
  delimiter: Delimiter
  style: NumberStyle
  names?: string[]
  columnCount: number
  /** The well-formed ones among the first rows. */
  rows: string[][]
  /** Counts bad rows too. */
  recordCount: number
  skippedLineCount: number
  /** Where the first row starts and the head's last one ends, in bytes of text. */
  dataStart: number
  dataEnd: number
  firstLine: number
  /** Known where the text ended within the head. */
  sizeBytes?: number
}

const FIRST_BYTES = 1 << 18
const MOST_BYTES = 4 * MAX_RECORD_BYTES
/** How long a pipe that is read once may take over its first rows before they must do. */
const PATIENCE_MS = 1000

interface Sampled {
  delimiter: Delimiter
  records: SampleRecord[]
  wantsMore: boolean
  /** The address of the text, and the lines above the sample. */
  base: number
  lineCount: number
}

function sampleText(text: Buffer, isFinal: boolean, source: TextSource, {format}: FileContext): Sampled {
  const splitter = new Splitter(freshWorkspace(), text, isFinal, source.cellEncoding)
  let from = splitter.start + (text.length >= 3 && decoderOf()(text.subarray(0, 3)) === '' ? 3 : 0)
  let lineCount = 0
  for (; lineCount < (format.skip ?? 0) && from < splitter.end; lineCount++) from = splitter.nextLine(from)
  const firstLine = splitter.workspace.bytes.toString('latin1', from, Math.min(from + 256, splitter.end))
  const [, declared] = /^"?sep=(.)"?[,;\t ]*[\r\n]/i.exec(firstLine) ?? []
  const isDeclared = declared !== undefined && isDelimiter(declared)
  if (isDeclared) [from, lineCount] = [splitter.nextLine(from), lineCount + 1]
  const given = format.delimiter ?? (isDeclared ? declared : undefined)
  const delimiter = given === undefined ? guessDelimiter(splitter, from) : namedDelimiter(given)
  // The spare records make up for titles and the header.
  const sample = takeSample(splitter.use(delimiter), from, HEAD_ROW_COUNT + 128, HEAD_CELL_COUNT + 4 * MAX_COLUMN_COUNT)
  return {...sample, delimiter, base: splitter.start, lineCount}
}

function styleOf(rows: string[][], delimiter: Delimiter, path: string, context: FileContext): NumberStyle {
  const {format, earlier, run} = context
  const decimal = {point: '.', dot: '.', comma: ','}[format.decimal ?? ''] ?? format.decimal
  if (decimal === '.' || decimal === ',') return {decimal, groups: true}
  if (decimal !== undefined) {
    throw new UserError(`--decimal cannot be "${decimal}".`, {code: 'bad-flag', cure: 'Give . or ,'})
  }
  const missing = new MissingCells(format.na)
  const guessed = guessStyle(rows, (cell) => cell === '' || missing.hasText(cell))
  if (guessed) return guessed
  if (earlier?.decimal === ',' && delimiter !== ',') return {decimal: ',', groups: false}
  const doubtful = delimiter === ';' && rows.flat().find((cell) => cell.includes('.') && isAmbiguous(cell))
  if (doubtful) {
    const message = `${displayName(path)}: read ${shown(doubtful)} with a decimal point. If it groups thousands, pass --decimal ,`
    run.warn('decimal-guessed', message)
  }
  return {decimal: '.', groups: false}
}

/** One cell above rows with no header may be a title, or the name of a single column whose cells were split. */
function refuseSplitColumn({delimiter, names, rows, firstLine}: TextHead, title: SampleRecord, path: string): void {
  if (names || rows.length === 0 || title.cells.length !== 1 || title.isSetApart || title.cells[0].startsWith('#'))
    return
  const lines = rows.map((cells) => cells.join(delimiter === 'blanks' ? ' ' : delimiter))
  const isOneCell = (line: string, row: number): boolean =>
    looksNumeric(line) || (delimiter === 'blanks' && !rows[row].every(looksNumeric))
  if (!lines.every(isOneCell)) return
  throw errorAt(path, firstLine, {
    code: 'ambiguous',
    text: `${shown(lines[0])} may be several cells under a title, or one cell under a header.`,
    cure: `Pass --delimiter ${delimiter} for several columns, or --delimiter ';' for one.`,
  })
}

/** Tells the user of the guesses that a person might have made otherwise. */
function remarkOnTop(head: TextHead, top: SampleRecord, titleCount: number, path: string, context: FileContext): void {
  const {format, run} = context
  const name = displayName(path)
  if (titleCount > 0) {
    run.note(
      'title-skipped',
      `${name}: skipped ${countOf(head.skippedLineCount, 'line')} above the table. Set this with --skip.`,
    )
  }
  const {knownNames} = format
  if (format.header !== undefined || knownNames?.every((known) => head.names?.includes(known))) return
  const numbers = top.cells.filter(looksNumeric)
  const areLabels = numbers.every((cell, index) => /^\d+$/.test(cell) && (index === 0 || +cell > +numbers[index - 1]))
  if (!head.names && numbers.length > 0 && areLabels && (numbers.length > 1 || /^(19|20)\d\d$/.test(numbers[0]))) {
    run.note('header-guessed', `${name}: read the first row as data. If it holds names, pass --header.`)
  } else if (head.names && numbers.length > 0 && (!areLabels || numbers.length * 2 >= head.columnCount)) {
    run.warn(
      'header-guessed',
      `${name}: read the first row as names, though it holds numbers. If it is data, pass --no-header.`,
    )
  }
}

function describe(text: Buffer, sampled: Sampled, source: TextSource, context: FileContext): TextHead | undefined {
  const {records, delimiter, base, lineCount} = sampled
  const {path} = source
  const {format, earlier} = context
  if (records.length === 0) return undefined
  const lineOf = (record: SampleRecord): number => 1 + lineCount + record.lineOffset
  const last = records[records.length - 1]
  if (last.state === Split.tooLong) throw errorAt(path, lineOf(last), complaints.TOO_LONG)
  if (last.cells.length > MAX_COLUMN_COUNT) throw errorAt(path, lineOf(last), complaints.TOO_WIDE)

  const missing = new MissingCells(format.na)
  const {titleCount, names, columnCount} = findTop(records, {
    header: format.header,
    isAtTop: format.skip !== undefined,
    namedCount: format.names?.length,
    expectedNames: earlier?.names ?? format.knownNames,
    isMissing: (cell) => cell === '' || missing.hasText(cell),
  })
  const top = records[titleCount]
  const below = records.slice(titleCount + (names ? 1 : 0))
  const rows = below
    .filter(({cells}) => fits(cells, columnCount))
    .map(({cells}) => (cells.length > columnCount ? cells.slice(0, columnCount) : cells))
  if (rows.length === 0 && below.length > 0 && format.onBadRow !== 'skip') {
    const {cells} = below[0]
    const complaint = cells.length === 0 ? complaints.OPEN_QUOTE : complaints.wrongWidth(cells.length, columnCount)
    throw errorAt(path, lineOf(below[0]), complaint)
  }
  // Rows of empty cells right below the header are not in the sample, but they are records.
  const dataStart = (names ? top.end : top.start) - base
  const head: TextHead = {
    delimiter,
    style: styleOf(rows, delimiter, path, context),
    names,
    columnCount,
    rows,
    recordCount: below.length,
    skippedLineCount: lineOf(top) - 1,
    dataStart,
    dataEnd: last.end - base,
    firstLine: lineOf(top) + countLines(text.subarray(top.start - base, dataStart)),
  }
  if (titleCount === 1 && format.delimiter === undefined) refuseSplitColumn(head, records[0], path)
  remarkOnTop(head, top, titleCount, path, context)
  return head
}

function binaryError(path: string): UserError {
  const cure = 'Give CSV, TSV, Parquet or .npy, plain or gzipped. If it is text, name its --encoding.'
  return fileError(path, 'not-a-table', 'holds binary data, not a table.', cure)
}

function isBinary(start: Uint8Array): boolean {
  const controlCount = start.filter((byte) => byte < 9 || (byte > 13 && byte < 26)).length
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
      if (isFinal && queue.failure) {
        const {failure} = queue
        // A zero in its first line makes a binary file pass for UTF-16, until it is decoded.
        const isGarbled = failure instanceof BrokenStream && failure.complaint.code === 'bad-encoding'
        if (isGarbled && text.length === 0 && !context.format.encoding) throw binaryError(source.path)
        throw failure instanceof BrokenStream ? errorAt(source.path, 1 + countLines(text), failure.complaint) : failure
      }
      if (isBinary(text.subarray(0, 4096))) throw binaryError(source.path)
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
