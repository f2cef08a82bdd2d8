import * as z from 'zod/mini'
import {UserError} from '../../core/errors.ts'
import {displayName} from '../../core/terminal-text.ts'
import {checkDocument, readDocument, type StoredFormat} from '../../output/model-file.ts'
import {plainSpace, toPoints} from '../../primitives/nearest/space.ts'
import {hasStepsAt, REMEMBERED_FIELDS} from '../../primitives/steps/stored-shape.ts'
import {toStored} from './geometry.ts'
import {isSafetensors, readSafetensors} from './safetensors.ts'
import {type KMeansModel, METRICS, MISSING_RULES, MODEL_FORMAT, MODEL_VERSION, STEPS_VERSION} from './types.ts'

const numbers = z.array(z.number())
/** A check of each number by the library would take seconds on a large model. */
const matrix = z.custom<number[][]>(
  (rows) =>
    Array.isArray(rows) && rows.length > 0 && rows.every((row) => Array.isArray(row) && row.every(Number.isFinite)),
)

function hasOneShape({columns, narrowing, factors, fills, centroids, points, sizes, missing}: KMeansModel): boolean {
  return (
    [[narrowing, factors, fills ?? columns], centroids, points].flat().every(({length}) => length === columns.length) &&
    [points, sizes].every(({length}) => length === centroids.length) &&
    (missing === 'mean') === (fills !== undefined)
  )
}

/** Prediction uses the points alone, so they must be what the centroids give. */
function pointsAgree(model: KMeansModel): boolean {
  const {narrowing, factors, centroids, points} = model
  const expected = toPoints(plainSpace(Float32Array.from(factors)), toStored(model, centroids))
  const floors = narrowing.map(({offset, scale}, at) => 2 ** -50 * Math.abs(offset) * scale * factors[at] + 2 ** -126)
  return points.every((point, cluster) =>
    point.every((value, at) => {
      const wanted = expected[cluster * point.length + at]
      return Math.abs(value - wanted) <= 2 ** -21 * Math.abs(wanted) + floors[at]
    }),
  )
}

/** Only standardizing gives a constant column the factor 0. */
const hasFactors = ({factors, standardize}: KMeansModel): boolean =>
  factors.every((factor) => (factor > 0 || (factor === 0 && standardize)) && Math.fround(factor) === factor)

const hasLines = ({outlierLines: {rows, distances} = {rows: [0], distances: [0]}}: KMeansModel): boolean =>
  rows[0] === 0 &&
  rows.length === distances.length &&
  rows.every(
    (count, at) => distances[at] >= 0 && (at === 0 || (count > rows[at - 1] && distances[at] <= distances[at - 1])),
  )

export const KMEANS_MODEL: StoredFormat<KMeansModel> = {
  format: MODEL_FORMAT,
  version: STEPS_VERSION,
  title: 'k-means model',
  madeBy: 'gpumine kmeans FILE --model OUT',
  shape: z
    .object({
      format: z.literal(MODEL_FORMAT),
      version: z.literal([MODEL_VERSION, STEPS_VERSION]),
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
      centroids: matrix,
      points: matrix,
      sizes: z.array(z.int().check(z.nonnegative())),
      inertia: z.number().check(z.nonnegative()),
      outlierLines: z.optional(z.object({rows: numbers, distances: numbers})),
      ...REMEMBERED_FIELDS,
    })
    .check(
      hasStepsAt(STEPS_VERSION),
      z.refine(hasOneShape, {path: ['centroids']}),
      z.refine(({columns}) => new Set(columns).size === columns.length, {path: ['columns']}),
      z.refine(hasFactors, {path: ['factors']}),
      z.refine(hasLines, {path: ['outlierLines']}),
    ),
}

/** From a path, or from a model that a program holds, which is checked all the same. */
export async function loadKMeansModel(source: KMeansModel | string, title = 'The model'): Promise<KMeansModel> {
  const file = typeof source === 'string' ? displayName(source) : title
  const model =
    typeof source === 'string' && !isSafetensors(source)
      ? await readDocument(source, KMEANS_MODEL)
      : checkDocument(typeof source === 'string' ? await readSafetensors(source) : source, file, KMEANS_MODEL)
  if (pointsAgree(model)) return model
  throw new UserError(`${file} is damaged: its "points" are not what its centroids, narrowing and factors give.`, {
    code: 'damaged-file',
    file,
    cure: 'Train it again. To go on from edited centroids, give the model to --init.',
  })
}
