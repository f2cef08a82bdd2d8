// A model in XGBoost's JSON format.
import type {Run} from '../../core/run.ts'
import {quotedNames} from '../../table/columns.ts'
import {type BoostModel, type Branch, branchesOf, type Feature, type Tree} from './model.ts'

const NO_PARENT = 2 ** 31 - 1
const MOST_FLOAT32 = 3.4028234663852886e38
/** XGBoost's number for categories that are 64-bit integers. */
const INT64_CATEGORIES = 15

/** XGBoost's parser wants a float to look like one, and reads at most an f32's digits. */
class Float {
  private readonly value: number

  constructor(value: number) {
    this.value = Math.fround(Math.max(-MOST_FLOAT32, Math.min(MOST_FLOAT32, value)))
  }

  toString(): string {
    return this.value.toExponential(8)
  }
}

function stringify(value: unknown): string {
  if (value instanceof Float) return value.toString()
  if (Array.isArray(value)) return `[${value.map(stringify).join()}]`
  if (typeof value !== 'object' || value === null) return JSON.stringify(value)
  const fields = Object.entries(value).filter(([, field]) => field !== undefined)
  return `{${fields.map(([name, field]) => `"${name}":${stringify(field)}`).join()}}`
}

/** XGBoost sends a cell left if its f32 is below the condition, so that is the next f32 above the threshold. */
function conditionOf(branch: Branch): number {
  if (!('threshold' in branch)) return 0
  if (branch.threshold === null) return -MOST_FLOAT32
  const float = Float32Array.of(Math.max(-MOST_FLOAT32, Math.min(MOST_FLOAT32, branch.threshold)))
  if (float[0] === 0) return 2 ** -126
  new Int32Array(float.buffer)[0] += Math.sign(float[0])
  return float[0]
}

/** `base` is added to every leaf. Versions of XGBoost differ in what their own base score means. */
function treeOf(tree: Tree, id: number, featureCount: number, unit: number, base: number): object {
  const parents = tree.map(() => NO_PARENT)
  const sets = {categories: [] as number[], nodes: [] as number[], starts: [] as number[], sizes: [] as number[]}
  for (const [place, node] of tree.entries()) {
    if ('left' in node) parents.fill(place, node.left, node.left + 2)
    if (!('categories' in node)) continue
    sets.nodes.push(place)
    sets.starts.push(sets.categories.length)
    sets.sizes.push(node.categories.length)
    sets.categories.push(...node.categories.toSorted((left, right) => left - right))
  }
  const byNode = (ofBranch: (branch: Branch) => number, ofLeaf: (value: number) => number = () => 0): number[] =>
    tree.map((node) => ('left' in node ? ofBranch(node) : ofLeaf(base + unit * node.value)))
  const floats = (values: number[]): Float[] => values.map((value) => new Float(value))
  const [same, none] = [(value: number): number => value, (): number => -1]
  return {
    base_weights: floats(byNode(() => 0, same)),
    categories: sets.categories,
    categories_nodes: sets.nodes,
    categories_segments: sets.starts,
    categories_sizes: sets.sizes,
    default_left: byNode((branch) => Number('categories' in branch || branch.missingLeft)),
    id,
    left_children: byNode(({left}) => left, none),
    loss_changes: floats(byNode(({gain}) => gain * unit * unit)),
    parents,
    right_children: byNode(({left}) => left + 1, none),
    split_conditions: floats(byNode(conditionOf, same)),
    split_indices: byNode(({feature}) => feature),
    split_type: byNode((branch) => Number('categories' in branch)),
    sum_hessian: floats(tree.map(({weight}) => weight)),
    tree_param: {num_deleted: '0', num_feature: `${featureCount}`, num_nodes: `${tree.length}`, size_leaf_vector: '1'},
  }
}

const runningTotals = (counts: number[]): number[] => {
  let total = 0
  return [0, ...counts.map((count) => (total += count))]
}

/** XGBoost's order of texts: by their bytes, taken as signed. */
function compareBytes(left: Int8Array, right: Int8Array): number {
  const at = left.findIndex((byte, place) => byte !== right[place])
  return at < 0 || at >= right.length ? left.length - right.length : left[at] - right[at]
}

/** The names of one feature's categories, and their places in ascending order. Integers stay so, as in a data frame. */
function encodingOf(values: string[]): {names: object; order: number[]} {
  const places = values.map((_, place) => place)
  const numbers = values.map(Number)
  if (
    values.length > 0 &&
    numbers.every((number, place) => Number.isSafeInteger(number) && `${number}` === values[place])
  ) {
    const order = places.sort((left, right) => numbers[left] - numbers[right])
    return {names: {type: INT64_CATEGORIES, values: numbers}, order}
  }
  const texts = values.map((value) => new Int8Array(Buffer.from(value)))
  const offsets = texts.length === 0 ? [] : runningTotals(texts.map(({length}) => length))
  const order = places.sort((left, right) => compareBytes(texts[left], texts[right]))
  return {names: {offsets, values: texts.flatMap((bytes) => [...bytes])}, order}
}

/** With these, XGBoost 3.1 and later match a data frame's categories by name. Older versions pass over them. */
function categoriesOf(features: Feature[]): object | undefined {
  if (features.every(({kind}) => kind === 'numeric')) return undefined
  const encodings = features.map((feature) => encodingOf(feature.kind === 'categorical' ? feature.values : []))
  return {
    enc: encodings.map(({names}) => names),
    feature_segments: runningTotals(encodings.map(({order}) => order.length)),
    sorted_idx: encodings.flatMap(({order}) => order),
  }
}

/** XGBoost reads cells as f32 with no offset, which can merge values that the trees tell apart. */
function warnOfLostDigits({features, trees}: BoostModel, run: Run): void {
  const names = new Set<string>()
  const thresholds = features.map(() => new Map<number, number>())
  for (const branch of branchesOf(trees)) {
    if (!('threshold' in branch) || branch.threshold === null) continue
    const {feature, threshold} = branch
    const narrowed = Math.fround(threshold)
    const meetsAnother = (thresholds[feature].get(narrowed) ?? threshold) !== threshold
    if (meetsAnother || Math.abs(threshold - narrowed) >= 1) names.add(features[feature].name)
    thresholds[feature].set(narrowed, threshold)
  }
  if (names.size === 0) return
  run.warn(
    'export-loses-digits',
    `XGBoost keeps seven digits of a cell, which is too few for ${quotedNames([...names])}, so some of its predictions ` +
      'will differ. Subtract a constant from such a column before training.',
  )
}

function objectiveOf({classes, base}: BoostModel): object {
  if (base.length > 1) return {name: 'multi:softprob', softmax_multiclass_param: {num_class: `${base.length}`}}
  return {name: classes ? 'binary:logistic' : 'reg:squarederror', reg_loss_param: {scale_pos_weight: '1'}}
}

export function xgboostJson(model: BoostModel, run: Run): string {
  const {classes, base, features, trees, regression: {offset, unit} = {offset: 0, unit: 1}} = model
  warnOfLostDigits(model, run)
  const names = features.map(({name}) => name)
  const hasLegalNames = !names.some((name) => /[[\]<]/.test(name))
  if (!hasLegalNames)
    run.note('export-without-names', 'XGBoost allows no [, ] or < in a name, so the columns go by position.')
  const baseOf = (id: number): number => (id < base.length ? offset + unit * base[id] : 0)
  const learner = {
    attributes: classes ? {classes: JSON.stringify(classes)} : {},
    feature_names: hasLegalNames ? names : [],
    feature_types: features.map(({kind}) => (kind === 'categorical' ? 'c' : 'float')),
    gradient_booster: {
      model: {
        cats: categoriesOf(features),
        gbtree_model_param: {num_parallel_tree: '1', num_trees: `${trees.length}`},
        iteration_indptr: Array.from({length: trees.length / base.length + 1}, (_, round) => round * base.length),
        tree_info: trees.map((_, id) => id % base.length),
        trees: trees.map((tree, id) => treeOf(tree, id, features.length, unit, baseOf(id))),
      },
      name: 'gbtree',
    },
    learner_model_param: {
      base_score: classes?.length === 2 ? '5E-1' : '0E0',
      boost_from_average: '0',
      num_class: `${base.length > 1 ? base.length : 0}`,
      num_feature: `${features.length}`,
      num_target: '1',
    },
    objective: objectiveOf(model),
  }
  return `${stringify({learner, version: [2, 1, 0]})}\n`
}
