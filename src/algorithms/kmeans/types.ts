import type {JobReport} from '../../core/job.ts'
import type {Narrowing} from '../../core/table.ts'
import type {Remembered} from '../../primitives/steps/stored.ts'

export const MODEL_FORMAT = 'gpumine-kmeans'
export const MODEL_VERSION = 1
/** Of a model with steps, which a gpumine that cannot replay them must refuse. */
export const STEPS_VERSION = 2

export const METRICS = ['euclidean', 'cosine'] as const
export type Metric = (typeof METRICS)[number]

export const MISSING_RULES = ['error', 'drop', 'mean'] as const
export type MissingRule = (typeof MISSING_RULES)[number]

export const MAX_EXAMPLES = 1024
export const MAX_K = 2 ** 20
/** k times the number of features. */
export const MAX_MODEL_VALUES = 2 ** 26

export interface KMeansModel extends Remembered {
  format: typeof MODEL_FORMAT
  version: typeof MODEL_VERSION | typeof STEPS_VERSION
  metric: Metric
  standardize: boolean
  /** Every column of the training table, used or not. */
  inputColumns: string[]
  /** The features. The lists below follow their order. */
  columns: string[]
  missing: MissingRule
  /** The cell texts that meant "missing", if the user named them. */
  na?: string[]
  /** What stands for a missing cell under the rule `mean`. */
  fills?: number[]
  /** A cell x becomes the f32 point fround(fround((x − offset) × scale) × factor). */
  narrowing: Narrowing[]
  factors: number[]
  /** A distance between points, times this, is in the file's units, or in standardized ones. */
  unit: number
  /** [cluster][feature], in the file's own units. */
  centroids: number[][]
  /** The centroids as the points that training last compared rows with. */
  points: number[][]
  sizes: number[]
  inertia: number
  /** At most `rows[i]` training rows lay farther than `distances[i]` from their centroid. Older models lack it. */
  outlierLines?: {rows: number[]; distances: number[]}
}

/** A row near a centroid. Rows count from 0, without those that were dropped. */
export interface Example {
  row: number
  distance: number
}

/** The centroids of the features that --derive made by simple functions of one column, with those undone. */
export interface OriginalUnits {
  /** By feature that could be undone: its name, and the column that it was made of. */
  columns: string[]
  sources: string[]
  /** [cluster][feature] */
  centroids: number[][]
}

export interface KMeansReport extends JobReport {
  columns: string[]
  k: number
  seed: number
  iterations: number
  converged: boolean
  inertia: number
  sizes: number[]
  centroids: number[][]
  originalUnits?: OriginalUnits
  /** The centroids' summed squared shift in each iteration, in the units of the inertia. */
  shifts: number[]
  /** By cluster, the nearest first, if they were asked for. */
  examples?: Example[][]
}
