import * as z from 'zod/mini'
import {checkDocument, readDocument, type StoredFormat} from '../../output/model-file.ts'
import {type BayesModel, type Feature, MODEL_FORMAT, MODEL_VERSION} from './model.ts'

const amount = z.number().check(z.nonnegative())
const amounts = z.array(amount)
const name = z.string()
const scale = z.number().check(z.positive())
const offset = z.number()
const isDistinct = (texts: string[]): boolean => new Set(texts).size === texts.length
const distinctTexts = z.array(z.string()).check(z.refine(isDistinct))
const ascends = (values: number[]): boolean => values.every((value, index) => index === 0 || values[index - 1] <= value)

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
])

function hasShape(feature: Feature, classCount: number): boolean {
  if (feature.kind === 'gaussian') return feature.means.length === classCount && feature.variances.length === classCount
  if (feature.kind === 'multinomial') return feature.counts.length === classCount
  const valueCount = feature.kind === 'binned' ? feature.edges.length + 1 : feature.values.length
  return feature.counts.length === classCount && feature.counts.every(({length}) => length === valueCount)
}

const BAYES_MODEL: StoredFormat<BayesModel> = {
  format: MODEL_FORMAT,
  version: MODEL_VERSION,
  title: 'naive Bayes model',
  madeBy: 'gpumine bayes train',
  shape: z
    .object({
      format: z.literal(MODEL_FORMAT),
      version: z.literal(MODEL_VERSION),
      label: name,
      inputColumns: z.array(name),
      na: z.optional(z.array(z.string())),
      classes: distinctTexts.check(z.minLength(1)),
      classCounts: amounts,
      priors: amounts,
      alpha: amount,
      epsilon: amount,
      features: z.array(feature).check(z.minLength(1)),
    })
    .check(
      z.refine(({classes, classCounts}) => classCounts.length === classes.length, {path: ['classCounts']}),
      z.refine(({classes, priors}) => priors.length === classes.length && priors.some(Boolean), {path: ['priors']}),
      z.refine(({classes, features}) => features.every((each) => hasShape(each, classes.length)), {path: ['features']}),
    ),
}

/** Reads a model from a path (`-` is stdin), or checks one that is in memory. */
export async function loadBayesModel(model: string | BayesModel): Promise<BayesModel> {
  return typeof model === 'string' ? readDocument(model, BAYES_MODEL) : checkDocument(model, 'The model', BAYES_MODEL)
}
