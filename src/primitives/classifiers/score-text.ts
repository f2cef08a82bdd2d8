// Scores as tables for a terminal.

import {countOf, printableLine} from '../../core/terminal-text.ts'
import {aligned, panels} from '../../output/aligned-text.ts'
import type {ClassScores, NumberScores} from './scores.ts'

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

const SCORE_NAMES = {
  accuracy: 'accuracy',
  logLoss: 'log loss',
  auc: 'AUC',
  averagePrecision: 'average precision',
  rmse: 'RMSE',
  mae: 'MAE',
  r2: 'R²',
}

type SomeScores = Partial<Record<keyof typeof SCORE_NAMES, number | null>>

/** Those that apply, each with its name for people. */
export const namedScores = (scores: SomeScores): [name: string, value: number | null][] =>
  Object.entries(SCORE_NAMES).flatMap(([field, name]) => {
    const value = scores[field as keyof SomeScores]
    return value === undefined ? [] : [[name, value]]
  })

/** Four decimals, or four digits where those would show too few. */
const figure = (value: number | null): string =>
  value !== null && value !== 0 && Math.abs(value) < 0.001 ? value.toPrecision(4) : (value?.toFixed(4) ?? '-')

const scoreList = (scores: SomeScores): string =>
  namedScores(scores)
    .map(([name, value]) => `${name} ${figure(value)}`)
    .join(', ')

function decisionText({positive, threshold}: ClassScores): string {
  if (positive === undefined) return ''
  return ` (positive class "${shown(positive)}"${threshold === undefined ? '' : `, threshold ${threshold}`})`
}

export function classScoresText(scores: ClassScores, rowCount: number, lineWidth: number): string {
  const {accuracy, correct, perClass, confusion, unseenClassRows, unseenClassPredictions} = scores
  const share = (value: number | null): string => value?.toFixed(4) ?? '-'
  const names = perClass.map((score) => shown(score.class))
  const isLarge = names.length > MOST_MATRIX_CLASSES
  const byClass = perClass.flatMap(({rows, predicted, precision, recall, f1}, place) =>
    isLarge && rows + predicted === 0 ? [] : [[names[place], String(rows), ...[precision, recall, f1].map(share)]],
  )
  if (unseenClassRows > 0) byClass.push([UNSEEN, String(unseenClassRows), '-', share(0), '-'])
  const lines = confusion && (unseenClassRows > 0 ? [...confusion, unseenClassPredictions] : confusion)
  const others = scoreList({...scores, accuracy: undefined}).replace('log', 'Log')
  const parts = [
    `Accuracy ${share(accuracy)}: ${countOf(correct, 'row')} right of ${countOf(rowCount, 'row')}\n${others}${decisionText(scores)}`,
    aligned([['class', 'rows', 'precision', 'recall', 'f1'], ...byClass]),
    ...(lines ? (isLarge ? mistakeTables(names, lines) : confusionTables(names, lines, lineWidth)) : []),
  ]
  return `${parts.join('\n\n')}\n`
}

export const numberScoresText = (scores: NumberScores, rowCount: number): string =>
  `${scoreList(scores)}, over ${countOf(rowCount, 'row')}\n`

/** One sentence. */
export function validationText(validation: SomeScores & {folds: number; rows: number}): string {
  const {folds, rows} = validation
  const scheme = folds > 1 ? `Cross-validated in ${folds} folds` : `On ${countOf(rows, 'row')} kept aside`
  return `${scheme}: ${scoreList(validation)}.`
}
