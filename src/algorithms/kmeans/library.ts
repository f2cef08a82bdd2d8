import type {MappedBlock} from '../../core/fleet.ts'
import type {Input} from '../../core/table.ts'
import {withFleet} from '../../fleet/job.ts'
import {
  byRecord,
  collectBlocks,
  type ReportOptions,
  savingModel,
  type Target,
  withCsvTarget,
  withReport,
} from '../../output/targets.ts'
import type {Nearest} from '../../primitives/nearest/passes.ts'
import {distanceOf} from './assignments.ts'
import {KMEANS_KERNELS} from './kernel-sources.ts'
import {centroidsCsv} from './model.ts'
import type {Picture} from './picture.ts'
import type * as training from './train.ts'
import {trainKMeans} from './train.ts'
import type {KMeansModel, KMeansReport} from './types.ts'

export interface KMeansOutputs extends ReportOptions {
  /** Where to save the model. */
  model?: Target
  /** Where to write the centroids as CSV. */
  output?: Target
  /** Where to write each record's cluster as CSV, or `true` to get them as an array. */
  assignments?: Target | true
}

export interface KMeansOptions extends training.KMeansOptions, KMeansOutputs {}

export interface Assignments {
  /** For each input record its cluster, or −1 if it was dropped. Empty unless they were asked for as an array. */
  clusters: Int32Array
  /** With `distance`: from the centroid. NaN for a dropped record. */
  distances?: Float64Array
}

export interface KMeansResult extends Assignments {
  model: KMeansModel
  report: KMeansReport
}

export function assignmentsOf(
  blocks: MappedBlock<Nearest>[],
  model: KMeansModel,
  withDistances?: boolean,
): Assignments {
  const clusters = byRecord(blocks, (nearest) => nearest.indices, {type: Int32Array, absent: -1})
  if (!withDistances) return {clusters}
  const squares = byRecord(blocks, (nearest) => nearest.distances, {type: Float64Array, absent: Number.NaN})
  return {clusters, distances: squares.map((squared) => distanceOf(model, squared))}
}

/** Every path is opened before the fit, and the model is saved before a pipe can close on the assignments. */
export function deliverKMeans(fit: () => Promise<training.Training>, options: KMeansOptions): Promise<KMeansResult> {
  const {assignments} = options
  let picture: Picture
  let blocks: MappedBlock<Nearest>[] = []

  const trainAndAssign = (): Promise<training.Training> =>
    withCsvTarget(assignments === true ? undefined : assignments, options, async (write) => {
      const trained = await savingModel(options.model, fit)
      if (write) await trained.writeAssignments(write)
      else if (assignments) blocks = await collectBlocks(trained.nearest())
      return trained
    })

  async function job(): Promise<KMeansResult> {
    const done = await withCsvTarget(options.output, options, async (write) => {
      const trained = await trainAndAssign()
      await write?.(centroidsCsv(trained.model))
      return trained
    })
    const {model, dataset, geometry} = done
    if (options.report !== undefined) {
      picture = await (await import('./picture.ts')).pictureOf(dataset, geometry, model, options.seed)
    }
    return {
      model,
      report: await done.finish(),
      ...assignmentsOf(blocks, model, assignments === true && options.distance),
    }
  }
  return withReport(options, job, async ({model, report}) =>
    (await import('./page.ts')).kmeansPage(model, report, picture),
  )
}

/** `gpumine kmeans` */
export function kmeans(input: Input, options: KMeansOptions = {}): Promise<KMeansResult> {
  return withFleet(KMEANS_KERNELS, options, (fleet, run) =>
    deliverKMeans(() => trainKMeans(fleet, run, input, options), options),
  )
}
