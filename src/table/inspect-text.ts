import {countOf, displayName, printable, printableLine} from '../core/terminal-text.ts'
import {type ColumnReport, type InspectReport, MAX_DISTINCT_COUNT} from './inspect.ts'

const DELIMITER_NAMES: Record<string, string> = {
  ',': 'commas',
  ';': 'semicolons',
  '|': 'pipes',
  '\t': 'tabs',
  tabs: 'runs of tabs',
  blanks: 'runs of blanks',
}

function fileLine({
  path,
  format,
  dialect,
  compression,
  encoding,
  delimiter,
  quote,
  decimal,
  header,
  skip,
  rows,
}: InspectReport['files'][number]): string {
  const facts = [
    dialect ?? format,
    compression,
    encoding,
    delimiter && `separated by ${DELIMITER_NAMES[delimiter] ?? `"${delimiter}"`}`,
    quote !== '"' && quote && `quote ${quote}`,
    decimal && `decimal ${decimal === '.' ? 'point' : 'comma'}`,
    skip && `${countOf(skip, 'line')} above the table`,
    header !== undefined && (header ? 'header' : 'no header'),
    countOf(rows, 'row'),
  ]
  return `${displayName(path)}: ${facts.filter(Boolean).join(', ')}`
}

function columnCells(column: ColumnReport, index: number): string[] {
  const {name, length, identifier, min, max, distinct, missing, unreadable, kmeans, bayes} = column
  const type = length === undefined ? column.type : `vector of ${length}`
  const more = distinct === MAX_DISTINCT_COUNT ? ' or more' : ''
  const range = distinct === null ? (min === null ? '' : `${min} to ${max}`) : `${countOf(distinct, 'value')}${more}`
  const cells = [index + 1, name, identifier ? `${type} (ID)` : type, range, missing, unreadable, kmeans, bayes]
  return cells.map((cell) => printableLine(String(cell)))
}

export function inspectText({files, badRows, columns}: InspectReport): string {
  const rows = [
    ['#', 'column', 'type', 'range', 'missing', 'unreadable', 'kmeans', 'bayes'],
    ...columns.map(columnCells),
  ]
  const widths = rows[0].map((_, index) =>
    rows.reduce((most, cells) => Math.max(most, Math.min(48, cells[index].length)), 0),
  )
  const table = rows.map((cells) =>
    cells
      .map((cell, index) => cell.padEnd(widths[index]))
      .join('  ')
      .trimEnd(),
  )
  const lines = [
    ...files.map((file) => printable(fileLine(file))),
    ...(badRows > 0 ? [countOf(badRows, 'bad row')] : []),
  ]
  return `${[...lines, '', ...table].join('\n')}\n`
}
