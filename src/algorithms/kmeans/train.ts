import type {Dataset, Extent, Fleet, MappedBlock} from '../../core/fleet.ts'
import {type JobOptions, jobReport} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import type {FormatOptions, Input, Schema} from '../../core/table.ts'
import {type CheckpointOptions, openCheckpoint} from '../../output/checkpoint.ts'
import {refuseSharedStdin} from '../../output/model-file.ts'
import type {Write} from '../../output/sink.ts'
import {carriedColumns} from '../../table/columns.ts'
import {type AssignmentOptions, writeAssignments} from './assignments.ts'
import {type FitSettings, type FitState, fitKMeans} from './fit.ts'
import {type Geometry, measureGeometry} from './geometry.ts'
import {type Nearest, nearestMap} from './kernels.ts'
import type {Solution} from './lloyd.ts'
import {type FeatureOptions, loadRows, type Selection, selectFeatures} from './load.ts'
import {modelOf, type Reading} from './model.ts'
import {type FitOptions, fitCost, fitSettings} from './settings.ts'
import {toPoints} from './space.ts'
import type {KMeansModel, KMeansReport} from './types.ts'

export interface KMeansOptions
  extends JobOptions,
    FormatOptions,
    FeatureOptions,
    FitOptions,
    AssignmentOptions,
    CheckpointOptions {}

function kmeansReport(
  {fleet, run, extent}: {fleet: Fleet; run: Run; extent: Extent},
  {columns, centroids}: KMeansModel,
  {k, seed}: FitSettings,
  {shifts, converged, inertia, sizes}: Solution,
): KMeansReport {
  const iterations = shifts.length
  return {columns, k, seed, iterations, converged, inertia, sizes, centroids, shifts, ...jobReport(fleet, run, extent)}
}

function checkpointFlags(settings: FitSettings, {features, missing, weightColumn}: Selection): Record<string, unknown> {
  return {
    '-k': settings.k,
    '--init': settings.init,
    '--max-iter': settings.maxIterations,
    '--tol': settings.tolerance,
    '--restarts': settings.restarts,
    '--seed': settings.seed,
    '--columns': features.names,
    '--standardize': features.standardize,
    '--metric': features.metric,
    '--missing': missing,
    '--weights': weightColumn === undefined ? undefined : weightColumn + 1,
  }
}

/** A finished fit, whose rows still lie on the workers. */
export interface Training {
  model: KMeansModel
  dataset: Dataset
  geometry: Geometry
  /** Each row's cluster, block by block. */
  nearest(carry?: number[]): AsyncIterable<MappedBlock<Nearest>>
  /** Writes each input record's cluster as CSV. */
  writeAssignments(write: Write): Promise<void>
  /** Call it once the results are safe: it removes the checkpoint. */
  finish(): Promise<KMeansReport>
}

/** Rows on the workers, with what a fit must know of them. */
export interface LoadedTraining {
  schema: Schema
  dataset: Dataset
  selection: Selection
  settings: FitSettings
  reading: Reading
}

export async function trainKMeans(fleet: Fleet, run: Run, input: Input, options: KMeansOptions): Promise<Training> {
  refuseSharedStdin(options.init, input, 'The starting centroids')
  const table = await run.stage('open', () => fleet.openTable(input, options, run))
  const {schema} = table
  const selection = selectFeatures(schema, options, run)
  const {features} = selection
  const settings = await fitSettings(options, features.names, run)
  const cost = fitCost(settings, features.names.length)
  const {dataset, reading} = await loadRows(
    table,
    selection,
    cost,
    {fingerprint: options.checkpoint !== undefined},
    run,
  )
  return trainLoaded(fleet, run, {schema, dataset, selection, settings, reading: {...reading, na: options.na}}, options)
}

export async function trainLoaded(
  fleet: Fleet,
  run: Run,
  {schema, dataset, selection, settings, reading}: LoadedTraining,
  options: AssignmentOptions & CheckpointOptions,
): Promise<Training> {
  const identity = {job: 'kmeans', flags: checkpointFlags(settings, selection), data: dataset}
  const checkpoint = await openCheckpoint<FitState>(options, identity, run)

  const geometry = await run.stage('measure', () => measureGeometry(dataset, selection.features, run))
  const solution = await fitKMeans(dataset, geometry, settings, run, checkpoint)
  const model = modelOf(geometry, solution, reading)
  const {space} = geometry
  const {distance = false} = options
  const nearest: Training['nearest'] = (carry) =>
    dataset.map(nearestMap, {space, centroids: toPoints(space, solution.centroids), withDistances: distance}, carry)
  return {
    model,
    dataset,
    geometry,
    nearest,
    writeAssignments(write) {
      const carry = carriedColumns(options, schema)
      return run.stage('assign', () => writeAssignments(nearest(carry), model, {schema, carry, distance}, write))
    },
    async finish() {
      await checkpoint.finish()
      return kmeansReport({fleet, run, extent: dataset}, model, settings, solution)
    },
  }
}
