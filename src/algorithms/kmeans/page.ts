import type {JobReport} from '../../core/job.ts'
import {barChart, colorOf, heatMap, lineChart, scatterChart} from '../../output/report/charts.ts'
import {compact, largestPlaces, number, percent} from '../../output/report/format.ts'
import {sizeSection} from '../../output/report/groups.ts'
import type {Html} from '../../output/report/html.ts'
import {page, section, table} from '../../output/report/page.ts'
import type {KeptColumn} from './kept.ts'
import type {Picture} from './picture.ts'
import type {PredictionTally} from './prediction-tally.ts'
import type {KRangeReport, KScores} from './range.ts'
import type {KMeansModel, KMeansReport, OriginalUnits} from './types.ts'

const MOST_MARKED_CENTROIDS = 60
const MOST_EXAMPLES = 200
const MOST_PROFILE_COLUMNS = 40
/** A centroid this many standard deviations from the mean gets the full colour. */
const FULL_SHADE = 2.5

function scatterSection({sizes}: KMeansModel, {rows, centroids, shares}: Picture, rowCount: number): Html {
  const chart = scatterChart(
    'Clusters',
    shares.map((share, at) => `component ${at + 1} (${percent(share)} of the variance)`),
    rows.map(({x, y, cluster}) => ({x, y, series: cluster})),
    largestPlaces(sizes, MOST_MARKED_CENTROIDS).map((series) => ({...centroids[series], series})),
  )
  const which = rows.length < rowCount ? `A sample of ${number(rows.length)} rows` : 'The rows'
  return section('Clusters', `${which} on two principal components. Rings are centroids.`, chart)
}

function profileSection(
  {columns, centroids, sizes}: KMeansModel,
  {means, deviations, shown: clusters}: Picture,
  isWide: boolean,
): Html {
  const standing = (cluster: number, column: number): number =>
    deviations[column] > 0 ? (centroids[cluster][column] - means[column]) / deviations[column] : 0
  const spreads = columns.map((_, column) =>
    clusters.reduce((sum, cluster) => sum + sizes[cluster] * standing(cluster, column) ** 2, 0),
  )
  const shown = largestPlaces(spreads, MOST_PROFILE_COLUMNS)
  const chart = heatMap({
    title: 'Centroid profiles',
    rowNames: shown.map((column) => columns[column]),
    columnNames: clusters.map(String),
    shades: shown.map((column) => clusters.map((cluster) => standing(cluster, column) / FULL_SHADE)),
    isSigned: true,
    text: (row, place) => (clusters.length > 12 ? compact : number)(centroids[clusters[place]][shown[row]]),
  })
  const about = [
    "Each cluster's centroid. Red lies above the column's mean and blue below it.",
    clusters.length < sizes.length && `These are the ${clusters.length} largest clusters.`,
    shown.length < columns.length && `These are the ${shown.length} columns that differ most.`,
  ]
  return section('Centroid profiles', about.filter(Boolean).join(' '), chart, isWide)
}

function originalSection({sizes}: KMeansModel, original: OriginalUnits | undefined, {shown}: Picture): Html | false {
  if (!original) return false
  const rows = shown.map((cluster) => [
    String(cluster),
    ...[sizes[cluster], ...original.centroids[cluster]].map(number),
  ])
  const about =
    'With each --derive undone. The centroid of a logarithm gives a geometric mean, which lies below the usual one.'
  return section('Centroids in the original units', about, table(['cluster', 'size', ...original.sources], rows), true)
}

function keptSection({kept, shown}: Picture): Html | false {
  if (!kept?.columns.length) return false
  const textOf = (summary: KeptColumn['summaries'][number], isWhole: boolean): string => {
    if (!summary || 'mean' in summary) return summary ? number(summary.mean) : ''
    return `${summary.value}: ${percent(summary.share)}${isWhole ? '' : ` (${percent(summary.shareOfAll)} of all)`}`
  }
  const rows = [...shown.map(String), 'all'].map((name, group) => [
    name,
    ...kept.columns.map(({summaries}) => textOf(summaries[group], group === shown.length)),
  ])
  const about =
    "They had no part in the fit. For numbers this is each cluster's mean, and for texts its commonest value."
  return section('Kept columns', about, table(['cluster', ...kept.columns.map(({name}) => name)], rows), true)
}

function exampleSection({examples, kept, shown}: Picture): Html | false {
  if (!examples) return false
  const rows = shown.flatMap((cluster) =>
    examples[cluster]
      .slice(0, Math.floor(MOST_EXAMPLES / shown.length))
      .map(({row, distance}) => [String(cluster), String(row), number(distance), ...(kept?.cellsByRow.get(row) ?? [])]),
  )
  const names = ['cluster', 'row', 'distance', ...(kept?.names ?? [])]
  return section(
    'Examples',
    'The rows nearest each centroid. Rows count from 0.',
    table(names, rows, names.length),
    true,
  )
}

function clusterSections(
  model: KMeansModel,
  picture: Picture,
  shifts: number[],
  {rows: rowCount, originalUnits}: Pick<KMeansReport, 'rows' | 'originalUnits'>,
): (Html | false)[] {
  const series = {shift: shifts}
  const isLogarithmic = shifts.filter((shift) => shift > 0).length > 1
  const chart = lineChart({title: 'Convergence', xLabel: 'iteration', firstX: 1, series, isLogarithmic})
  const about = `The centroids' summed squared shift.${shifts.at(-1) === 0 ? ' In the last iteration it was 0.' : ''}`
  const names = model.sizes.map((_, cluster) => String(cluster))
  const sizes = sizeSection('Sizes', names, model.sizes)
  const isWide = names.length > 6
  const [profile, convergence] = [profileSection(model, picture, isWide), section('Convergence', about, chart)]
  return [
    scatterSection(model, picture, rowCount),
    sizes,
    profile,
    convergence,
    originalSection(model, originalUnits, picture),
    keptSection(picture),
    exampleSection(picture),
  ]
}

export function kmeansPage(model: KMeansModel, report: KMeansReport, picture: Picture): string {
  const {k, rows, columns, inertia, iterations, converged, shifts} = report
  const facts = {
    Rows: number(rows),
    Columns: number(columns.length),
    Inertia: number(inertia),
    Iterations: `${number(iterations)}${converged ? '' : ', unconverged'}`,
  }
  return page({
    title: `k-means with k = ${k}`,
    report,
    facts,
    sections: clusterSections(model, picture, shifts, report),
  })
}

const CURVES = [
  ['inertia', 'Inertia', 'It falls with k. Look for where it stops falling fast.'],
  ['silhouette', 'Silhouette', 'On a sample. Higher is better.'],
  ['calinskiHarabasz', 'Calinski–Harabasz', 'Higher is better.'],
  ['daviesBouldin', 'Davies–Bouldin', 'Lower is better.'],
] as const

/** The model, the picture and the shifts are those of the suggested k. */
export function rangePage(report: KRangeReport, model: KMeansModel, picture: Picture, shifts: number[]): string {
  const {scores, suggestion, rows, columns} = report
  const curves = CURVES.map(([name, title, about]) => {
    const series = {[title]: scores.map((score) => score[name])}
    return section(title, about, lineChart({title, xLabel: 'k', firstX: scores[0].k, series, markedX: suggestion.k}))
  })
  const cellsOf = (score: KScores): string[] => [score.k, ...CURVES.map(([name]) => score[name])].map(number)
  const numbers = table(['k', ...CURVES.map(([, title]) => title)], scores.map(cellsOf))
  return page({
    title: `k-means with k from ${scores[0].k} to ${scores.at(-1)?.k}`,
    report,
    facts: {'Suggested k': number(suggestion.k), Rows: number(rows), Columns: number(columns.length)},
    sections: [
      section(`Why k = ${suggestion.k}`, suggestion.reason, false, true),
      curves,
      clusterSections(model, picture, shifts, report),
      section('Scores', 'The values of the curves above.', numbers),
    ],
  })
}

function distanceSection({bins, binWidth, line}: PredictionTally): Html | false {
  const last = bins.length - 1
  const chart =
    binWidth > 0 &&
    barChart({
      title: 'Distances',
      names: bins.map((_, bin) => (bin < last ? `to ${number((bin + 1) * binWidth)}` : 'beyond')),
      values: bins.map((count) => [count]),
      colors: bins.map((_, bin) => colorOf(Number(line !== undefined && bin >= bins.length / 2))),
    })
  const about = line === undefined ? '' : ` Those beyond the outlier line, ${number(line)}, have the second colour.`
  return chart && section('Distances', `Rows by their distance from their centroid.${about}`, chart)
}

export function predictionPage(tally: PredictionTally, report: JobReport): string {
  const {sizes, line, outlierCount} = tally
  const outliers = line !== undefined && {Outliers: number(outlierCount), 'Outlier line': number(line)}
  const facts = {Rows: number(report.rows), 'Rows dropped': number(report.rowsDropped), ...outliers}
  const sections = [sizeSection('Predictions', [...sizes.keys()].map(String), sizes), distanceSection(tally)]
  return page({title: 'k-means predictions', report, facts, sections})
}
