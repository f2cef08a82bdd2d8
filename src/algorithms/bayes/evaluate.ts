import {UserError} from '../../core/errors.ts'
import type {Fleet, Table} from '../../core/fleet.ts'
import type {JobOptions} from '../../core/job.ts'
import {sumOf} from '../../core/numbers.ts'
import type {Run} from '../../core/run.ts'
import {quoteWord} from '../../core/shell-words.ts'
import type {FormatOptions} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import {quotedNames, resolveColumn} from '../../table/columns.ts'
import {matchColumns} from '../../table/find-columns.ts'
import type {BayesModel} from './model.ts'
import {type BayesPredictReport, streamPredictions} from './predict.ts'
import {foldedName} from './spellings.ts'

export interface BayesEvaluateOptions extends JobOptions, FormatOptions {
  /** The column of true classes, where it is not named as in training. */
  label?: string | number
  /** From this table's labels to the model's classes: an object, or a list of `FROM=TO`. */
  labelMap?: Readonly<Record<string, string>> | string[]
}

/** A ratio is null where it would divide by 0. */
export interface ClassScore {
  class: string
  /** Rows of this class, and rows predicted as it. */
  rows: number
  predicted: number
  precision: number | null
  recall: number | null
  f1: number | null
}

export interface BayesEvaluation extends BayesPredictReport {
  correct: number
  accuracy: number
  perClass: ClassScore[]
  /** [actual][predicted], over the model's classes. */
  confusion: number[][]
  /** Rows whose label is no class of the model, and how they were predicted. They count as wrong. */
  unseenClassRows: number
  unseenClassPredictions: number[]
}

/** Enough for a message. A column with another text in every row must not fill the memory. */
const MOST_UNSEEN_LABELS = 1000

const ratio = (part: number, whole: number): number | null => (whole === 0 ? null : part / whole)

/** Either side may hold `=` too, as in `<=50K.=<=50K`, so the longest class that ends the pair is its right side. */
function splitPair(pair: string, classes: string[]): [from: string, to: string] {
  const [match] = classes.filter((name) => pair.endsWith(`=${name}`)).sort((left, right) => right.length - left.length)
  const to = match ?? pair.slice(pair.lastIndexOf('=') + 1)
  return [pair.slice(0, -to.length - 1), to]
}

function placesOfLabels(model: BayesModel, labelMap: BayesEvaluateOptions['labelMap'] = {}): Map<string, number> {
  const places = new Map(model.classes.map((name, place) => [name, place]))
  const pairs = Array.isArray(labelMap)
    ? labelMap.map((pair) => splitPair(pair, model.classes))
    : Object.entries(labelMap)
  for (const [from, to] of pairs) {
    if (!model.classes.includes(to)) {
      throw new UserError(`--label-map turns "${from}" into "${to}", which is no class of the model.`, {
        code: 'bad-flag',
        cure: `Its classes are ${quotedNames(model.classes, 30)}.`,
      })
    }
    places.set(from, model.classes.indexOf(to))
  }
  return places
}

function noKnownLabel(labels: string[], classes: string[]): UserError {
  const byFoldedName = new Map(classes.map((name) => [foldedName(name), name]))
  const pairs = labels.flatMap((label) => {
    const match = byFoldedName.get(foldedName(label))
    return match === undefined ? [] : [`--label-map ${quoteWord(`${label}=${match}`)}`]
  })
  return new UserError(
    `No label is a class of the model. The labels are ${quotedNames(labels)}; the classes are ${quotedNames(classes)}.`,
    {
      code: 'unknown-labels',
      cure:
        pairs.length > 0
          ? `If they mean the same, add ${pairs.join(' ')}`
          : 'Pair them with --label-map FROM=TO, or name the right column with --label.',
    },
  )
}

export async function evaluateBayesOn(
  model: BayesModel,
  table: Table,
  options: BayesEvaluateOptions,
  fleet: Fleet,
  run: Run,
): Promise<BayesEvaluation> {
  const places = placesOfLabels(model, options.labelMap)
  const labelColumn =
    options.label === undefined
      ? matchColumns([model.label], model, table.schema)[0]
      : resolveColumn(options.label, table.schema, '--label')
  const stream = streamPredictions(model, table, {labelColumn}, fleet, run)

  // The last line is for the classes that the model lacks.
  const {classes} = model
  const tally = Array.from({length: classes.length + 1}, () => classes.map(() => 0))
  const unseenLabels = new Set<string>()
  await run.stage('predict', async () => {
    for await (const {output} of stream) {
      if (!output?.labels) continue
      const {codes, texts} = output.labels
      const lines = texts.map((text) => tally[places.get(text) ?? classes.length])
      for (let row = 0; row < codes.length; row++) lines[codes[row]][output.classes[row]]++
      for (const text of texts) if (!places.has(text) && unseenLabels.size < MOST_UNSEEN_LABELS) unseenLabels.add(text)
    }
  })

  const confusion = tally.slice(0, -1)
  const unseenClassPredictions = tally[classes.length]
  const unseenClassRows = sumOf(unseenClassPredictions)
  const rowCount = sumOf(tally.map(sumOf))
  if (rowCount === 0) {
    throw new UserError(`No row has a label in column "${table.schema.columns[labelColumn].name}".`, {
      code: 'no-rows',
      cure: 'Evaluation needs the true classes. Use `bayes predict` for rows without them.',
    })
  }
  const unseen = [...unseenLabels].sort()
  if (unseenClassRows === rowCount) throw noKnownLabel(unseen, classes)
  if (unseenClassRows > 0) {
    const message = `Counted ${countOf(unseenClassRows, 'row')} as wrong for a class that the model lacks`
    run.note('unseen-classes', `${message}: ${quotedNames(unseen, 5)}.`)
  }

  const perClass = classes.map((name, place): ClassScore => {
    const [hits, rows, predicted] = [tally[place][place], sumOf(tally[place]), sumOf(tally.map((line) => line[place]))]
    const f1 = ratio(2 * hits, rows + predicted)
    return {class: name, rows, predicted, precision: ratio(hits, predicted), recall: ratio(hits, rows), f1}
  })
  const correct = sumOf(confusion.map((line, place) => line[place]))
  const accuracy = correct / rowCount
  return {correct, accuracy, perClass, confusion, unseenClassRows, unseenClassPredictions, ...stream.report()}
}
