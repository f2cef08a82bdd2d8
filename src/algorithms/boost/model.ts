import type {Narrowing} from '../../core/table.ts'
import type {Remembered} from '../../primitives/steps/stored.ts'

export const MODEL_FORMAT = 'gpumine-boost'
export const MODEL_VERSION = 1
/** Of a model with steps, which a gpumine that cannot replay them must refuse. */
export const STEPS_VERSION = 2

export const MOST_DEPTH = 16
/** shaders/boost/gradients.wgsl has room for no more. */
export const MOST_CLASSES = 1000
/** A byte has these bins for values, beside the one for missing cells. */
export const VALUE_BINS = 255

export interface NumericFeature extends Narrowing {
  name: string
  kind: 'numeric'
}

export interface CategoricalFeature {
  name: string
  kind: 'categorical'
  values: string[]
}

export type Feature = NumericFeature | CategoricalFeature

export interface Leaf {
  /** Added to the row's score, as an f32. */
  value: number
  /** The sum of the hessians of the training rows that came here. */
  weight: number
}

export interface ThresholdTest {
  feature: number
  /** Numbers up to and including this go left. With null, none does. */
  threshold: number | null
  missingLeft: boolean
}

export interface CategoryTest {
  feature: number
  /** Places in `values`, all in one run of VALUE_BINS. These go right, and every other cell goes left. */
  categories: number[]
}

export type Branch = (ThresholdTest | CategoryTest) & {
  /** The right child follows the left one. */
  left: number
  gain: number
  weight: number
}

/** The root comes first, and every node before its children. */
export type Tree = (Leaf | Branch)[]

export interface BoostModel extends Remembered {
  format: typeof MODEL_FORMAT
  version: typeof MODEL_VERSION | typeof STEPS_VERSION
  label: string
  /** Every column of the training table, to match a table that has no header. */
  inputColumns: string[]
  /** The cells that meant "missing", where they were not the default. */
  na?: string[]
  /** Sorted as text. Two classes have one score, the log-odds of the second. More have one each. */
  classes?: string[]
  /** In place of classes: the prediction is offset + unit × score. */
  regression?: {offset: number; unit: number}
  /** Each score before the first tree. */
  base: number[]
  features: Feature[]
  /** Round after round, with a tree for each score. */
  trees: Tree[]
}

export const scoreCountOf = (classes?: readonly string[]): number =>
  classes && classes.length > 2 ? classes.length : 1

export const branchesOf = (trees: readonly Tree[]): Branch[] =>
  trees.flatMap((tree) => tree.filter((node) => 'left' in node))

export function depthOf(tree: Tree): number {
  const depths = new Uint8Array(tree.length)
  for (const [place, node] of tree.entries()) {
    if ('left' in node) depths.fill(depths[place] + 1, node.left, node.left + 2)
  }
  return depths.reduce((deepest, depth) => Math.max(deepest, depth))
}

/** Each column's share of the gain of all splits, the largest first. */
export function importanceOf({features, trees}: BoostModel): [name: string, share: number][] {
  const gains = features.map(() => 0)
  let total = 0
  for (const {feature, gain} of branchesOf(trees)) {
    gains[feature] += gain
    total += gain
  }
  const shares = features.map(({name}, place): [string, number] => [name, total > 0 ? gains[place] / total : 0])
  return shares.sort((left, right) => right[1] - left[1])
}
