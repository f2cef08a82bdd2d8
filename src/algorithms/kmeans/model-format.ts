import * as z from 'zod/mini'
import {checkDocument, readDocument, type StoredFormat} from '../../output/model-file.ts'
import {type KMeansModel, METRICS, MISSING_RULES, MODEL_FORMAT, MODEL_VERSION} from './types.ts'

const numbers = z.array(z.number())

function isConsistent(model: KMeansModel): boolean {
  const {columns, narrowing, factors, fills, centroids, points, sizes} = model
  const byFeature = [narrowing, factors, fills ?? columns, ...centroids, ...points]
  return (
    byFeature.every(({length}) => length === columns.length) &&
    [points, sizes].every(({length}) => length === centroids.length) &&
    (model.missing === 'mean') === (fills !== undefined)
  )
}

export const KMEANS_MODEL: StoredFormat<KMeansModel> = {
  format: MODEL_FORMAT,
  version: MODEL_VERSION,
  title: 'k-means model',
  madeBy: 'gpumine kmeans FILE --model OUT',
  shape: z
    .object({
      format: z.literal(MODEL_FORMAT),
      version: z.literal(MODEL_VERSION),
      metric: z.enum(METRICS),
      standardize: z.boolean(),
      inputColumns: z.array(z.string()),
      columns: z.array(z.string()).check(z.minLength(1)),
      missing: z.enum(MISSING_RULES),
      na: z.optional(z.array(z.string())),
      fills: z.optional(numbers),
      narrowing: z.array(z.object({offset: z.number(), scale: z.number().check(z.positive())})),
      factors: numbers,
      unit: z.number().check(z.positive()),
      centroids: z.array(numbers).check(z.minLength(1)),
      points: z.array(numbers),
      sizes: numbers,
      inertia: z.number(),
    })
    .check(z.refine(isConsistent, {path: ['centroids']})),
}

/** From a path, or from a model that a program holds, which is checked all the same. */
export async function loadKMeansModel(model: KMeansModel | string): Promise<KMeansModel> {
  return typeof model === 'string' ? readDocument(model, KMEANS_MODEL) : checkDocument(model, 'The model', KMEANS_MODEL)
}
