import type {JobOptions, JobReport} from '../../core/job.ts'
import type {FormatOptions, Input} from '../../core/table.ts'
import {withFleet} from '../../fleet/job.ts'
import type {SmallTable} from '../../formats/writing/table-output.ts'
import type {TableTarget} from '../../output/targets.ts'
import {deliver, type KMeansOutputs} from './deliver.ts'
import {KMEANS_KERNELS} from './kernel-sources.ts'
import type {FeatureOptions} from './load.ts'
import {type Job, openJob, prepare} from './prepare.ts'
import {type KRange, type KRangeReport, type KScores, scoreRange} from './range.ts'
import {checkRange, type FitOptions} from './settings.ts'
import {warnOfPoorStarts} from './warnings.ts'

export interface RangeOptions extends Omit<FitOptions, 'k'>, KMeansOutputs {
  /** Both ends count. */
  k: KRange
  /** Of the suggested k, as is the model. */
  assignments?: TableTarget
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

export async function deliverRange(open: () => Promise<Job>, options: RangeOptions): Promise<KRangeReport> {
  const {k} = options
  checkRange(k, options)
  const {report} = await deliver<Omit<KRangeReport, keyof JobReport>>(open, options, async (job) => {
    const prepared = await prepare(job, {...options, k: k.to}, k.to - k.from + 1)
    const {solution, ...scored} = await scoreRange(prepared, k, prepared.fit, job.run)
    warnOfPoorStarts(scored.scores, job.run)
    return {
      prepared,
      solution,
      returnsModel: false,
      writeTable: (output) => output.writeTable(scoresTable(scored.scores), job.run),
      reportOf: ({columns}) => ({columns, seed: prepared.settings.seed, ...scored}),
      draw: (pages, model, report, picture) => pages.rangePage(report, model, picture, solution.shifts),
    }
  })
  return report
}

/** `gpumine kmeans -k A..B`: reads the table once, scores each k and suggests one. */
export function chooseK(input: Input, options: ChooseKOptions): Promise<KRangeReport> {
  return withFleet(KMEANS_KERNELS, options, (fleet, run) =>
    deliverRange(() => openJob(fleet, run, input, options), options),
  )
}
