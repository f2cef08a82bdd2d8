// All that comes before a fit, the same for a file and for a table that the library has loaded.
import {UserError} from '../../core/errors.ts'
import type {Carry, Dataset, Fleet, Table} from '../../core/fleet.ts'
import type {Run} from '../../core/run.ts'
import type {FormatOptions, Input} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import {type Checkpoint, type CheckpointOptions, openCheckpoint} from '../../output/checkpoint.ts'
import {refuseSharedStdin} from '../../output/model-file.ts'
import {openStepped} from '../../primitives/steps/open.ts'
import type {Remembered} from '../../primitives/steps/stored.ts'
import {extentOf} from '../../primitives/stored-values.ts'
import {fitKMeans, type FitSettings, type FitState} from './fit.ts'
import {type Geometry, measureGeometry} from './geometry.ts'
import type {Solution} from './lloyd.ts'
import {type FeatureOptions, loadRows, readingOf, selectFeatures, type Selection} from './load.ts'
import type {Reading} from './model.ts'
import {fitCost, type FitOptions, fitSettings} from './settings.ts'
import {warnOfDominance, warnOfSolution} from './warnings.ts'

export interface Job {
  fleet: Fleet
  run: Run
  table: Pick<Table, 'schema' | 'load'>
  /** The cells that the assignments will copy through. */
  carry?: Carry
  selection: Selection
  /** Rows that already lie on the workers as `selection` describes them. */
  loaded?: Dataset
  /** In place of the option, where steps have moved the columns that it lists. */
  keep?: FeatureOptions['keep']
  remembered?: () => Remembered
}

export interface Prepared extends Job {
  dataset: Dataset
  geometry: Geometry
  settings: FitSettings
  reading: Reading
  checkpoint: Checkpoint<FitState>
  /** With the warnings that the result calls for. */
  fit(this: void, k: number): Promise<Solution>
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

export async function openJob(
  fleet: Fleet,
  run: Run,
  input: Input,
  options: FormatOptions & FeatureOptions & Pick<FitOptions, 'init'>,
): Promise<Job> {
  refuseSharedStdin(options.init, input, 'The starting centroids')
  const {table, options: chosen, remembered} = await openStepped(fleet, input, options, run, {standardizes: true})
  return {fleet, run, table, selection: selectFeatures(table.schema, chosen, run), keep: chosen.keep, remembered}
}

/** `options.k` is the largest of `fitCount` fits. */
export async function prepare(job: Job, options: FitOptions & CheckpointOptions, fitCount = 1): Promise<Prepared> {
  const {run, table, selection, loaded, carry} = job
  const {features} = selection
  const settings = await run.stage('open', () => fitSettings(options, features.names, run))
  const cost = fitCost({...settings, restarts: settings.restarts * fitCount}, features)
  const {dataset, reading} = loaded
    ? {dataset: loaded, reading: readingOf(table.schema, selection)}
    : await loadRows(table, selection, cost, {fingerprint: options.checkpoint !== undefined, carry}, run)
  if (features.weightSlot !== undefined && extentOf(dataset, features.weightSlot) === 0) {
    throw new UserError('Every weight is 0.', {cure: 'Give --weights a column with a positive value, or leave it out.'})
  }
  if (dataset.rowCount < settings.k) {
    throw new UserError(`${countOf(dataset.rowCount, 'row')} cannot make ${settings.k} clusters.`, {
      code: 'too-few-rows',
      cure: `Give -k ${dataset.rowCount} or less, or more rows.`,
    })
  }
  const identity = {job: 'kmeans', flags: checkpointFlags(settings, selection), data: dataset}
  const checkpoint = await openCheckpoint<FitState>(options, identity, run)
  const geometry = await run.stage('measure', () => measureGeometry(dataset, features))
  warnOfDominance(geometry, run)
  const knownSeeds = fitCount > 1 ? new Map<string, Float64Array>() : undefined
  const fit: Prepared['fit'] = async (k) => {
    const solution = await fitKMeans(dataset, geometry, {...settings, k, knownSeeds}, run, checkpoint)
    warnOfSolution(solution, dataset.rowCount, geometry, run)
    return solution
  }
  return {...job, dataset, geometry, settings, reading, checkpoint, fit}
}
