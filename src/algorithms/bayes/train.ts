import {UserError} from '../../core/errors.ts'
import type {Fleet, Table} from '../../core/fleet.ts'
import {type JobOptions, type JobReport, jobReport} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import type {FormatOptions, Input, Schema} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import {type FitOptions, fitBayes} from './fit.ts'
import {type LayoutOptions, planTraining} from './layout.ts'
import type {BayesModel} from './model.ts'
import {warnOfSpellings} from './spellings.ts'

export interface BayesTrainOptions extends JobOptions, FormatOptions, LayoutOptions, FitOptions {}

export interface BayesSummary {
  label: string
  classes: string[]
  classCounts: number[]
  priors: number[]
  /** The features, and the kind of each. */
  columns: string[]
  kinds: string[]
  /** With Gaussian features: their names, and [class][column] with smoothing included. */
  gaussianColumns?: string[]
  means?: number[][]
  variances?: number[][]
  epsilon?: number
}

export interface BayesTraining {
  model: BayesModel
  report: BayesSummary & JobReport
}

/** Steps for one cell: of the moments, and of the several passes that find and fill bins. */
const OPERATIONS_PER_CELL = 8
const OPERATIONS_PER_BINNED_CELL = 100

/** Rows with no label are dropped, so an empty label column leaves none. */
function explainedByLabel(error: unknown, {columns, headRowCount}: Schema, label: string): unknown {
  const isEmpty = headRowCount > 0 && columns.some(({name, distinctShare}) => name === label && distinctShare === 0)
  if (!isEmpty || !(error instanceof UserError) || error.code !== 'no-rows') return error
  return new UserError(`No row has a label in column "${label}".`, {
    code: error.code,
    file: error.file,
    column: label,
    cure: 'Name the class column with --label.',
  })
}

export function summarizeBayes({label, classes, classCounts, priors, features, epsilon}: BayesModel): BayesSummary {
  const columns = features.map(({name}) => name)
  const summary = {label, classes, classCounts, priors, columns, kinds: features.map(({kind}) => kind)}
  const gaussians = features.filter((feature) => feature.kind === 'gaussian')
  if (gaussians.length === 0) return summary
  return {
    ...summary,
    gaussianColumns: gaussians.map(({name}) => name),
    means: classes.map((_, place) => gaussians.map(({means}) => means[place])),
    variances: classes.map((_, place) => gaussians.map(({variances}) => variances[place])),
    epsilon,
  }
}

export async function trainBayesOn(
  fleet: Fleet,
  input: Input,
  options: BayesTrainOptions,
  run: Run,
  whileOpen?: (model: BayesModel, table: Table) => Promise<void>,
): Promise<BayesTraining> {
  const table = await run.stage('open', () => fleet.openTable(input, options, run))
  try {
    const {plan, layout} = planTraining(table.schema, options, run)
    const perCell = options.bins === undefined ? OPERATIONS_PER_CELL : OPERATIONS_PER_BINNED_CELL
    const dataset = await run.stage('read', () =>
      table.load(plan, {operationsPerRow: plan.fields.length * perCell}).catch((error) => {
        throw explainedByLabel(error, table.schema, layout.label.name)
      }),
    )
    try {
      if (dataset.droppedCount > 0) {
        run.note(
          'rows-dropped',
          `Left out ${countOf(dataset.droppedCount, 'row')} that had no label or could not be read.`,
        )
      }
      const missingCount = layout.features.reduce((total, {slot}) => total + dataset.summaries[slot].missingCount, 0)
      if (missingCount > 0) {
        run.note(
          'cells-skipped',
          `Left out ${countOf(missingCount, 'missing cell')}. Their rows count everywhere else.`,
        )
      }
      const model = await run.stage('train', () => fitBayes(dataset, layout, options, run))
      warnOfSpellings(model, run)
      const report = {...summarizeBayes(model), ...jobReport(fleet, run, dataset)}
      await whileOpen?.(model, table)
      return {model, report}
    } finally {
      await dataset.release()
    }
  } finally {
    await table.close()
  }
}
