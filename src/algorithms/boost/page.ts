import type {JobReport} from '../../core/job.ts'
import {barChart, lineChart} from '../../output/report/charts.ts'
import {number, percent} from '../../output/report/format.ts'
import {sizeSection} from '../../output/report/groups.ts'
import type {Html} from '../../output/report/html.ts'
import {page, section} from '../../output/report/page.ts'
import {classSections, foldSection, scoreFacts} from '../../primitives/classifiers/score-sections.ts'
import {type BoostModel, importanceOf} from './model.ts'
import type {BoostSummary, Scored} from './train.ts'

const MOST_COLUMNS = 20

function curveSection({learningCurve: {metric, training, validation}, trees}: BoostSummary): Html {
  const chart = lineChart({
    title: 'Learning curve',
    xLabel: 'trees',
    firstX: 1,
    series: {'training rows': training, ...(validation && {'rows kept aside': validation})},
    markedX: validation && validation.length > trees ? trees : undefined,
  })
  const advice = validation
    ? 'Where it rises on the rows kept aside, more trees do harm.'
    : 'Add --holdout to see overfitting.'
  return section('Learning curve', `The ${metric === 'rmse' ? 'RMSE' : 'log loss'} after each tree. ${advice}`, chart)
}

function importanceSection(model: BoostModel): Html {
  const shown = importanceOf(model).slice(0, MOST_COLUMNS)
  const title = 'The most important columns'
  const chart = barChart({
    title,
    names: shown.map(([name]) => name),
    values: shown.map(([, share]) => [share]),
    format: percent,
  })
  return section(title, "Each column's share of the loss that the splits removed.", chart)
}

/** With `training` the scores are those of its validation, or else of its own rows. */
export function boostPage(
  model: BoostModel,
  {scores, curves}: Scored,
  report: JobReport,
  training?: BoostSummary,
): string {
  const {label, features, trees, base} = model
  return page({
    title: `Boosted trees for the column "${label}"`,
    report,
    facts: {
      ...scoreFacts(scores, training && (training.validation ? 'rows kept aside' : 'training rows')),
      Rows: number(report.rows),
      Columns: number(features.length),
      Trees: number(trees.length / base.length),
    },
    sections: [
      training && curveSection(training),
      importanceSection(model),
      'accuracy' in scores && classSections(scores, curves),
      training?.validation && foldSection(training.validation),
    ],
  })
}

/** `counts` is the rows predicted as each class. */
export function predictionsPage(model: BoostModel, counts: number[] | undefined, report: JobReport): string {
  return page({
    title: `Predictions of boosted trees for the column "${model.label}"`,
    report,
    facts: {Rows: number(report.rows), 'Rows dropped': number(report.rowsDropped)},
    sections: [counts && sizeSection('Predictions', model.classes ?? [], counts), importanceSection(model)],
  })
}
