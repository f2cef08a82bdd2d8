import {deliverJob, type JobOutputs} from './library.ts'
import {
  beginCall,
  type CallOptions,
  type LoadedTable,
  labelOf,
  pickFeatures,
  refuseGaps,
} from '../../primitives/loaded-table.ts'
import type {Settings} from '../../primitives/sweep/types.ts'
import {chooseSettings, loadJob} from './job-file.ts'
import {type RunJobReport, runJobOn} from './run.ts'

export interface CustomMethods {
  runJob<Result = unknown>(
    file: string,
    options?: CallOptions & JobOutputs & {settings?: Settings; seed?: number},
  ): Promise<RunJobReport<Result>>
}

export function customMethods(loaded: LoadedTable): CustomMethods {
  const {fleet, schema} = loaded
  return {
    async runJob<Result>(file: string, options: Parameters<CustomMethods['runJob']>[1] = {}) {
      const {run, dataset} = beginCall(loaded, options)
      const job = await loadJob(file)
      const features = pickFeatures(loaded, options, false)
      if (job.job.missing !== 'keep') refuseGaps(loaded, features, file)
      const chosen = {
        names: features.map(({name}) => name),
        slots: features.map(({slot}) => slot),
        labelSlot: job.job.label ? labelOf(loaded, file).slot : undefined,
      }
      const choices = {settings: chooseSettings(job, options.settings), seed: options.seed}
      return deliverJob<Result>(file, options, async (finish) => {
        const outcome = await runJobOn(job, choices, dataset, chosen, run)
        return finish({...outcome, fleet, run, dataset, schema, na: loaded.options.na})
      })
    },
  }
}
