import * as z from 'zod/mini'
import {checkDocument, readDocument, type StoredFormat} from '../../output/model-file.ts'
import {hasStepsAt, REMEMBERED_FIELDS} from '../../primitives/steps/stored-shape.ts'
import {type BayesModel, type Feature, MODEL_FORMAT, STEPS_VERSION, WORDS_VERSION} from './model.ts'
import {addsUpToOne, MOST_NGRAMS} from './options.ts'

const amount = z.number().check(z.nonnegative())
const amounts = z.array(amount)
const name = z.string()
const scale = z.number().check(z.positive())
const offset = z.number()
const isDistinct = (texts: string[]): boolean => new Set(texts).size === texts.length
const distinctTexts = z.array(z.string()).check(z.refine(isDistinct))
const ascends = (values: number[]): boolean => values.every((value, index) => index === 0 || values[index - 1] <= value)

const isListOf = (list: unknown, fits: (item: unknown, at: number) => boolean): boolean =>
  Array.isArray(list) && list.every(fits)

const feature = z.discriminatedUnion('kind', [
  z.object({name, kind: z.literal('gaussian'), offset, scale, means: z.array(z.number()), variances: amounts}),
  z.object({name, kind: z.literal('categorical'), values: distinctTexts, counts: z.array(amounts)}),
  z.object({
    name,
    kind: z.literal('binned'),
    offset,
    scale,
    edges: z.array(z.number()).check(z.refine(ascends)),
    counts: z.array(amounts),
  }),
  z.object({name, kind: z.literal('multinomial'), scale, counts: amounts}),
  z.object({
    name,
    kind: z.literal('words'),
    ngrams: z.int().check(z.minimum(1), z.maximum(MOST_NGRAMS)),
    // Checked as whole lists, because a check for each of millions of items takes seconds.
    words: z.custom<string[]>((words) =>
      isListOf(
        words,
        (word, at) =>
          typeof word === 'string' && !/[\p{Cs}\p{Cc}]/u.test(word) && (at === 0 || (words as string[])[at - 1] < word),
      ),
    ),
    places: z.array(
      z.custom<number[]>((places) => isListOf(places, (place) => Number.isInteger(place) && (place as number) >= 0)),
    ),
    counts: z.array(
      z.custom<number[]>((counts) => isListOf(counts, (count) => Number.isFinite(count) && (count as number) >= 0)),
    ),
  }),
])

function hasShape(feature: Feature, classCount: number): boolean {
  if (feature.kind === 'gaussian') return feature.means.length === classCount && feature.variances.length === classCount
  if (feature.kind === 'multinomial') return feature.counts.length === classCount
  if (feature.kind === 'words') {
    const {words, places, counts} = feature
    const fits = (own: number[], place: number): boolean =>
      own.length === counts[place].length && own.every((word, at) => word < (own[at + 1] ?? words.length))
    return places.length === classCount && counts.length === classCount && places.every(fits)
  }
  const valueCount = feature.kind === 'binned' ? feature.edges.length + 1 : feature.values.length
  return feature.counts.length === classCount && feature.counts.every(({length}) => length === valueCount)
}

/** Whether training could have given these numbers. Cells are f32 once narrowed, and every variance gains `epsilon`. */
function isPossible(feature: Feature, epsilon: number): boolean {
  if (feature.kind !== 'gaussian' && feature.kind !== 'binned') return true
  const fitsF32 = (value: number): boolean => Math.abs((value - feature.offset) * feature.scale) < 2 ** 129
  if (feature.kind === 'binned') return feature.edges.every(fitsF32)
  const isSpread = (variance: number): boolean =>
    variance >= epsilon && Math.sqrt(variance - epsilon) * feature.scale < 2 ** 130
  return feature.means.every(fitsF32) && feature.variances.every(isSpread)
}

function hasSoundFeatures({version, label, classes, epsilon, features}: BayesModel): boolean {
  const isSound = (each: Feature): boolean =>
    hasShape(each, classes.length) && isPossible(each, epsilon) && (each.kind !== 'words' || version >= WORDS_VERSION)
  return isDistinct([label, ...features.map((each) => each.name)]) && features.every(isSound)
}

const BAYES_MODEL: StoredFormat<BayesModel> = {
  format: MODEL_FORMAT,
  version: STEPS_VERSION,
  title: 'naive Bayes model',
  madeBy: 'gpumine bayes train',
  shape: z
    .object({
      format: z.literal(MODEL_FORMAT),
      version: z.literal([1, WORDS_VERSION, STEPS_VERSION]),
      label: name,
      inputColumns: z.array(name),
      na: z.optional(z.array(z.string())),
      classes: distinctTexts.check(z.minLength(1)),
      classCounts: amounts,
      priors: amounts,
      alpha: amount,
      epsilon: amount,
      features: z.array(feature).check(z.minLength(1)),
      ...REMEMBERED_FIELDS,
    })
    .check(
      hasStepsAt(STEPS_VERSION),
      z.refine(({classes, classCounts}) => classCounts.length === classes.length, {path: ['classCounts']}),
      z.refine(({classes, priors}) => priors.length === classes.length && addsUpToOne(priors), {path: ['priors']}),
      z.refine(hasSoundFeatures, {path: ['features']}),
    ),
}

/** Reads a model from a path (`-` is stdin), or checks one that is in memory. */
export async function loadBayesModel(model: string | BayesModel, title = 'The model'): Promise<BayesModel> {
  return typeof model === 'string' ? readDocument(model, BAYES_MODEL) : checkDocument(model, title, BAYES_MODEL)
}
