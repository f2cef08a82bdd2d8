import {broadcast} from '../../core/broadcast.ts'
import {packError, UserError} from '../../core/errors.ts'
import type {Extent, Fleet, MappedBlock} from '../../core/fleet.ts'
import {type JobOptions, type JobReport, jobReport} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'
import type {Field, FormatOptions, Input, Schema} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import {withFleet} from '../../fleet/job.ts'
import type {TableOutput} from '../../formats/writing/table-output.ts'
import {refuseSharedStdin} from '../../output/model-file.ts'
import {decisionOf} from '../../primitives/classifiers/options.ts'
import {
  deliverPredictions,
  type PredictedRecords,
  type PredictOptions,
} from '../../primitives/classifiers/predictions.ts'
import {noteRespelling} from '../../primitives/classifiers/spellings.ts'
import {openForModel, type TableToPredict} from '../../primitives/steps/open.ts'
import {carriedColumns} from '../../table/columns.ts'
import {matchColumns} from '../../table/find-columns.ts'
import {BAYES_KERNELS} from './kernel-sources.ts'
import {passageField} from './layout.ts'
import {loadBayesModel} from './model-format.ts'
import type {BayesModel} from './model.ts'
import {scorerOf} from './scorer.ts'
import {needsExactCosts, PREDICT, type Remarks} from './scoring.ts'

export interface BayesPredictOptions extends JobOptions, FormatOptions, PredictOptions {}

export interface BayesPredictReport extends JobReport {
  classes: string[]
  /** Cells whose term was left out. */
  missingCells: number
  unseenCells: number
}

/** A few rows of text alone give no sign of a header, so they are taken to be like the training file, if that had none. */
function lacksHeader({inputColumns, classes, features}: BayesModel): boolean {
  const areWords = (texts: string[]): boolean => texts.every((text) => Number.isNaN(Number(text)))
  return (
    inputColumns.every((name, position) => name === String(position + 1)) &&
    features.length + 1 === inputColumns.length &&
    areWords(classes) &&
    features.every(
      (feature) => feature.kind === 'words' || (feature.kind === 'categorical' && areWords(feature.values)),
    )
  )
}

const LINES_CURE = 'If each line is one text, add --no-header --delimiter tab --quote none.'

/** A line with one comma looks like a label and a text, but then the labels do not recur. */
function warnOfSplitLines({inputColumns, label}: BayesModel, {columns, hasHeader}: Schema, run: Run): void {
  if (hasHeader || columns.length !== inputColumns.length || columns[inputColumns.indexOf(label)]?.distinctShare !== 1)
    return
  run.warn('lines-split', `Each line is read as ${columns.length} cells, as in the training table. ${LINES_CURE}`)
}

/** Loads the model, then opens a fleet and the table. */
export async function withModelAndTable<Result>(
  modelOrPath: string | BayesModel,
  input: Input,
  {withLabel, ...options}: JobOptions & FormatOptions & {withLabel?: boolean},
  job: (model: BayesModel, opened: TableToPredict, fleet: Fleet, run: Run) => Promise<Result>,
): Promise<Result> {
  refuseSharedStdin(modelOrPath, input)
  const model = await loadBayesModel(modelOrPath)
  return withFleet(BAYES_KERNELS, options, async (fleet, run) => {
    const header = options.header ?? (lacksHeader(model) ? false : undefined)
    const mayBeLines =
      options.delimiter === undefined && model.features.length === 1 && model.features[0].kind === 'words'
    try {
      const features = model.features.map(({name}) => name)
      const opened = await openForModel(fleet, input, {model, features, withLabel}, {...options, header}, run)
      if (mayBeLines) warnOfSplitLines(model, opened.schema, run)
      return await job(model, opened, fleet, run)
    } catch (error) {
      if (!mayBeLines || !(error instanceof UserError) || !(error.code === 'missing-column' || error.line)) throw error
      throw new UserError(error.message, {...packError(error), cure: `${LINES_CURE} ${error.cure ?? ''}`})
    }
  })
}

export function featureFields(model: BayesModel, schema: Schema): Field[] {
  const names = model.features.map(({name}) => name)
  const positions = matchColumns(names, model, schema)
  return model.features.map((feature, slot): Field => {
    const place = {column: positions[slot], missing: 'keep'} as const
    if (feature.kind === 'categorical') return {kind: 'text', ...place}
    if (feature.kind === 'words') return passageField(place.column)
    if (feature.kind === 'multinomial')
      return {kind: 'number', ...place, offset: 0, scale: feature.scale, nonNegative: true}
    return {kind: 'number', ...place, offset: feature.offset, scale: feature.scale}
  })
}

/** Adds up what the workers remark on, and tells the user. */
export class Remarked {
  private missingCells = 0
  private unseenCells = 0
  private readonly run: Run

  constructor(run: Run) {
    this.run = run
  }

  add({missingCount, unseenCount, respelling}: Remarks): void {
    this.missingCells += missingCount
    this.unseenCells += unseenCount
    if (respelling) noteRespelling(respelling, this.run)
  }

  async *watch<Output extends Remarks>(
    blocks: AsyncIterable<MappedBlock<Output>>,
  ): AsyncGenerator<MappedBlock<Output>> {
    for await (const block of blocks) {
      if (block.output) this.add(block.output)
      yield block
    }
  }

  report({classes}: BayesModel, fleet: Fleet, extent: Extent): BayesPredictReport {
    const {missingCells, unseenCells, run} = this
    const skipped = [
      missingCells > 0 && countOf(missingCells, 'missing cell'),
      unseenCells > 0 && `${countOf(unseenCells, 'cell')} of a category that training did not see`,
    ].filter(Boolean)
    if (skipped.length > 0) run.note('cells-skipped', `Left ${skipped.join(' and ')} out of the scores.`)
    return {classes, missingCells, unseenCells, ...jobReport(fleet, run, extent)}
  }
}

export async function predictBayesOn(
  model: BayesModel,
  {table, schema, na}: TableToPredict,
  options: Omit<PredictOptions, 'output'> & {output?: TableOutput},
  fleet: Fleet,
  run: Run,
): Promise<PredictedRecords & {counts: number[]; report: BayesPredictReport}> {
  const {classes, features} = model
  const {proba, output} = options
  const parameters = {scorer: scorerOf(model), proba, decision: decisionOf(classes, options)}
  const fields = featureFields(model, schema)
  const carried = carriedColumns(options, schema)
  const carry = output?.carry(schema, carried)
  const stream = table.stream({fields, ...carry, fixedNarrowing: true}, PREDICT, broadcast(parameters), {
    operationsPerRow: features.length * classes.length,
    resultCellCount: proba ? classes.length : undefined,
    onCpu: needsExactCosts(parameters),
  })
  const remarked = new Remarked(run)
  const delivered = await run.stage('predict', () =>
    deliverPredictions(remarked.watch(stream), {classes, proba, output, schema, carry, na}, run),
  )
  return {...delivered, report: remarked.report(model, fleet, stream.extent)}
}
