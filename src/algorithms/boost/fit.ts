// Rounds of trees on rows that are already loaded.
import {type Broadcast, broadcast} from '../../core/broadcast.ts'
import type {Dataset} from '../../core/fleet.ts'
import {hashKeys} from '../../core/random.ts'
import {type BinLayout, type Binning, layoutOf} from './binning.ts'
import {Grower, type SumGradients, type TreePlan} from './grow.ts'
import {type FitSoFar, type Growth, type Losses, MEASURE, SUM_GRADIENTS} from './kernels.ts'
import type {Tree} from './model.ts'
import type {Objective, Units} from './objective.ts'
import {forestOf, packTree} from './packing.ts'

export interface FitSettings {
  /** Rounds. With more than two classes, a round has a tree for each. */
  trees: number
  depth: number
  learningRate: number
  l2: number
  minChildWeight: number
  subsample: number
  columnSample: number
  /** Stop once so many rounds have not lowered the loss of the rows kept aside. */
  earlyStop?: number
  seed: number
}

/** All that a fit needs to go on. The losses are those after each round. */
export interface FitState {
  trees: Tree[]
  trainingLosses: number[]
  asideLosses: number[]
}

/** The first word of a draw's keys. */
const DRAWS = {rows: 1, columns: 2}

/** The rounds that gave the least loss on the rows kept aside. */
export const bestRoundCount = (losses: readonly number[]): number =>
  1 + losses.reduce((best, loss, round) => (loss < losses[best] ? round : best), 0)

function sampledColumns(
  binning: Binning,
  {columns}: BinLayout,
  {columnSample, seed}: FitSettings,
  treeNumber: number,
): TreePlan['columns'] {
  const draws = binning.map((_, feature) => ({feature, bits: hashKeys(DRAWS.columns, seed, treeNumber, feature)}))
  const count = Math.max(1, Math.round(columnSample * binning.length))
  const drawn = draws.sort((left, right) => left.bits - right.bits).slice(0, count)
  const chosen = new Set(drawn.map(({feature}) => feature))
  return columns.filter(({feature}) => chosen.has(feature))
}

function planOf(settings: FitSettings, units: Units): Omit<TreePlan, 'columns'> {
  const {gradientOne, hessianOne} = units
  const gainUnit = hessianOne / gradientOne / gradientOne
  return {
    depth: settings.depth,
    l2: settings.l2 * hessianOne,
    leastHessian: Math.max(1, settings.minChildWeight * hessianOne),
    leastGain: units.leastGain / gainUnit,
    valueUnit: (settings.learningRate * hessianOne) / gradientOne,
    gainUnit,
    weightUnit: 1 / hessianOne,
  }
}

/** Adds rounds to `state` until there are enough. The same state always leads to the same trees. */
export async function fitRounds(
  dataset: Dataset,
  binning: Broadcast<Binning>,
  objective: Objective,
  settings: FitSettings,
  state: FitState,
  afterRound: () => Promise<void>,
): Promise<void> {
  const {subsample, seed, earlyStop = Infinity} = settings
  const {base} = objective
  const layout = layoutOf(binning.value)
  const grower = new Grower(binning.value, layout)
  const blocks = dataset.blocks.map(({id, firstRow}): [number, number] => [id, firstRow])
  const sampling = subsample < 1 ? {seed: hashKeys(DRAWS.rows, seed), blocks} : undefined
  const labels = broadcast({...objective.labels, sampling})
  const hasAside = objective.labels.aside !== undefined
  const isDone = ({trainingLosses: {length}, asideLosses}: FitState): boolean =>
    length >= settings.trees || (hasAside && length - bestRoundCount(asideLosses) >= earlyStop)
  if (isDone(state)) return

  let fit: FitSoFar = {...forestOf({base, trees: state.trees}, binning), labels}
  const growthOf = ({gradientScale, hessianScale}: Units, treeNumber: number): Growth => ({
    output: treeNumber % base.length,
    gradientScale,
    hessianScale,
    sampleKey: hashKeys(DRAWS.rows, seed, treeNumber),
    sampleLimit: Math.floor(subsample * (2 ** 32 - 1)),
  })
  const root = {tree: packTree([{value: 0, weight: 0}], binning.value, layout, [0]), nodeCount: 1, step: 0}

  let losses = await dataset.pass(MEASURE, fit)
  /** The histogram of the next tree's root, which the pass that measures a round sums too. */
  let ahead: {sums: Float64Array; gradientScale: number} | undefined
  while (!isDone(state)) {
    const units = objective.unitsFor(losses)
    const round: Tree[] = []
    for (const output of base.keys()) {
      const treeNumber = state.trees.length + output
      const growth = growthOf(units, treeNumber)
      const plan = {...planOf(settings, units), columns: sampledColumns(binning.value, layout, settings, treeNumber)}
      const sumGradients: SumGradients = async (tree, nodeCount, step) =>
        (await dataset.pass(SUM_GRADIENTS, {...fit, growth, tree, nodeCount, step})).sums
      // With a numeric label, the losses may have changed the scale since.
      if (output > 0 || ahead?.gradientScale !== growth.gradientScale) ahead = undefined
      const rootSums = ahead?.sums ?? (await sumGradients(root.tree, root.nodeCount, root.step))
      round.push(await grower.grow(plan, rootSums, sumGradients))
    }
    const packed = round.map((tree) => packTree(tree, binning.value, layout))
    fit = {...fit, trees: broadcast([...fit.trees.value, ...packed], fit.trees)}
    const growth = growthOf(units, fit.trees.value.length)
    const measured = await dataset.pass(SUM_GRADIENTS, {...fit, ...root, growth, withLosses: true})
    ahead = {sums: measured.sums, gradientScale: growth.gradientScale}
    losses = measured.losses as Losses
    const [trainingLoss, asideLoss] = objective.lossesOf(losses)
    state.trees.push(...round)
    state.trainingLosses.push(trainingLoss)
    if (hasAside) state.asideLosses.push(asideLoss)
    await afterRound()
  }
}
