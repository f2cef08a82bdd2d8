import {type JobOptions, jobReport} from '../../core/job.ts'
import type {FormatOptions, Input} from '../../core/table.ts'
import {withFleet} from '../../fleet/job.ts'
import {type SmallTable, withTableOutput} from '../../formats/writing/table-output.ts'
import {type ReportOptions, type TableTarget, withReport} from '../../output/targets.ts'
import {KMEANS_KERNELS} from './kernel-sources.ts'
import type {FeatureOptions} from './load.ts'
import {modelOf} from './model.ts'
import {pictureOf} from './picture.ts'
import {type Job, openJob, prepare} from './prepare.ts'
import {type KRange, type KRangeReport, type KScores, scoreRange} from './range.ts'
import {checkRange, type FitOptions} from './settings.ts'
import {warnOfPoorStarts} from './warnings.ts'

export interface RangeOptions extends Omit<FitOptions, 'k'>, ReportOptions {
  /** Both ends count. */
  k: KRange
  /** Where to write the scores. */
  output?: TableTarget
}

export interface ChooseKOptions extends JobOptions, FormatOptions, FeatureOptions, RangeOptions {}

function scoresTable(scores: readonly KScores[]): SmallTable {
  const cell = (value: number | null): number | null => value && Number(value.toPrecision(7))
  const rows = scores.map(({k, inertia, calinskiHarabasz, daviesBouldin, silhouette}) =>
    [k, inertia, calinskiHarabasz, daviesBouldin, silhouette].map(cell),
  )
  const names = ['k', 'inertia', 'calinski_harabasz', 'davies_bouldin', 'silhouette']
  return {columns: names.map((name) => ({name, kind: name === 'k' ? 'integer' : 'number'})), rows}
}

export function deliverRange(open: () => Promise<Job>, options: RangeOptions): Promise<KRangeReport> {
  const {k} = options
  checkRange(k, options.init)
  let draw: (report: KRangeReport) => Promise<string>
  const job = (): Promise<KRangeReport> =>
    withTableOutput(options.output, {}, async (output) => {
      const prepared = await prepare(await open(), {...options, k: k.to, checkpoint: undefined}, k.to - k.from + 1)
      const {
        fleet,
        run,
        dataset,
        geometry,
        settings: {seed},
      } = prepared
      const {solution, ...scored} = await scoreRange(prepared, k, prepared.fit, run)
      warnOfPoorStarts(scored.scores, run)
      await output?.writeTable(scoresTable(scored.scores), run)
      if (options.report !== undefined) {
        const model = modelOf(geometry, solution, prepared.reading)
        const picture = await pictureOf(dataset, geometry, model, seed)
        draw = async (report) => (await import('./page.ts')).rangePage(report, model, picture, solution.shifts)
      }
      return {columns: geometry.features.names, seed, ...scored, ...jobReport(fleet, run, dataset)}
    })
  return withReport(options, job, (report) => draw(report))
}

/** `gpumine kmeans -k A..B`: reads the table once, scores each k and suggests one. */
export function chooseK(input: Input, options: ChooseKOptions): Promise<KRangeReport> {
  return withFleet(KMEANS_KERNELS, options, (fleet, run) =>
    deliverRange(() => openJob(fleet, run, input, options), options),
  )
}
