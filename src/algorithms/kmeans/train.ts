import type {Dataset, Fleet, MappedBlock} from '../../core/fleet.ts'
import {type JobOptions, jobReport} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import type {FormatOptions, Input} from '../../core/table.ts'
import {type CheckpointOptions, openCheckpoint} from '../../output/checkpoint.ts'
import type {Write} from '../../output/sink.ts'
import {type Nearest, nearestMap} from '../../primitives/nearest/passes.ts'
import {toPoints} from '../../primitives/nearest/space.ts'
import {carriedColumns} from '../../table/columns.ts'
import {type AssignmentOptions, writeAssignments} from './assignments.ts'
import type {FitSettings, FitState} from './fit.ts'
import type {Geometry} from './geometry.ts'
import type {FeatureOptions, Selection} from './load.ts'
import {modelOf} from './model.ts'
import {type Job, openJob, prepare} from './prepare.ts'
import type {FitOptions} from './settings.ts'
import type {KMeansModel, KMeansReport} from './types.ts'

export interface KMeansOptions
  extends JobOptions,
    FormatOptions,
    FeatureOptions,
    FitOptions,
    AssignmentOptions,
    CheckpointOptions {}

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

export async function trainKMeans(fleet: Fleet, run: Run, input: Input, options: KMeansOptions): Promise<Training> {
  return train(await openJob(fleet, run, input, options), options)
}

export async function train(job: Job, options: FitOptions & AssignmentOptions & CheckpointOptions): Promise<Training> {
  const {
    fleet,
    run,
    table: {schema},
    selection,
  } = job
  const {dataset, geometry, settings, reading, fit} = await prepare(job, options)
  const identity = {job: 'kmeans', flags: checkpointFlags(settings, selection), data: dataset}
  const checkpoint = await openCheckpoint<FitState>(options, identity, run)
  const solution = await fit(settings.k, checkpoint)
  const model = modelOf(geometry, solution, reading)
  const {space} = geometry
  const {distance = false} = options
  const nearest: Training['nearest'] = (carry) =>
    dataset.map(nearestMap, {space, anchors: toPoints(space, solution.centroids), withDistances: distance}, carry)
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
      const [{columns, centroids}, {k, seed}, {shifts, converged, inertia, sizes}] = [model, settings, solution]
      const iterations = shifts.length
      return {
        columns,
        k,
        seed,
        iterations,
        converged,
        inertia,
        sizes,
        centroids,
        shifts,
        ...jobReport(fleet, run, dataset),
      }
    },
  }
}
