// Scores as parts of a report page.
import {sumOf} from '../../core/numbers.ts'
import {curveChart, heatMap} from '../../output/report/charts.ts'
import {compact, largestPlaces, number, percent} from '../../output/report/format.ts'
import type {Content, Html} from '../../output/report/html.ts'
import {section, table} from '../../output/report/page.ts'
import type {Curves} from './ranking.ts'
import {namedScores} from './score-text.ts'
import type {ClassScores, NumberScores} from './scores.ts'
import type {ClassValidation, NumberValidation} from './validation.ts'

const MOST_CLASSES = 40

/** The figures at the head of a page. `rows` says which were scored, unless they are a test table's. */
export function scoreFacts(
  scores: ClassScores | NumberScores,
  rows?: 'training rows' | 'rows kept aside',
): Record<string, string> {
  return Object.fromEntries(
    namedScores(scores).map(([name, value], place) => [
      name[0].toUpperCase() + name.slice(1) + (place === 0 && rows ? ` on ${rows}` : ''),
      name === 'accuracy' ? percent(value ?? 0) : number(value),
    ]),
  )
}

function confusionSection(
  {perClass, unseenClassRows, unseenClassPredictions}: ClassScores,
  confusion: number[][],
): Html {
  const shown = largestPlaces(
    perClass.map(({rows, predicted}) => rows + predicted),
    MOST_CLASSES,
  )
  const names = shown.map((place) => perClass[place].class)
  const lines = [...shown.map((place) => confusion[place]), ...(unseenClassRows > 0 ? [unseenClassPredictions] : [])]
  const countOf = names.length > 12 ? compact : number
  const chart = heatMap({
    title: 'Confusion matrix',
    rowNames: unseenClassRows > 0 ? [...names, '(unseen)'] : names,
    columnNames: names,
    shades: lines.map((line) => {
      const total = sumOf(line)
      return shown.map((place) => line[place] / (total || 1))
    }),
    text: (row, column) => (lines[row][shown[column]] ? countOf(lines[row][shown[column]]) : ''),
  })
  const cut = shown.length < perClass.length ? ` These are the ${MOST_CLASSES} commonest classes.` : ''
  const about = `Actual class by row, predicted class by column. The shade is the share of the row.${cut}`
  return section('Confusion matrix', about, chart, names.length > 6)
}

function perClassSection({perClass}: ClassScores): Html {
  const rows = perClass.map((score) => [
    score.class,
    ...[score.rows, score.precision, score.recall, score.f1].map(number),
  ])
  const about =
    'Precision is the share of its predictions that are right; recall, the share of its rows that are found.'
  return section('Scores by class', about, table(['class', 'rows', 'precision', 'recall', 'F1'], rows))
}

function curveSections({positive, perClass}: ClassScores, {roc, precisionRecall}: Curves): Content {
  const share =
    sumOf(perClass.map((score) => (score.class === positive ? score.rows : 0))) / sumOf(perClass.map(({rows}) => rows))
  const about = `Finding "${positive}" as the threshold falls. The dashed line is a guess at random.`
  const charts = [
    {title: 'ROC curve', xLabel: 'false positive rate', yLabel: 'recall', points: roc, chance: [0, 1]},
    {
      title: 'Precision-recall curve',
      xLabel: 'recall',
      yLabel: 'precision',
      points: precisionRecall,
      chance: [share, share],
    },
  ]
  return charts.map((chart) => section(chart.title, about, curveChart(chart)))
}

export const classSections = (scores: ClassScores, curves: Curves | undefined): Content => [
  scores.confusion && confusionSection(scores, scores.confusion),
  perClassSection(scores),
  curves && curveSections(scores, curves),
]

/** Only cross-validation has one. */
export function foldSection({perFold}: ClassValidation | NumberValidation): Content {
  const names = namedScores(perFold[0]).map(([name]) => name)
  const rows = perFold.map((scores, fold) =>
    [fold + 1, scores.rows, ...namedScores(scores).map(([, value]) => value)].map(number),
  )
  const about = 'Each fold is scored by a model that was trained on the others.'
  return perFold.length > 1 && section('Scores by fold', about, table(['fold', 'rows', ...names], rows), true)
}
