import * as z from 'zod/mini'
import {checkDocument, readDocument, type StoredFormat} from '../../output/model-file.ts'
import {hasStepsAt, REMEMBERED_FIELDS} from '../../primitives/steps/stored-shape.ts'
import {binningOfModel} from './binning.ts'
import {
  type BoostModel,
  type Branch,
  depthOf,
  type Feature,
  MODEL_FORMAT,
  MODEL_VERSION,
  MOST_CLASSES,
  MOST_DEPTH,
  STEPS_VERSION,
  scoreCountOf,
  type Tree,
  VALUE_BINS,
} from './model.ts'

/** So that no sum of leaves leaves f32. */
const score = z.number().check(z.gte(-1e30), z.lte(1e30))
const amount = z.number().check(z.nonnegative())
const positive = z.number().check(z.positive())
const place = z.int().check(z.nonnegative())
const name = z.string()
const isDistinct = (texts: string[]): boolean => new Set(texts).size === texts.length
const distinctTexts = z.array(z.string()).check(z.refine(isDistinct))

const feature = z.discriminatedUnion('kind', [
  z.object({name, kind: z.literal('numeric'), offset: z.number(), scale: positive}),
  z.object({name, kind: z.literal('categorical'), values: distinctTexts}),
])

const branch = {left: place, gain: amount, weight: amount}
const node = z.union([
  z.object({feature: place, threshold: z.nullable(z.number()), missingLeft: z.boolean(), ...branch}),
  z.object({value: score, weight: amount}),
  z.object({feature: place, categories: z.array(place).check(z.minLength(1)), ...branch}),
])

function suitsFeature(branch: Branch, feature: Feature | undefined): boolean {
  if ('threshold' in branch) return feature?.kind === 'numeric' && (branch.threshold !== null || branch.missingLeft)
  const runOf = (category: number): number => Math.floor(category / VALUE_BINS)
  const valueCount = feature?.kind === 'categorical' ? feature.values.length : 0
  return branch.categories.every((category) => category < valueCount && runOf(category) === runOf(branch.categories[0]))
}

/** Every node but the root has one parent, which comes before it. */
function isTree(tree: Tree, features: Feature[]): boolean {
  const lefts = new Set<number>()
  for (const [place, node] of tree.entries()) {
    if (!('left' in node)) continue
    const {left} = node
    if (left <= place || left % 2 === 0 || left + 1 >= tree.length || lefts.has(left)) return false
    if (!suitsFeature(node, features[node.feature])) return false
    lefts.add(left)
  }
  return tree.length === 2 * lefts.size + 1 && depthOf(tree) <= MOST_DEPTH
}

function hasSoundTrees(model: BoostModel): boolean {
  const {trees, features, base} = model
  return (
    trees.length % base.length === 0 &&
    trees.every((tree) => isTree(tree, features)) &&
    binningOfModel(model).every((binned) => !('edges' in binned) || binned.edges.length < VALUE_BINS)
  )
}

const BOOST_MODEL: StoredFormat<BoostModel> = {
  format: MODEL_FORMAT,
  version: STEPS_VERSION,
  title: 'model of boosted trees',
  madeBy: 'gpumine boost train',
  shape: z
    .object({
      format: z.literal(MODEL_FORMAT),
      version: z.literal([MODEL_VERSION, STEPS_VERSION]),
      label: name,
      inputColumns: z.array(name),
      na: z.optional(z.array(z.string())),
      classes: z.optional(distinctTexts.check(z.minLength(2), z.maxLength(MOST_CLASSES))),
      regression: z.optional(z.object({offset: z.number(), unit: positive})),
      base: z.array(score),
      features: z.array(feature).check(z.minLength(1)),
      trees: z.array(z.array(node)).check(z.minLength(1)),
      ...REMEMBERED_FIELDS,
    })
    .check(
      hasStepsAt(STEPS_VERSION),
      z.refine(({classes, regression}) => !classes !== !regression, {path: ['classes']}),
      z.refine(({classes, base}) => base.length === scoreCountOf(classes), {path: ['base']}),
      z.refine(({features}) => isDistinct(features.map(({name}) => name)), {path: ['features']}),
      z.refine(hasSoundTrees, {path: ['trees']}),
    ),
}

/** Reads a model from a path (`-` is stdin), or checks one that is in memory. */
export async function loadBoostModel(model: string | BoostModel, title = 'The model'): Promise<BoostModel> {
  return typeof model === 'string' ? readDocument(model, BOOST_MODEL) : checkDocument(model, title, BOOST_MODEL)
}
