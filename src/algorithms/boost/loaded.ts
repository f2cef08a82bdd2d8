import {refuseFlag} from '../../core/errors.ts'
import {beginCall, type CallOptions, type LoadedTable, labelOf, pickFeatures} from '../../primitives/loaded-table.ts'
import {type BoostTraining, deliverTraining, type TrainingOptions} from './deliver.ts'

export interface BoostMethods {
  /** It predicts a number if the table was loaded with `regress`. */
  trainBoost(options?: CallOptions & TrainingOptions & {regress?: boolean}): Promise<BoostTraining>
}

export function boostMethods(loaded: LoadedTable): BoostMethods {
  return {
    async trainBoost(options = {}) {
      const {run, dataset} = beginCall(loaded, options)
      const label = labelOf(loaded, 'Boosting')
      const isNumeric = dataset.plan.fields[label.slot].kind === 'number'
      if (options.regress !== undefined && Boolean(options.regress) !== isNumeric) {
        refuseFlag(
          `The label "${label.name}" was loaded as ${isNumeric ? 'a number' : 'classes'}.`,
          `Load the table ${isNumeric ? 'without' : 'with'} \`regress: true\`.`,
        )
      }
      const layout = {...loaded.layout, label, features: pickFeatures(loaded, options, true), na: loaded.options.na}
      return deliverTraining(options, (_, train) => train({fleet: loaded.fleet, run, dataset, layout}))
    },
  }
}
