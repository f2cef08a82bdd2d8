import {lineChart, routeChart} from '../../output/report/charts.ts'
import {number} from '../../output/report/format.ts'
import type {Content} from '../../output/report/html.ts'
import {page, section, table, verbatim} from '../../output/report/page.ts'
import type {KnapsackResult} from './problems/knapsack.ts'
import type {TspResult} from './problems/tour.ts'
import type {GeneticResult} from './solve.ts'

/** A longer tour is drawn through every so many of its cities. */
const MOST_STOPS = 50_000

function geneticPage(
  title: string,
  result: GeneticResult<unknown>,
  facts: Record<string, string>,
  best: Content,
): string {
  const {history, direction, generations, evaluations, stopReason} = result
  const chart = lineChart({
    title: 'Fitness by generation',
    xLabel: 'generation',
    firstX: 0,
    series: {best: history.best, mean: history.mean},
  })
  const about = `${direction === 'maximize' ? 'Higher' : 'Lower'} is better.`
  return page({
    title,
    report: result,
    facts: {...facts, Generations: number(generations), Evaluations: number(evaluations), 'Ended by': stopReason},
    sections: [section('Fitness by generation', about, chart), best],
  })
}

export function evolutionPage(title: string, result: GeneticResult<string | number[]>): string {
  const genes = verbatim([result.best].flat().join(', '))
  const best = section('The best individual', 'The best that any generation held.', genes)
  return geneticPage(title, result, {Fitness: number(result.fitness)}, best)
}

export function knapsackPage(result: KnapsackResult): string {
  const {fitness, weight, capacity, table: items} = result
  const best = section('The chosen items', `${number(items.rows.length)} in all.`, table(items.names, items.rows))
  return geneticPage(
    'Knapsack',
    result,
    {Value: number(fitness), Weight: `${number(weight)} of ${number(capacity)}`},
    best,
  )
}

function tourSection({best, coordinates, metric, table: cities}: TspResult): Content {
  if (!coordinates) return section('The tour', 'The input gives no places to draw.', table(cities.names, cities.rows))
  // A degree of longitude shrinks towards the poles.
  const latitude = coordinates.reduce((sum, [, y]) => sum + y, 0) / coordinates.length
  const squeeze = metric === 'haversine' || metric === 'GEO' ? Math.cos((latitude * Math.PI) / 180) : 1
  const step = Math.ceil(best.length / MOST_STOPS)
  const stops = best
    .filter((_, at) => at % step === 0)
    .map((city): [number, number] => [coordinates[city - 1][0] * squeeze, coordinates[city - 1][1]])
  const about = `It starts and ends at the red city.${step > 1 ? ` One city in ${step} is drawn.` : ''}`
  return section('The tour', about, routeChart('The tour', stops))
}

export function tourPage(result: TspResult): string {
  const facts = {Length: number(result.fitness), Cities: number(result.best.length)}
  return geneticPage('Travelling salesman', result, facts, tourSection(result))
}
