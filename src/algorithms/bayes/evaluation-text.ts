// An evaluation as tables for a terminal.

import {countOf, printableLine} from '../../core/terminal-text.ts'
import {aligned, panels} from '../../output/aligned-text.ts'
import type {BayesEvaluation} from './evaluate.ts'

const LONGEST_NAME = 28
/** With more classes, the matrix gives way to a list of the commonest mistakes. */
const MOST_MATRIX_CLASSES = 40
const MISTAKES_SHOWN = 30
const UNSEEN = '(unseen)'

const graphemes = (text: string): string[] => Array.from(new Intl.Segmenter().segment(text), ({segment}) => segment)

function shown(name: string): string {
  const text = printableLine(name)
  const parts = text.length > LONGEST_NAME ? graphemes(text) : []
  return parts.length > LONGEST_NAME ? `${parts.slice(0, LONGEST_NAME - 1).join('')}…` : text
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
  return mistakes.length === 0
    ? []
    : [title, aligned([['actual', 'predicted', 'rows'], ...mistakes], (column) => column < 2)]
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
