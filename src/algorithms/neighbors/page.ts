import {barChart} from '../../output/report/charts.ts'
import {number} from '../../output/report/format.ts'
import type {Html} from '../../output/report/html.ts'
import {page, section} from '../../output/report/page.ts'
import type {Tally} from './pairs.ts'
import type {DedupeReport, NeighborsReport} from './types.ts'

const BAR_COUNT = 16

function distanceSection(title: string, {nearestDistances}: Tally): Html | false {
  if (nearestDistances.length === 0) return false
  const sorted = Float64Array.from(nearestDistances).sort()
  const [least, most] = [sorted[0], sorted[sorted.length - 1]]
  const barCount = most > least ? BAR_COUNT : 1
  const width = (most - least) / barCount
  const shares = new Float64Array(barCount)
  for (const distance of sorted)
    shares[Math.min(barCount - 1, Math.floor((distance - least) / width) || 0)] += 100 / sorted.length
  const chart = barChart({
    title,
    names: Array.from(shares, (_, bar) => `up to ${number(least + (bar + 1) * width)}`),
    values: Array.from(shares, (share) => [share]),
    format: (share) => `${share.toFixed(1)}%`,
  })
  return section(title, `The median is ${number(sorted[sorted.length >> 1])}.`, chart)
}

export function neighborsPage(report: NeighborsReport, tally: Tally): string {
  const facts = {
    Rows: number(report.rows),
    Queries: number(report.queries),
    Pairs: number(report.pairs),
    Metric: report.metric,
  }
  return page({
    title: 'Nearest neighbours',
    report,
    facts,
    sections: distanceSection('Distance to the nearest row', tally),
  })
}

export function dedupePage(report: DedupeReport, tally: Tally): string {
  const facts = {Rows: number(report.rows), Duplicates: number(report.duplicates), Metric: report.metric}
  return page({
    title: 'Near duplicates',
    report,
    facts,
    sections: distanceSection('Distance to the earlier row', tally),
  })
}
