// What follows a fit, of one k or of a range: the model, the assignments, the table and the report.
import {broadcast} from '../../core/broadcast.ts'
import {type JobReport, jobReport} from '../../core/job.ts'
import {type TableOutput, withTableOutput} from '../../formats/writing/table-output.ts'
import {
  collectBlocks,
  type ReportOptions,
  type TableTarget,
  type Target,
  withReport,
  withTarget,
} from '../../output/targets.ts'
import {type Anchors, nearestMap} from '../../primitives/nearest/passes.ts'
import {toPoints} from '../../primitives/nearest/space.ts'
import {withRemembered} from '../../primitives/steps/stored.ts'
import {carriedColumns} from '../../table/columns.ts'
import {type AssignmentOptions, assignmentResults, type Assignments, assignmentsOf} from './assignments.ts'
import {examplesOf} from './examples.ts'
import type {Solution} from './lloyd.ts'
import {modelOf} from './model.ts'
import {saveModel} from './model-save.ts'
import {originalUnitsOf} from './original-units.ts'
import {measureLines} from './outliers.ts'
import type {Picture} from './picture.ts'
import type {Job, Prepared} from './prepare.ts'
import {checkCount} from './settings.ts'
import {type Example, type KMeansModel, MAX_EXAMPLES, STEPS_VERSION} from './types.ts'

export interface KMeansOutputs extends ReportOptions, AssignmentOptions {
  /** Where to save the model: as safetensors if the name says so, or else as JSON. */
  model?: Target
  /** Where to write the centroids, or the scores of a range. */
  output?: TableTarget
  /** Where to write each record's cluster, or `true` to get them as an array. */
  assignments?: TableTarget | true
  /** Adds to the report so many of the rows that are nearest to each centroid. */
  examples?: number
}

/** A finished fit, and how it shows itself. `Own` are its report's own fields. */
export interface Fitted<Own> {
  prepared: Prepared
  solution: Solution
  returnsModel: boolean
  writeTable(output: TableOutput, model: KMeansModel): Promise<void>
  reportOf(model: KMeansModel): Own
  draw(pages: typeof import('./page.ts'), model: KMeansModel, report: Own & JobReport, picture: Picture): string
}

export interface Delivered<Own> extends Assignments {
  model: KMeansModel
  report: Own & JobReport
}

/** The outliers' lines take a pass and a read of every distance, so only a model that is kept has them. */
async function describe(
  {prepared, solution}: Fitted<unknown>,
  isKept: boolean,
): Promise<{model: KMeansModel; anchors: Anchors}> {
  const {dataset, geometry, reading, remembered} = prepared
  const {space} = geometry
  const anchors = broadcast(toPoints(space, solution.centroids))
  const model = withRemembered(modelOf(geometry, solution, anchors.value, reading), remembered?.(), STEPS_VERSION)
  if (!isKept) return {model, anchors}
  return {model: {...model, outlierLines: await measureLines(dataset, model, {space, centroids: anchors})}, anchors}
}

/** Every path is opened before the fit, and the model is saved before a pipe can close on the assignments. */
export async function deliver<Own>(
  open: () => Promise<Job>,
  options: KMeansOutputs,
  fit: (job: Job) => Promise<Fitted<Own>>,
): Promise<Delivered<Own>> {
  const {assignments, model: target, examples: exampleCount, distance: withDistances = false} = options

  async function work(
    table?: TableOutput,
    rows?: TableOutput,
  ): Promise<{fitted: Fitted<Own>; picture?: Picture; examples?: Example[][]} & Omit<Delivered<Own>, 'report'>> {
    const {fitted, model, anchors, carry} = await withTarget(target, async (write) => {
      const job = await open()
      const {
        run,
        keep = options.keep,
        table: {schema},
      } = job
      const carry = rows?.carry(schema, carriedColumns({...options, keep}, schema))
      if (exampleCount !== undefined) checkCount('--examples', exampleCount, 1, MAX_EXAMPLES)
      const fitted = await fit({...job, keep, carry})
      const described = await run.stage('model', () => describe(fitted, fitted.returnsModel || target !== undefined))
      if (target && write) await run.stage('save', () => saveModel(described.model, target, write, run))
      return {fitted, carry, ...described}
    })
    const {run, dataset, geometry} = fitted.prepared
    const nearest = dataset.map(nearestMap, {space: geometry.space, anchors, withDistances}, carry)
    const {schema} = fitted.prepared.table
    const layout = {schema, carry, na: model.na, results: assignmentResults(model, withDistances)}
    if (rows) await run.stage('assign', () => rows.writeRows(nearest, layout, run))
    const blocks = assignments === true ? await run.stage('assign', () => collectBlocks(nearest)) : []
    if (table) await run.stage('write', () => fitted.writeTable(table, model))
    const examples =
      exampleCount === undefined
        ? undefined
        : await run.stage('examples', () => examplesOf(dataset, model, {space: geometry.space, anchors}, exampleCount))
    const drawn = async (): Promise<Picture> =>
      (await import('./picture.ts')).pictureOf(fitted.prepared, model, anchors, {keep: fitted.prepared.keep, examples})
    const picture = options.report === undefined ? undefined : await run.stage('picture', drawn)
    return {fitted, picture, examples, model, ...assignmentsOf(blocks, model, assignments === true && withDistances)}
  }

  const {
    fitted,
    picture: _,
    ...result
  } = await withReport(
    options,
    async () => {
      const {examples, ...done} = await withTableOutput(options.output, options, (table) =>
        withTableOutput(assignments === true ? undefined : assignments || undefined, options, (rows) =>
          work(table, rows),
        ),
      )
      const {fleet, run, dataset} = done.fitted.prepared
      const originalUnits = await originalUnitsOf(done.model, run)
      const extras = {...(originalUnits && {originalUnits}), ...(examples && {examples})}
      return {...done, report: {...done.fitted.reportOf(done.model), ...extras, ...jobReport(fleet, run, dataset)}}
    },
    async ({fitted, model, report, picture}) =>
      fitted.draw(await import('./page.ts'), model, report, picture as Picture),
  )
  await fitted.prepared.checkpoint.finish()
  return result
}
