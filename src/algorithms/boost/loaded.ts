import {refuseFlag} from '../../core/errors.ts'
import {beginCall, type CallOptions, type LoadedTable, labelOf, pickFeatures} from '../../primitives/loaded-table.ts'
import {type BoostTraining, deliverTraining, type TrainingOptions} from './deliver.ts'
import {costOf} from './load.ts'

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
      const {fleet, table, schema} = loaded
      const remembered = loaded.remembered()
      return deliverTraining(options, async (settings, train) => {
        if (options.checkpoint === undefined) return train({fleet, remembered, run, dataset, layout})
        // A checkpoint needs the rows' fingerprint, which only a read gives.
        const cost = costOf(schema, dataset.plan, layout, settings)
        const rows = await run.stage('read', () => table.load(dataset.plan, cost, {fingerprint: true}))
        return train({fleet, remembered, layout, run, dataset: beginCall({...loaded, rows}, options).dataset}).finally(
          () => rows.release(),
        )
      })
    },
  }
}
