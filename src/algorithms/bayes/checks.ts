// What training refuses or warns of, in the user's terms.
import {UserError} from '../../core/errors.ts'
import {sumOf} from '../../core/numbers.ts'
import type {Run} from '../../core/run.ts'
import type {Schema} from '../../core/table.ts'
import {countOf} from '../../core/terminal-text.ts'
import {uniqueTextError} from '../../primitives/classifiers/label.ts'
import {quotedNames} from '../../table/columns.ts'
import type {Fit} from './fit.ts'
import {valueCountOf} from './kernels.ts'
import type {BayesModel, WordsFeature} from './model.ts'
import type {FitOptions} from './options.ts'
import {isCounted, type Training} from './training.ts'
import type {VocabularySize} from './words/word-table.ts'

/** Classes × values over all columns. A table of this size still fits the smallest GPU binding. */
const MOST_COUNTS = 4_000_000

/** Among fewer rows, a real category may well not recur. */
const FEWEST_ROWS_OF_UNIQUE_TEXT = 20

const MOST_CLASSES = 20_000
const MOST_MOMENTS = 1_000_000

/** While counting: a word for each class and fold that holds it. About 50 bytes each. */
const MOST_COUNTED = {wordCount: 30_000_000, byteCount: 500_000_000}
/** In a model, whose JSON must fit one string. */
const MOST_KEPT = {wordCount: 4_000_000, byteCount: 100_000_000}
const MOST_WORD_COUNTS = 12_000_000

export const mostClassesFor = (featureCount: number): number =>
  Math.min(MOST_CLASSES, Math.floor(MOST_MOMENTS / featureCount))

export function checkCounted({dataset, labels, counted: columns, layout}: Training, schema: Schema, run: Run): void {
  const features = layout.features.filter(isCounted)
  const valueCounts = columns.map(valueCountOf)
  for (const [column, {kind, slot, isListed}] of features.entries()) {
    const cellCount = dataset.rowCount - dataset.summaries[slot].missingCount
    if (kind !== 'categorical' || isListed || valueCounts[column] < cellCount || cellCount <= labels.texts.length)
      continue
    const error = uniqueTextError(schema.columns[dataset.plan.fields[slot].column], cellCount)
    if (cellCount >= FEWEST_ROWS_OF_UNIQUE_TEXT) throw error
    run.warn(error.code, `${error.message} ${error.cure}`)
  }
  if (labels.texts.length * sumOf(valueCounts) <= MOST_COUNTS) return
  const most = valueCounts.reduce((left, right) => Math.max(left, right))
  const {name, kind} = features[valueCounts.indexOf(most)]
  throw new UserError(
    `Column "${name}" has ${countOf(most, 'value')}. With ${countOf(labels.texts.length, 'class', 'classes')}, ` +
      `the model would hold over ${countOf(MOST_COUNTS, 'count')}.`,
    {
      code: 'too-many-values',
      column: name,
      cure: kind === 'binned' ? 'Ask for fewer --bins.' : `Leave it out with --exclude "${name}".`,
    },
  )
}

function refuseWords(column: string, finding: string, cure: string): never {
  throw new UserError(`With column "${column}", ${finding}.`, {code: 'too-many-words', column, cure})
}

const excessOf = (size: VocabularySize, most: VocabularySize, noun: string): string | undefined => {
  if (size.wordCount > most.wordCount) return `over ${countOf(most.wordCount, noun)}`
  return size.byteCount > most.byteCount ? `over ${most.byteCount / 1e6} MB of words` : undefined
}

export function checkCountedWords([{name: column}]: {name: string}[], size: VocabularySize): void {
  const excess = excessOf(size, MOST_COUNTED, 'count')
  const cure = 'Give a smaller --ngrams or --cv, train on fewer rows, or take IDs and codes out of the text.'
  if (excess) refuseWords(column, `counting each word of --text in each class would take ${excess}`, cure)
}

const FEWER_WORDS = 'Leave out the rare words with a larger --min-count, or give a smaller --ngrams.'

/** The size is that of all the columns so far. */
export function checkKeptWords(column: string, size: VocabularySize): void {
  const excess = excessOf(size, MOST_KEPT, 'word')
  if (excess) refuseWords(column, `the model would hold ${excess}`, FEWER_WORDS)
}

export function checkWordFeatures(features: WordsFeature[], minCount: number): void {
  let total = 0
  for (const {name, words, counts} of features) {
    total += sumOf(counts.map(({length}) => length))
    if (total > MOST_WORD_COUNTS)
      refuseWords(name, `the model would hold over ${countOf(MOST_WORD_COUNTS, 'count')} of words`, FEWER_WORDS)
    if (words.length > 0) continue
    throw new UserError(`Column "${name}" has no word${minCount > 1 ? ` that occurs ${minCount} times` : ''}.`, {
      code: 'no-words',
      column: name,
      cure:
        minCount > 1
          ? 'Give a smaller --min-count.'
          : 'A word has at least two letters or digits. Name another column in --text.',
    })
  }
}

/** The priors that the user gave, by class. */
export function givenPriors({classes, classCounts}: BayesModel, given: FitOptions['priors']): number[] | undefined {
  if (sumOf(classCounts) === 0)
    throw new UserError('Every row has a weight of 0.', {cure: 'Check the --weights column.'})
  if (!given) return undefined
  const known = new Set(classes)
  const unknown = Object.keys(given).filter((name) => !known.has(name))
  const absent = classes.filter((name) => !Object.hasOwn(given, name))
  if (unknown.length + absent.length === 0) return classes.map((name) => given[name])
  throw new UserError(
    unknown.length > 0
      ? `--priors names ${quotedNames(unknown)}, which no row has.`
      : `--priors lacks ${quotedNames(absent)}.`,
    {code: 'bad-flag', cure: `Give one prior for each class: ${quotedNames(classes, 30)}.`},
  )
}

export function warnOfDrowning({model: {epsilon}, spreads}: Fit, run: Run): void {
  const [names, variances] = [[...spreads.keys()], [...spreads.values()]]
  const drowned = names.filter((_, column) => variances[column] > 0 && variances[column] < epsilon)
  if (drowned.length === 0) return
  const widest = names[variances.indexOf(variances.reduce((left, right) => Math.max(left, right)))]
  run.warn(
    'smoothing-drowns-column',
    `Column "${widest}" is so wide that smoothing adds ${Number(epsilon.toPrecision(4))} to every variance, which drowns ` +
      `${quotedNames(drowned, 5)}. Try --bins 16, or a smaller --var-smoothing.`,
  )
}
