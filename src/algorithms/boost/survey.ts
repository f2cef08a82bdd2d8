// What training must know of the rows before its first tree: the classes, the categories and the bins.
import {UserError} from '../../core/errors.ts'
import type {Dataset} from '../../core/fleet.ts'
import {sumOf} from '../../core/numbers.ts'
import type {Run} from '../../core/run.ts'
import {countOf} from '../../core/terminal-text.ts'
import type {Folds} from '../../primitives/classifiers/folds.ts'
import {checkClasses, uniqueTextError} from '../../primitives/classifiers/label.ts'
import type {FeatureSlot} from '../../primitives/classifiers/layout.ts'
import {warnOfSpellings} from '../../primitives/classifiers/spellings.ts'
import {checkFoldClasses, checkFoldRows} from '../../primitives/classifiers/validation.ts'
import {quantileEdges} from '../../primitives/quantiles/edges.ts'
import {narrowingOf} from '../../primitives/stored-values.ts'
import {LIST_TEXTS} from '../../primitives/texts/texts.ts'
import type {Binning} from './binning.ts'
import type {Labels} from './kernels.ts'
import type {BoostLayout} from './load.ts'
import {MOST_CLASSES, VALUE_BINS} from './model.ts'
import {labelsOf, type Tally, tally} from './objective.ts'

/** Each 255 of them cost a byte a row, and as much time as another column. */
const MOST_CATEGORIES = 16_000
const FEW_CATEGORIES = 20

export interface Survey {
  labels: Labels
  /** Of all rows. */
  totals: Tally
  binning: Binning
}

export function checkWeights({weights}: Tally, whose: string): void {
  if (sumOf(weights) > 0) return
  throw new UserError(`Every ${whose} has a weight of 0.`, {cure: 'Check the --weights column.'})
}

/** A set of categories that seldom recur can pick out any rows, so trees learn it in place of the other columns. */
function checkCategories(dataset: Dataset, feature: FeatureSlot, values: string[], run: Run): void {
  const {name, slot, isListed, isFreeText} = feature
  const cellCount = dataset.rowCount - dataset.summaries[slot].missingCount
  const finding = `Column "${name}" has ${countOf(values.length, 'category', 'categories')} in ${countOf(cellCount, 'row')}`
  const cure = `Leave it out with --exclude "${name}", or merge its rare values.`
  if (values.length > MOST_CATEGORIES) {
    const message = `${finding}, and trees have room for ${countOf(MOST_CATEGORIES, 'category', 'categories')}.`
    throw new UserError(message, {code: 'too-many-categories', column: name, cure})
  }
  if (isListed || values.length <= FEW_CATEGORIES || values.length <= cellCount / 2) return
  if (values.length >= dataset.rowCount) throw uniqueTextError({name}, cellCount)
  if (!isFreeText) run.warn('many-categories', `${finding}, so the trees will learn those rows by heart. ${cure}`)
}

async function surveyLabels(
  dataset: Dataset,
  {label, weightSlot}: BoostLayout,
  texts: string[] | undefined,
  run: Run,
): Promise<Omit<Survey, 'binning'>> {
  const check = (classes: string[]): void => {
    const isStrict = !label.isListed || classes.length === 1
    checkClasses({labelName: label.name, classes, rowCount: dataset.rowCount, mostClasses: MOST_CLASSES, isStrict}, run)
  }
  if (texts && texts.length > MOST_CLASSES) check(texts)
  const labels = labelsOf(dataset, label.slot, texts, weightSlot)
  const totals = await tally(dataset, labels)
  checkWeights(totals, 'row')
  if (!texts) return {labels, totals}
  // A dictionary may hold the labels of rows that were dropped.
  const present = <Item>(byClass: Item[]): Item[] => byClass.filter((_, place) => totals.rowCounts[place] > 0)
  check(present(texts))
  return {
    labels: {...labels, classes: present(texts)},
    totals: {...totals, rowCounts: present(totals.rowCounts), weights: present(totals.weights)},
  }
}

export async function survey(
  dataset: Dataset,
  layout: BoostLayout,
  binCount: number,
  folds: Folds | undefined,
  run: Run,
): Promise<Survey> {
  const {label, features} = layout
  const isText = ({slot}: {slot: number}): boolean => dataset.plan.fields[slot].kind === 'text'
  const textual: Omit<FeatureSlot, 'kind'>[] = [label, ...features].filter(isText)
  const lists = await dataset.pass(LIST_TEXTS, {slots: textual.map(({slot}) => slot)})
  const textsAt = new Map(textual.map(({slot}, place) => [slot, lists[place]]))
  const {labels, totals} = await surveyLabels(dataset, layout, textsAt.get(label.slot), run)
  for (const feature of features.filter(isText)) checkCategories(dataset, feature, textsAt.get(feature.slot) ?? [], run)
  warnOfSpellings(
    textual.flatMap((column, place) => (column.isFreeText ? [] : {name: column.name, values: lists[place]})),
    run,
  )
  if (folds) checkFoldRows(folds, dataset.rowCount)
  if (folds && labels.classes) checkFoldClasses(folds, labels.classes, totals.rowCounts, run)

  const slots = features.filter((feature) => !isText(feature)).map(({slot}) => slot)
  const edges = await quantileEdges(dataset, slots, Math.min(binCount, VALUE_BINS))
  const edgesAt = new Map(slots.map((slot, place) => [slot, edges[place]]))
  const binning = features.map(({name, slot}): Binning[number] => {
    const edges = edgesAt.get(slot)
    if (edges) return {name, kind: 'numeric', ...narrowingOf(dataset, slot), slot, edges}
    return {name, kind: 'categorical', values: textsAt.get(slot) ?? [], slot}
  })
  return {labels, totals, binning}
}
