// An evaluation as tables for a terminal.
import {countOf, printable} from '../../output/terminal-text.ts'
import type {BayesEvaluation} from './evaluate.ts'

const LONGEST_NAME = 28
/** With more classes, the matrix gives way to a list of the commonest mistakes. */
const MOST_MATRIX_CLASSES = 40
const MISTAKES_SHOWN = 30
const GAP = '  '
const UNSEEN = '(unseen)'

const graphemes = (text: string): string[] => Array.from(new Intl.Segmenter().segment(text), ({segment}) => segment)
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\uff01-\uff60]/u

function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length
  return graphemes(text).reduce((total, grapheme) => total + (WIDE.test(grapheme) ? 2 : 1), 0)
}

function shown(name: string): string {
  const text = printable(name).replaceAll('\n', '\\n')
  const parts = text.length > LONGEST_NAME ? graphemes(text) : []
  return parts.length > LONGEST_NAME ? `${parts.slice(0, LONGEST_NAME - 1).join('')}…` : text
}

const columnWidths = (rows: string[][]): number[] =>
  rows[0].map((_, column) => rows.reduce((most, row) => Math.max(most, widthOf(row[column])), 0))

/** The first `textCount` columns are aligned left, the rest right. */
function aligned(rows: string[][], textCount = 1): string {
  const widths = columnWidths(rows)
  const padded = (cell: string, column: number): string => {
    const padding = ' '.repeat(widths[column] - widthOf(cell))
    return column < textCount ? cell + padding : padding + cell
  }
  return rows.map((row) => row.map(padded).join(GAP).trimEnd()).join('\n')
}

/** Cuts a table into as many as it takes to fit the width. Each repeats the first column. */
function panels(rows: string[][], lineWidth: number): string[] {
  const widths = columnWidths(rows)
  const tables: string[] = []
  for (let first = 1, end = 1; first < widths.length; first = end) {
    let used = widths[0]
    do used += GAP.length + widths[end++]
    while (end < widths.length && used + GAP.length + widths[end] <= lineWidth)
    tables.push(aligned(rows.map((row) => [row[0], ...row.slice(first, end)])))
  }
  return tables
}

function confusionTables(names: string[], lines: number[][], lineWidth: number): string[] {
  const rowsWith = (heads: string[], stubs: string[]): string[][] => [
    ['', ...heads],
    ...lines.map((line, place) => [
      stubs[place] ?? UNSEEN,
      ...line.map((count) => (count === 0 ? '.' : String(count))),
    ]),
  ]
  const title = 'Confusion matrix: actual class by row, predicted class by column'
  const named = panels(rowsWith(names, names), lineWidth)
  if (named.length === 1) return [title, ...named]
  const numbers = names.map((_, place) => `#${place + 1}`)
  const stubs = names.map((name, place) => `${numbers[place].padEnd(3)} ${name}`)
  return [title, ...panels(rowsWith(numbers, stubs), lineWidth)]
}

function mistakeTables(names: string[], lines: number[][]): string[] {
  const mistakes = lines
    .flatMap((line, actual) =>
      line.flatMap((count, predicted) => (count && actual !== predicted ? [{count, actual, predicted}] : [])),
    )
    .sort((left, right) => right.count - left.count)
    .slice(0, MISTAKES_SHOWN)
    .map(({count, actual, predicted}) => [names[actual] ?? UNSEEN, names[predicted], String(count)])
  const title = 'The commonest mistakes (--json has the whole confusion matrix)'
  return mistakes.length === 0 ? [] : [title, aligned([['actual', 'predicted', 'rows'], ...mistakes], 2)]
}

export function evaluationText(evaluation: BayesEvaluation, lineWidth: number): string {
  const {accuracy, correct, rows, perClass, confusion, unseenClassRows, unseenClassPredictions} = evaluation
  const share = (value: number | null): string => value?.toFixed(4) ?? '-'
  const names = evaluation.classes.map(shown)
  const scores = [
    ['class', 'rows', 'precision', 'recall', 'f1'],
    ...perClass.map((score, place) => [
      names[place],
      String(score.rows),
      ...[score.precision, score.recall, score.f1].map(share),
    ]),
  ]
  if (unseenClassRows > 0) scores.push([UNSEEN, String(unseenClassRows), '-', share(0), '-'])
  const lines = unseenClassRows > 0 ? [...confusion, unseenClassPredictions] : confusion
  const parts = [
    `Accuracy ${share(accuracy)}: ${countOf(correct, 'row')} right of ${countOf(rows, 'row')}`,
    aligned(scores),
    ...(names.length > MOST_MATRIX_CLASSES ? mistakeTables(names, lines) : confusionTables(names, lines, lineWidth)),
  ]
  return `${parts.join('\n\n')}\n`
}
