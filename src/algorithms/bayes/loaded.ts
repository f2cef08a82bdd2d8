import {jobReport} from '../../core/job.ts'
import {savingModel, type Target} from '../../output/targets.ts'
import {beginCall, type CallOptions, type LoadedTable, labelOf, pickFeatures} from '../../primitives/loaded-table.ts'
import {type FitOptions, fitBayes} from './fit.ts'
import {type BayesTraining, summarizeBayes} from './train.ts'

export interface BayesMethods {
  trainBayes(options?: CallOptions & Omit<FitOptions, 'na'> & {model?: Target}): Promise<BayesTraining>
}

export function bayesMethods(loaded: LoadedTable): BayesMethods {
  const {fleet, layout} = loaded
  return {
    async trainBayes(options = {}) {
      const {run, dataset} = beginCall(loaded, options)
      const features = pickFeatures(loaded, options, true).map((feature) =>
        feature.kind === 'gaussian' && options.bins !== undefined ? {...feature, kind: 'binned' as const} : feature,
      )
      const chosen = {...layout, label: labelOf(loaded, 'Naive Bayes'), features}
      return savingModel(options.model, async () => {
        const model = await run.stage('train', () =>
          fitBayes(dataset, chosen, {...options, na: loaded.options.na}, run),
        )
        return {model, report: {...summarizeBayes(model), ...jobReport(fleet, run, dataset)}}
      })
    },
  }
}
