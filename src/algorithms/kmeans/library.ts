import {broadcast} from '../../core/broadcast.ts'
import {type JobOptions, jobReport} from '../../core/job.ts'
import type {FormatOptions, Input} from '../../core/table.ts'
import {withFleet} from '../../fleet/job.ts'
import {type TableOutput, withTableOutput} from '../../formats/writing/table-output.ts'
import type {CheckpointOptions} from '../../output/checkpoint.ts'
import {
  collectBlocks,
  type ReportOptions,
  savingModel,
  type TableTarget,
  type Target,
  withReport,
} from '../../output/targets.ts'
import {nearestMap} from '../../primitives/nearest/passes.ts'
import {toPoints} from '../../primitives/nearest/space.ts'
import {carriedColumns} from '../../table/columns.ts'
import {type AssignmentOptions, assignmentResults, type Assignments, assignmentsOf} from './assignments.ts'
import {KMEANS_KERNELS} from './kernel-sources.ts'
import type {FeatureOptions} from './load.ts'
import {centroidsTable, modelOf} from './model.ts'
import type {Picture} from './picture.ts'
import {type Job, openJob, prepare, type Prepared} from './prepare.ts'
import type {FitOptions} from './settings.ts'
import type {KMeansModel, KMeansReport} from './types.ts'

export interface KMeansOutputs extends ReportOptions, AssignmentOptions {
  /** Where to save the model. */
  model?: Target
  /** Where to write the centroids. */
  output?: TableTarget
  /** Where to write each record's cluster, or `true` to get them as an array. */
  assignments?: TableTarget | true
}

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

/** Every path is opened before the fit, and the model is saved before a pipe can close on the assignments. */
export async function deliverKMeans(open: () => Promise<Job>, options: KMeansOptions): Promise<KMeansResult> {
  const {assignments, distance: withDistances = false} = options
  let picture: Picture

  async function job(centroids?: TableOutput, rows?: TableOutput): Promise<KMeansResult> {
    const {model, prepared, solution, carry} = await savingModel(options.model, async () => {
      const opened = await open()
      const carry = rows?.carry(opened.table.schema, carriedColumns(options, opened.table.schema))
      const prepared = await prepare(opened, options)
      const solution = await prepared.fit(prepared.settings.k)
      return {model: modelOf(prepared.geometry, solution, prepared.reading), prepared, solution, carry}
    })
    const {
      fleet,
      run,
      table: {schema},
      dataset,
      geometry,
      settings: {k, seed},
    } = prepared
    const {space} = geometry
    const nearest = dataset.map(
      nearestMap,
      {space, anchors: broadcast(toPoints(space, solution.centroids)), withDistances},
      carry,
    )
    const layout = {schema, carry, na: model.na, results: assignmentResults(model, options)}
    if (rows) await run.stage('assign', () => rows.writeRows(nearest, layout, run))
    const blocks = assignments === true ? await collectBlocks(nearest) : []
    await centroids?.writeTable(centroidsTable(model), run)
    if (options.report !== undefined)
      picture = await (await import('./picture.ts')).pictureOf(dataset, geometry, model, seed)
    checkpoint = prepared.checkpoint
    const {shifts, converged, inertia, sizes} = solution
    const fit = {k, seed, iterations: shifts.length, converged, inertia, sizes, centroids: model.centroids, shifts}
    const report = {columns: model.columns, ...fit, ...jobReport(fleet, run, dataset)}
    return {model, report, ...assignmentsOf(blocks, model, assignments === true && withDistances)}
  }

  let checkpoint: Prepared['checkpoint'] | undefined
  const result = await withReport(
    options,
    () =>
      withTableOutput(options.output, options, (centroids) =>
        withTableOutput(assignments === true ? undefined : assignments || undefined, options, (rows) =>
          job(centroids, rows),
        ),
      ),
    async ({model, report}) => (await import('./page.ts')).kmeansPage(model, report, picture),
  )
  await checkpoint?.finish()
  return result
}

/** `gpumine kmeans` */
export function kmeans(input: Input, options: KMeansOptions = {}): Promise<KMeansResult> {
  return withFleet(KMEANS_KERNELS, options, (fleet, run) =>
    deliverKMeans(() => openJob(fleet, run, input, options), options),
  )
}
