// What every part of a fit works on. The dataset's ranges, texts and bin edges are found once, for all the rows.
import type {Dataset} from '../../core/fleet.ts'
import {extentOf} from '../../primitives/stored-values.ts'
import type {FeatureSlot, LabelledLayout} from '../../primitives/classifiers/layout.ts'
import {exponentAbove} from '../../primitives/fixed-point.ts'
import {quantileEdges} from '../../primitives/quantiles/edges.ts'
import {narrowingOf} from '../../primitives/stored-values.ts'
import {LIST_TEXTS, type TextSlot} from '../../primitives/texts/texts.ts'
import {
  COARSE_BITS,
  type CountedSlot,
  type FixedSlot,
  type Fold,
  type SumParameters,
  type SumPass,
  WEIGHT_BITS,
} from './kernels.ts'

export interface FitSettings {
  alpha: number
  varSmoothing: number
  bins: number
  ngrams: number
  minCount: number
}

export type Summer = <Parameters extends SumParameters, Result>(
  pass: SumPass<Parameters, Result>,
  parameters: Parameters,
) => Promise<Result>

export interface Training {
  dataset: Dataset
  layout: LabelledLayout
  settings: FitSettings
  labels: TextSlot
  weights?: FixedSlot
  /** For the features that `isCounted`. */
  counted: CountedSlot[]
  /** Runs a pass over the rows that are trained on. */
  sum: Summer
}

/** The coarse kernels scale by an f32 and by its inverse. */
const MOST_COARSE_EXPONENT = 120

/** The exponent that puts a slot's largest value just under 2^bits. It depends on the whole dataset alone. */
export function fixedSlot(dataset: Dataset, slot: number, bits: number): FixedSlot {
  const exponent = bits - exponentAbove(extentOf(dataset, slot))
  return {slot, exponent: bits === COARSE_BITS ? Math.min(exponent, MOST_COARSE_EXPONENT) : exponent}
}

export const isCounted = ({kind}: FeatureSlot): boolean => kind === 'categorical' || kind === 'binned'

/** The size of one step of a weight in fixed point. */
export const weightUnitOf = ({dataset, weights}: Training): number =>
  weights ? 2 ** -weights.exponent / narrowingOf(dataset, weights.slot).scale : 1

/** A pass over the same columns has the same parameters throughout a training, and each fold asks for it again. */
function remembering(dataset: Dataset): Summer {
  const results = new Map<string, Promise<unknown>>()
  return <Parameters extends SumParameters, Result>(pass: SumPass<Parameters, Result>, parameters: Parameters) => {
    const key = `${pass.name} ${parameters.weights?.slot} ${parameters.columns.map(({slot}) => slot).join()}`
    if (!results.has(key)) results.set(key, dataset.pass(pass, parameters))
    return results.get(key) as Promise<Result>
  }
}

/** `checkLabels` may refuse the labels before any bin is cut. */
export async function prepareTraining(
  dataset: Dataset,
  layout: LabelledLayout,
  settings: FitSettings,
  checkLabels: (labels: string[]) => void,
): Promise<Training> {
  const {label, features, weightSlot} = layout
  const slotsOf = (wanted: FeatureSlot['kind']): number[] =>
    features.filter(({kind}) => kind === wanted).map(({slot}) => slot)
  const [labelTexts, ...texts] = await dataset.pass(LIST_TEXTS, {slots: [label.slot, ...slotsOf('categorical')]})
  checkLabels(labelTexts)
  const edges = await quantileEdges(dataset, slotsOf('binned'), settings.bins)
  let [binnedCount, categoricalCount] = [0, 0]
  return {
    dataset,
    layout,
    settings,
    labels: {slot: label.slot, texts: labelTexts},
    weights: weightSlot === undefined ? undefined : fixedSlot(dataset, weightSlot, WEIGHT_BITS),
    counted: features
      .filter(isCounted)
      .map(({kind, slot}) =>
        kind === 'binned' ? {slot, edges: edges[binnedCount++]} : {slot, texts: texts[categoricalCount++]},
      ),
    sum: remembering(dataset),
  }
}

/** Sums are exact, so those of the other rows are the whole less the fold, and only the fold's rows are summed again. */
export function lessFold(training: Training, fold: Fold): Training {
  const {dataset, sum} = training
  return {
    ...training,
    sum: async (pass, parameters) =>
      pass.subtract(await sum(pass, parameters), await dataset.pass(pass, {...parameters, fold})),
  }
}
