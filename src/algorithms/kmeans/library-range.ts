import type {Fleet} from '../../core/fleet.ts'
import {type JobOptions, jobReport} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import type {FormatOptions, Input} from '../../core/table.ts'
import {withFleet} from '../../fleet/job.ts'
import {type ReportOptions, type Target, withReport, withTarget} from '../../output/targets.ts'
import {measureGeometry} from './geometry.ts'
import {KMEANS_KERNELS} from './kernel-sources.ts'
import {type FeatureOptions, loadRows, selectFeatures} from './load.ts'
import {modelOf} from './model.ts'
import {pictureOf} from './picture.ts'
import {checkRange, type KRange, type KRangeReport, scoreRange, scoresCsv} from './range.ts'
import {type FitOptions, fitCost, fitSettings} from './settings.ts'
import type {LoadedTraining} from './train.ts'

export interface RangeOptions extends Omit<FitOptions, 'k'>, ReportOptions {
  /** Both ends count. */
  k: KRange
  /** Where to write the scores as CSV. */
  output?: Target
}

export interface ChooseKOptions extends JobOptions, FormatOptions, FeatureOptions, RangeOptions {}

export function deliverRange(
  fleet: Fleet,
  run: Run,
  load: (largest: FitOptions) => Promise<LoadedTraining>,
  options: RangeOptions,
): Promise<KRangeReport> {
  checkRange(options.k, options.init)
  let draw: (report: KRangeReport) => Promise<string>
  const job = (): Promise<KRangeReport> =>
    withTarget(options.output, async (write) => {
      const {dataset, selection, settings, reading} = await load({...options, k: options.k.to})
      const {features} = selection
      const geometry = await run.stage('measure', () => measureGeometry(dataset, features, run))
      const {solution, ...scored} = await scoreRange(dataset, geometry, settings, options.k, run)
      await write?.(scoresCsv(scored.scores))
      if (options.report !== undefined) {
        const model = modelOf(geometry, solution, reading)
        const picture = await pictureOf(dataset, geometry, model, settings.seed)
        draw = async (report) => (await import('./page.ts')).rangePage(report, model, picture, solution.shifts)
      }
      return {columns: features.names, seed: settings.seed, ...scored, ...jobReport(fleet, run, dataset)}
    })
  return withReport(options, job, (report) => draw(report))
}

/** `gpumine kmeans -k A..B`: reads the table once, scores each k and suggests one. */
export function chooseK(input: Input, options: ChooseKOptions): Promise<KRangeReport> {
  return withFleet(KMEANS_KERNELS, options, (fleet, run) => {
    const load = async (largest: FitOptions): Promise<LoadedTraining> => {
      const table = await run.stage('open', () => fleet.openTable(input, options, run))
      const selection = selectFeatures(table.schema, options, run)
      const {names} = selection.features
      const settings = await fitSettings(largest, names, run)
      const fitCount = options.k.to - options.k.from + 1
      const cost = fitCost({...settings, restarts: settings.restarts * fitCount}, names.length)
      return {schema: table.schema, selection, settings, ...(await loadRows(table, selection, cost, {}, run))}
    }
    return deliverRange(fleet, run, load, options)
  })
}
