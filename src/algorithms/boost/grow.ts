// Grows one tree, with a pass for each level.
import {valueOf} from '../../primitives/quantiles/keys.ts'
import {widened} from '../../primitives/stored-values.ts'
import type {BinLayout, Binning, ByteColumn} from './binning.ts'
import {Histograms} from './histograms.ts'
import {MOST_NODES, type PackedTree} from './kernels.ts'
import type {Branch, Leaf, Tree} from './model.ts'
import {packTree} from './packing.ts'
import {canSplit, type Split, type SplitRules, Splitter, type Sums, without} from './splits.ts'

/** A level whose histograms are larger takes several passes, each finished to the bottom before the next. */
const MOST_PASS_BYTES = 16 * 2 ** 20

export interface TreePlan extends SplitRules {
  depth: number
  /** What one unit of the histogram's is worth: as a leaf's value, a gain and a weight. */
  valueUnit: number
  gainUnit: number
  weightUnit: number
}

/** The histograms of a tree's wanted leaves, end to end. */
export type SumGradients = (tree: PackedTree, nodeCount: number, step: number) => Promise<Float64Array>

interface Child {
  place: number
  total: Sums
}

/** A node that has been split, and whose children may be. */
interface Parent {
  light: Child
  heavy: Child
  histogram: number
}

/** Nine digits give back any f32. */
const rounded = (value: number): number => Number(Math.fround(value).toPrecision(9))

export class Grower {
  private readonly binning: Binning
  private readonly layout: BinLayout
  private readonly histograms: Histograms
  private readonly splitter: Splitter
  private readonly nodesPerPass: number
  /** By bin, in the file's own units. */
  private readonly thresholds = new Map<number, number>()

  constructor(binning: Binning, layout: BinLayout) {
    this.binning = binning
    this.layout = layout
    this.histograms = new Histograms(layout.binCount)
    this.splitter = new Splitter(this.histograms)
    this.nodesPerPass = Math.max(1, Math.min(MOST_NODES, Math.floor(MOST_PASS_BYTES / 16 / layout.binCount)))
  }

  async grow(plan: TreePlan, rootSums: Float64Array, sumGradients: SumGradients): Promise<Tree> {
    const {binning, layout, histograms, splitter} = this
    const leafOf = ({gradient, hessian}: Sums): Leaf => ({
      value: hessian < plan.leastHessian ? 0 : rounded((-gradient / (hessian + plan.l2)) * plan.valueUnit) + 0,
      weight: rounded(hessian * plan.weightUnit),
    })

    const total = {gradient: 0, hessian: 0}
    for (let bin = 0; bin < layout.columns[0].binCount; bin++) {
      total.gradient += rootSums[2 * bin]
      total.hessian += rootSums[2 * bin + 1]
    }
    const tree: Tree = [leafOf(total)]

    /** Splits a leaf if that gains. Its histogram is kept if its children may be split too. */
    const trySplit = ({place, total}: Child, histogram: number, depth: number): Parent[] => {
      const split = splitter.bestSplit(histogram, total, plan)
      if (split) {
        tree[place] = this.branchOf(split, tree.length, plan.gainUnit, tree[place].weight)
        const [light, heavy] = [split.left, without(total, split.left)]
          .map((sums) => ({place: tree.push(leafOf(sums)) - 1, total: sums}))
          .sort((left, right) => left.total.hessian - right.total.hessian)
        if (depth < plan.depth && canSplit(heavy.total, plan)) return [{light, heavy, histogram}]
      }
      histograms.release(histogram)
      return []
    }

    let step = 1
    const splitChildren = async (parents: Parent[], depth: number): Promise<void> => {
      while (parents.length > 0) {
        const batch = parents.splice(0, this.nodesPerPass)
        const wanted = batch.map(({light}) => light.place)
        const sums = await sumGradients(packTree(tree, binning, layout, wanted), batch.length, step++)
        // One pair after the other, while its histograms are in the cache.
        const next = batch.flatMap(({light, heavy, histogram}, index) => {
          const built = histograms.keep(sums, index)
          const rest = histograms.subtract(histogram, built)
          return [...trySplit(light, built, depth), ...trySplit(heavy, rest, depth)]
        })
        await splitChildren(next, depth + 1)
      }
    }

    await splitChildren(trySplit({place: 0, total}, histograms.keep(rootSums, 0), 1), 2)
    return tree
  }

  private branchOf(split: Split, left: number, gainUnit: number, weight: number): Branch {
    const {column, test} = split
    const {feature} = column
    const gain = Number((split.gain * gainUnit).toPrecision(7))
    if ('lastBin' in test) {
      return {
        feature,
        threshold: this.thresholdOf(column, test.lastBin),
        missingLeft: test.missingLeft,
        left,
        gain,
        weight,
      }
    }
    return {feature, categories: test.rightBins.map((bin) => column.firstCategory + bin - 1), left, gain, weight}
  }

  private thresholdOf({feature, firstBin}: ByteColumn, bin: number): number | null {
    const binned = this.binning[feature]
    if (bin === 0 || !('edges' in binned)) return null
    const threshold = this.thresholds.get(firstBin + bin) ?? widened(valueOf(binned.edges[bin - 1]), binned, 6)
    this.thresholds.set(firstBin + bin, threshold)
    return threshold
  }
}
