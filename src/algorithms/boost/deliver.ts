// Where a training's results go, whether its rows came from a file or were loaded before.
import type {Dataset, Fleet} from '../../core/fleet.ts'
import type {JobReport} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import type {CheckpointOptions} from '../../output/checkpoint.ts'
import {type ReportOptions, savingModel, type Target, withReport} from '../../output/targets.ts'
import {warnOfLeak} from '../../primitives/steps/replay.ts'
import {type Remembered, withRemembered} from '../../primitives/steps/stored.ts'
import type {BoostLayout} from './load.ts'
import {type BoostModel, STEPS_VERSION} from './model.ts'
import {boostReport} from './report.ts'
import {type FitOptions, type Settings, settingsOf} from './settings.ts'
import {type BoostSummary, type Scored, trainLoaded} from './train.ts'

export interface TrainingOptions extends FitOptions, CheckpointOptions, ReportOptions {
  /** Where to save the model. */
  model?: Target
}

export interface BoostTraining {
  model: BoostModel
  report: BoostSummary & JobReport
}

export interface LoadedRows {
  fleet: Fleet
  run: Run
  dataset: Dataset
  layout: BoostLayout
  remembered?: Remembered
}

type Done = BoostTraining & {scored?: Scored; finish(this: void): Promise<void>}

/** `withRows` calls `train` while the rows are loaded. The checkpoint goes only once the files are written. */
export async function deliverTraining(
  options: TrainingOptions,
  withRows: (settings: Settings, train: (rows: LoadedRows) => Promise<Done>) => Promise<Done>,
): Promise<BoostTraining> {
  const settings = settingsOf(options)
  const train = async ({fleet, run, dataset, layout, remembered}: LoadedRows): Promise<Done> => {
    const {model, summary, score, finish} = await trainLoaded(dataset, layout, settings, options, run)
    const scored = options.report === undefined ? undefined : await run.stage('score', score)
    warnOfLeak({...model, ...remembered}, run)
    const report = {...summary, ...boostReport(fleet, run, dataset)}
    return {model: withRemembered(model, remembered, STEPS_VERSION), report, scored, finish}
  }
  const {model, report, finish} = await withReport(
    options,
    () => savingModel(options.model, () => withRows(settings, train)),
    async ({model, report, scored}) => (await import('./page.ts')).boostPage(model, scored as Scored, report, report),
  )
  await finish()
  return {model, report}
}
