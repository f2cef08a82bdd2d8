// The plain definitions, in f64 and with no bins, that the kernels are held against.
import type {BoostModel, Branch, Feature, Tree} from './model.ts'

/** By feature. Null is a missing cell. */
export type Cells = ArrayLike<number | string | null>

function goesLeft(branch: Branch, feature: Feature, cell: number | string | null): boolean {
  if ('categories' in branch) {
    return !branch.categories.some((category) => 'values' in feature && feature.values[category] === cell)
  }
  if (cell === null) return branch.missingLeft
  const stored = (value: number): number =>
    Math.fround('offset' in feature ? (value - feature.offset) * feature.scale : value)
  return branch.threshold !== null && stored(Number(cell)) <= stored(branch.threshold)
}

/** The places of the nodes that a row passes, from the root to its leaf. */
export function pathOf(tree: Tree, features: Feature[], cells: Cells): number[] {
  const path = [0]
  for (let node = tree[0]; 'left' in node; node = tree[path[path.length - 1]]) {
    path.push(node.left + (goesLeft(node, features[node.feature], cells[node.feature]) ? 0 : 1))
  }
  return path
}

/** Each class's probability, or the one number that the model predicts. */
export function predictRow({base, trees, features, regression}: BoostModel, cells: Cells): number[] {
  const scores = [...base]
  for (const [place, tree] of trees.entries()) {
    const leaf = tree[pathOf(tree, features, cells).at(-1) ?? 0]
    scores[place % base.length] += 'value' in leaf ? leaf.value : 0
  }
  if (regression) return [regression.offset + regression.unit * scores[0]]
  const logs = scores.length === 1 ? [0, scores[0]] : scores
  return logs.map((own) => 1 / logs.reduce((total, other) => total + Math.exp(other - own), 0))
}
