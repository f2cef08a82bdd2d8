// How many rows each cluster or class got.
import type {JobReport} from '../../core/job.ts'
import {barChart, colorOf} from './charts.ts'
import {largestPlaces, number} from './format.ts'
import type {Html} from './html.ts'
import {page, section} from './page.ts'

const MOST_BARS = 40

export function sizeSection(title: string, names: readonly string[], sizes: readonly number[]): Html {
  const shown = largestPlaces(sizes, MOST_BARS)
  const chart = barChart({
    title,
    names: shown.map((place) => names[place]),
    values: shown.map((place) => [sizes[place]]),
    colors: shown.map(colorOf),
  })
  const about =
    shown.length < sizes.length ? `Rows in the ${MOST_BARS} largest of ${number(sizes.length)}.` : 'Rows in each.'
  return section(title, about, chart)
}

export function predictionPage(title: string, names: readonly string[], sizes: number[], report: JobReport): string {
  const facts = {Rows: number(report.rows), 'Rows dropped': number(report.rowsDropped)}
  return page({title, report, facts, sections: sizeSection('Predictions', names, sizes)})
}
