import type {JobOptions, JobReport} from '../../core/job.ts'
import type {FormatOptions, Input} from '../../core/table.ts'
import {withFleet} from '../../fleet/job.ts'
import type {CheckpointOptions} from '../../output/checkpoint.ts'
import type {Assignments} from './assignments.ts'
import {writeCentroids} from './centroids-table.ts'
import {deliver, type KMeansOutputs} from './deliver.ts'
import {KMEANS_KERNELS} from './kernel-sources.ts'
import type {FeatureOptions} from './load.ts'
import {type Job, openJob, prepare} from './prepare.ts'
import type {FitOptions} from './settings.ts'
import type {KMeansModel, KMeansReport} from './types.ts'

export interface KMeansOptions
  extends JobOptions,
    FormatOptions,
    FeatureOptions,
    FitOptions,
    CheckpointOptions,
    KMeansOutputs {}

export interface KMeansResult extends Assignments {
  model: KMeansModel
  report: KMeansReport
}

export function deliverKMeans(
  open: () => Promise<Job>,
  options: KMeansOptions,
  returnsModel = true,
): Promise<KMeansResult> {
  return deliver<Omit<KMeansReport, keyof JobReport>>(open, options, async (job) => {
    const prepared = await prepare(job, options)
    const {k, seed} = prepared.settings
    const solution = await prepared.fit(k)
    const {shifts, converged, inertia, sizes} = solution
    const iterations = shifts.length
    return {
      prepared,
      solution,
      returnsModel,
      writeTable: (output, model) => writeCentroids(output, model, job.run),
      reportOf: ({columns, centroids}) => ({
        columns,
        k,
        seed,
        iterations,
        converged,
        inertia,
        sizes,
        centroids,
        shifts,
      }),
      draw: (pages, model, report, picture) => pages.kmeansPage(model, report, picture),
    }
  })
}

const fitInput = (input: Input, options: KMeansOptions, returnsModel: boolean): Promise<KMeansResult> =>
  withFleet(KMEANS_KERNELS, options, (fleet, run) =>
    deliverKMeans(() => openJob(fleet, run, input, options), options, returnsModel),
  )

export const kmeans = (input: Input, options: KMeansOptions = {}): Promise<KMeansResult> =>
  fitInput(input, options, true)

/** `gpumine kmeans` */
export const kmeansReport = async (input: Input, options: KMeansOptions): Promise<KMeansReport> =>
  (await fitInput(input, options, false)).report
