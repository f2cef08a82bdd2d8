import type {JobReport} from '../../core/job.ts'
import {sumOf} from '../../core/numbers.ts'
import {barChart, heatMap} from '../../output/report/charts.ts'
import {compact, largestPlaces, number, percent} from '../../output/report/format.ts'
import type {Html} from '../../output/report/html.ts'
import {page, section, table} from '../../output/report/page.ts'
import type {BayesEvaluation} from './evaluate.ts'
import {informationBits} from './information.ts'
import type {BayesModel} from './model.ts'

const MOST_CLASSES = 40
const MOST_COLUMNS = 20

function confusionSection(classes: string[], scores: BayesEvaluation): Html {
  const {perClass, confusion, unseenClassRows, unseenClassPredictions} = scores
  const shown = largestPlaces(
    perClass.map(({rows, predicted}) => rows + predicted),
    MOST_CLASSES,
  )
  const names = shown.map((place) => classes[place])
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
  const cut = shown.length < classes.length ? ` These are the ${MOST_CLASSES} commonest classes.` : ''
  const about = `Actual class by row, predicted class by column. The shade is the share of the row.${cut}`
  return section('Confusion matrix', about, chart, names.length > 6)
}

function scoreSection({perClass}: BayesEvaluation): Html {
  const rows = perClass.map((score) => [
    score.class,
    ...[score.rows, score.precision, score.recall, score.f1].map(number),
  ])
  const about =
    'Precision is the share of its predictions that are right; recall, the share of its rows that are found.'
  return section('Scores by class', about, table(['class', 'rows', 'precision', 'recall', 'F1'], rows))
}

function tellingSection(model: BayesModel, isWide: boolean): Html {
  const bits = informationBits(model)
  const shown = largestPlaces(bits, MOST_COLUMNS).sort((left, right) => bits[right] - bits[left])
  const chart = barChart({
    title: 'The most telling columns',
    names: shown.map((place) => model.features[place].name),
    values: shown.map((place) => [bits[place]]),
    format: (value) => value.toFixed(3),
  })
  return section(
    'The most telling columns',
    'Bits that each column alone tells of the class, as the model sees it.',
    chart,
    isWide,
  )
}

export function bayesPage(
  model: BayesModel,
  scores: BayesEvaluation,
  report: JobReport,
  rows: 'training' | 'test',
): string {
  const isWide = model.classes.length > 6
  return page({
    title: `Naive Bayes for the column "${model.label}"`,
    report,
    facts: {
      [rows === 'training' ? 'Accuracy on training rows' : 'Accuracy']: percent(scores.accuracy),
      Rows: number(report.rows),
      Classes: number(model.classes.length),
      Columns: number(model.features.length),
    },
    sections: [confusionSection(model.classes, scores), scoreSection(scores), tellingSection(model, !isWide)],
  })
}
