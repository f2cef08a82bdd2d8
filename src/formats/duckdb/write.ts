// Writes Parquet and JSON Lines. The rows are spooled as CSV first, which shows the type of a text file's columns
// before any is written, and which DuckDB then reads and encodes on all its threads.
import {availableParallelism} from 'node:os'
import {resolve} from 'node:path'
import {messageOf, UserError} from '../../core/errors.ts'
import {csvCell} from '../../output/csv.ts'
import {type Draft, saving} from '../../output/drafts.ts'
import {shown} from '../faults.ts'
import {shapeOf} from '../writing/cells.ts'
import type {Destination} from '../writing/destination.ts'
import {unrepeated} from '../writing/names.ts'
import {mergeSurveys, type Survey, surveyedType} from '../writing/survey.ts'
import type {OutputColumn, Pieces, TableLayout} from '../writing/types.ts'
import {loadDuckDb} from './library.ts'
import {connect, type DatabaseOptions} from './open.ts'
import {fromText, isFloat, isNumber, numberItemOf, sqlName, sqlPath, sqlText} from './sql.ts'

interface TypedFormat {
  format: 'parquet' | 'jsonl'
  float32: boolean
}

interface Spool {
  path: string
  rowCount: number
  sizeBytes: number
  survey?: Survey
  mayHoldNonFinite?: boolean
  /** Those of the quote and the missing texts that it is known to lack. DuckDB is quicker without their rules. */
  absentTexts: string[]
}

/** Encoded rows wait in memory while the disk is slower than the threads. */
const MOST_WAITING_BYTES = 8.1e8
/** All threads at once hold about 800 MB beside the rows that wait. */
const SMALL_TABLE_BYTES = 6e8
/** To keep the rows in order, DuckDB starts a thread only for each 4 MiB a column that a quarter of its limit holds. */
const LIMIT_BYTES_PER_COLUMN_AND_THREAD = 4 * 4 * 2 ** 20
/** Small row groups, so that every thread of a later reader gets some. DuckDB fills them 2,048 rows at a time. */
const GROUP_BYTES = 16e6
const [LEAST_GROUP_ROW_COUNT, MOST_GROUP_ROW_COUNT] = [2048, 2 ** 19]
const CHUNK_BYTES = 4e6
/** DuckDB fills a dictionary for each column before it gives one up, which for measurements is a fifth of its work. */
const MOST_NUMERIC_DICTIONARY_LENGTH = 2048

const holdsOnlyNumbers = ({columns}: TableLayout): boolean => columns.every(({isNumeric}) => isNumeric)

async function spool({encoders}: Destination, layout: TableLayout, pieces: Pieces, file: Draft): Promise<Spool> {
  const {columns, carriedCount, results, missingTexts} = layout
  const surveyedCount = 1 + columns.slice(0, carriedCount).findLastIndex(({isNumeric, type}) => isNumeric && !type)
  // In quotes, no class is taken for a missing cell.
  const spell = (text: string): string => (csvCell(text) === text ? `"${text}"` : csvCell(text))
  const shapes = results.map((result) => shapeOf(result, spell))
  // Among digits they are sought in no time.
  const absentTexts = holdsOnlyNumbers(layout) ? ['"', ...missingTexts] : []
  const spooled: Spool = {path: file.path, rowCount: 0, sizeBytes: 0, absentTexts}
  await encoders.each(
    pieces,
    (piece) => {
      spooled.rowCount += piece.recordCount
      return {to: 'spool', piece, shapes, surveyedCount, missingTexts, soughtTexts: spooled.absentTexts}
    },
    ({bytes, survey, mayHoldNonFinite, foundTexts}) => {
      spooled.mayHoldNonFinite ||= mayHoldNonFinite
      if (survey) spooled.survey = spooled.survey ? mergeSurveys(spooled.survey, survey) : survey
      spooled.sizeBytes += bytes.length
      spooled.absentTexts = spooled.absentTexts.filter((text) => !foundTexts?.includes(text))
      return file.write(bytes)
    },
  )
  return spooled
}

function typeOf({type, isNumeric}: OutputColumn, surveyed: string, {format, float32}: TypedFormat): string {
  const own = type ?? (isNumeric ? surveyed : 'VARCHAR')
  const item = numberItemOf(own) ?? own
  const hasFraction = isFloat(item) || (!type && /^DECIMAL.*[^0]\)|\d0\)$/.test(own))
  if (format === 'parquet') return float32 && hasFraction ? own.replace(item, 'FLOAT') : own
  // JSON would give a float the digits of a double, and has no type for a time or for bytes.
  if (isFloat(item)) return own.replace(item, 'DOUBLE')
  return isNumber(own) || /^(BOOLEAN|JSON|STRUCT|MAP|VARIANT)|\]$/.test(own) ? own : 'VARCHAR'
}

/** JSON has no NaN and no infinity. DuckDB takes seconds to plan this for thousands of columns. */
function finite(value: string, type: string): string {
  if (type === 'DOUBLE') return `CASE WHEN isfinite(${value}) THEN ${value} END`
  return numberItemOf(type) === 'DOUBLE' ? `list_transform(${value}, lambda x: ${finite('x', 'DOUBLE')})` : value
}

/** DuckDB takes names that differ only in letter case for the same. */
function namesOf({path, run}: Destination, columns: readonly OutputColumn[]): string[] {
  const names = unrepeated(columns, (name) => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase()))
  const at = columns.findIndex(({name}, position) => name !== names[position])
  if (at >= 0) {
    const change = `column ${shown(columns[at].name)} is named ${shown(names[at])}`
    run.warn('column-renamed', `In ${path}, ${change}, since another differs from it only in letter case.`)
  }
  return names
}

function selectOf(
  to: Destination,
  layout: TableLayout,
  {path, survey, mayHoldNonFinite, absentTexts}: Spool,
  choice: TypedFormat,
): string {
  const {columns, results, missingTexts} = layout
  const names = namesOf(to, columns)
  const types = columns.map((column, at) => typeOf(column, surveyedType(survey, at), choice))
  const valueAt = (type: string, at: number): string => {
    const value = isNumber(type) ? `c${at}` : fromText(`c${at}`, type)
    return `${choice.format === 'jsonl' && mayHoldNonFinite ? finite(value, type) : value} AS ${sqlName(names[at])}`
  }
  const longestText = (texts: readonly string[]): number => texts.reduce((most, {length}) => Math.max(most, length), 0)
  const textBytes = results.reduce((sum, result) => sum + ('texts' in result ? 3 * longestText(result.texts) : 0), 0)
  const lineBytes = (survey?.longestRecordBytes ?? 0) + textBytes + 32 * columns.length
  const quote = sqlText(absentTexts.includes('"') ? '' : '"')
  const nullTexts = missingTexts.filter((text) => text === '' || !absentTexts.includes(text))
  const options = [
    // Each line ends with a comma, so that none is empty.
    `columns = {${[...types, 'VARCHAR'].map((type, at) => `c${at}: ${sqlText(isNumber(type) ? type : 'VARCHAR')}`).join()}}`,
    `nullstr = [${nullTexts.map(sqlText).join()}], allow_quoted_nulls = false`,
    `delim = ',', quote = ${quote}, escape = ${quote}, new_line = '\\n', header = false, auto_detect = false`,
    `hive_partitioning = false, compression = 'none'`,
    `max_line_size = ${lineBytes}, buffer_size = ${Math.max(CHUNK_BYTES, 4 * lineBytes)}`,
    // Its threads guess where records start, and can fail on a quoted line end.
    `parallel = ${!survey?.hasLineEnds}`,
  ]
  return `SELECT ${types.map(valueAt).join()} FROM read_csv(${sqlPath(resolve(path))}, ${options.join()})`
}

/** The size of a row group, and the threads and memory with which DuckDB fills them. */
function budgetOf(
  {rowCount, sizeBytes}: Spool,
  columnCount: number,
  mostThreads: number,
): DatabaseOptions & {groupRowCount: number} {
  const rowBytes = Math.max(8 * columnCount, sizeBytes / Math.max(1, rowCount))
  const fitting = 2 ** Math.round(Math.log2(GROUP_BYTES / rowBytes))
  const groupRowCount = Math.max(LEAST_GROUP_ROW_COUNT, Math.min(MOST_GROUP_ROW_COUNT, fitting))
  const groupBytes = groupRowCount * rowBytes
  const threads = Math.max(
    1,
    Math.floor(Math.min(mostThreads, sizeBytes / CHUNK_BYTES, MOST_WAITING_BYTES / (3 * groupBytes))),
  )
  // A table that could wait whole needs no limit to hold the threads back.
  const isSmall = rowCount * rowBytes < SMALL_TABLE_BYTES
  const forThreads = isSmall ? threads * columnCount * LIMIT_BYTES_PER_COLUMN_AND_THREAD : 0
  return {groupRowCount, threads, memoryBytes: Math.max(4 * MOST_WAITING_BYTES, forThreads, 8 * groupBytes)}
}

function warnOfStrays({run}: Destination, {columns}: TableLayout, survey?: Survey): void {
  for (const [column, text] of survey?.strays ?? []) {
    const {name, isNumeric, type} = columns[column]
    if (!isNumeric || type) continue
    const message = `Column ${shown(name)} is written as text, because among its numbers it holds ${shown(text)}.`
    run.warn('mixed-column', `${message} If that means "missing", list it in --na.`)
  }
}

/** The types of JSON Lines are those of its first rows, so a later cell may not fit. */
function explained(cause: unknown, {path}: Destination, {columns}: TableLayout): unknown {
  const message = messageOf(cause)
  if (!message.startsWith('Conversion Error')) return cause
  const column = columns[Number(/converting column "c(\d+)"/.exec(message)?.[1])]?.name as string | undefined
  const reason = (/Could not convert.*/.exec(message)?.[0] ?? message.split('\n')[0]).slice(0, 200)
  const place = column === undefined ? 'a column' : `column ${shown(column)}`
  return new UserError(`Cannot write ${path}: a cell of ${place} is unlike those of the first rows. ${reason}.`, {
    column,
    cause,
    cure: 'Correct the cell, leave the column out, or write CSV.',
  })
}

export function writeTyped(to: Destination, layout: TableLayout, pieces: Pieces, choice: TypedFormat): Promise<void> {
  // Meanwhile the reading threads start.
  loadDuckDb()
  return to.withScratch(async (scratch) => {
    const spooled = await spool(to, layout, pieces, scratch)
    warnOfStrays(to, layout, spooled.survey)
    const {groupRowCount, ...budget} = budgetOf(spooled, layout.columns.length, to.threads ?? availableParallelism())
    const dictionary = holdsOnlyNumbers(layout) ? `, DICTIONARY_SIZE_LIMIT ${MOST_NUMERIC_DICTIONARY_LENGTH}` : ''
    const options =
      choice.format === 'jsonl' ? `json, COMPRESSION 'none'` : `parquet, ROW_GROUP_SIZE ${groupRowCount}${dictionary}`
    const select = selectOf(to, layout, spooled, choice)
    const [database] = await Promise.all([connect({...budget, signal: to.run.signal}), to.encoders.release()])
    const copy = ({path}: Draft): Promise<void> => {
      const copying = database.run(
        `COPY (${select}) TO ${sqlText(resolve(path))} (FORMAT ${options}, USE_TMP_FILE false)`,
      )
      return saving(
        to.path,
        copying.catch((error) => Promise.reject(explained(error, to, layout))),
      )
    }
    await to.asFile(copy).finally(() => database.close())
  })
}
