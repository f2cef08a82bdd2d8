// A model as one table of costs, which kernels read in f32 and exact-costs.ts in f64.
//
// A class's cost is its negated log score, shifted so that every term is at least 0. Nothing cancels, so an f32 sum of
// n terms is within n roundings of itself. The Gaussian terms are the squared length of ((x − mean) × sharpness) over
// the columns, so rounding the means moves √cost by at most the length of (that rounding × sharpness). Hence a row whose
// two lowest f32 costs have √second > √best × factor + slack has the same winner in f64. Any other row is UNSURE.
import type {Chunk} from '../../core/backend.ts'
import {sumOf} from '../../core/numbers.ts'
import {placeFinder, type Respelling} from '../../primitives/classifiers/spellings.ts'
import {keyOf} from '../../primitives/quantiles/keys.ts'
import type {BayesModel, CellFeature, GaussianFeature} from './model.ts'
import {type WordCosts, wordCostsOf} from './words/costs.ts'

export const TERM_KINDS = {gaussian: 0, categorical: 1, binned: 2, multinomial: 3} as const
/** A term is: kind, slot, its first line of the table, its number of values, the place of its first edge or lookup. */
export const TERM_WORDS = 5
/** Stands for the class of a row that f32 cannot decide. */
export const UNSURE = 0xffffff
/** A lowest cost from here on may have overflowed, so it is UNSURE. */
export const COST_LIMIT = 1e30

export interface Scorer {
  classCount: number
  /** `classCount` rounded up to a multiple of 8. The spare classes never win. */
  stride: number
  terms: Uint32Array
  /** Keys of every binned term. */
  edges: Uint32Array
  /**
   * [line][stride]. Line 0 is the prior. A Gaussian term has three lines (mean, sharpness, height), a categorical or
   * binned term one for each value, and a multinomial term one, which is multiplied by the cell.
   */
  costs: Float64Array
  roundedCosts: Float32Array
  factor: number
  slack: number
  /** For the categorical terms, in their order. */
  categories: {name: string; values: string[]}[]
  /** Only f64 scores have these. */
  words: WordCosts[]
}

/** scikit-learn's floor, which keeps log 0 out of the scores. */
const LEAST_ALPHA = 1e-10

const largestOf = (values: number[]): number => values.reduce((left, right) => Math.max(left, right), -Infinity)

function costsOf(logScores: number[]): number[] {
  const best = largestOf(logScores)
  return logScores.map((score) => best - score)
}

function gaussianLines({means, variances, offset, scale}: GaussianFeature): number[][] {
  // Such a column adds the same to every class. This covers a constant column with a variance of 0.
  if (means.every((mean, place) => mean === means[0] && variances[place] === variances[0])) {
    return Array.from({length: 3}, () => means.map(() => 0))
  }
  const stored = means.map((mean) => (mean - offset) * scale)
  const storedVariances = variances.map((variance) => variance * scale * scale)
  // With --var-smoothing 0 a class can have no spread at all. It gets a spike that is narrow but finite.
  const spike = Math.max(
    1e-18 * largestOf([...storedVariances, ...stored.map((mean) => (mean - stored[0]) ** 2)]),
    1e-200,
  )
  const widths = storedVariances.map((variance) => (variance < 1e-200 ? spike : Math.min(variance, 1e300)))
  return [stored, widths.map((width) => Math.sqrt(0.5 / width)), costsOf(widths.map((width) => -0.5 * Math.log(width)))]
}

function linesOf(feature: CellFeature, alpha: number, multinomialTotals: number[]): number[][] {
  if (feature.kind === 'gaussian') return gaussianLines(feature)
  if (feature.kind === 'multinomial') {
    const scores = feature.counts.map((count, place) => Math.log((count + alpha) / multinomialTotals[place]))
    return [costsOf(scores).map((cost) => cost / feature.scale)]
  }
  const {counts} = feature
  const totals = counts.map((byValue) => sumOf(byValue) + alpha * byValue.length)
  return counts[0].map((_, value) =>
    costsOf(counts.map((byValue, place) => Math.log((byValue[value] + alpha) / totals[place]))),
  )
}

/** The most by which f32 moves any class's √cost, beyond its relative error. */
function slackOf(gaussians: number[][][], classCount: number): number {
  const squares = Array.from({length: classCount}, () => 0)
  for (const [means, sharpnesses] of gaussians) {
    for (const [place, mean] of means.entries()) {
      const sharpness = sharpnesses[place]
      const fitsF32 =
        Math.abs(mean) < 1e30 &&
        Math.abs(mean) * sharpness < 1e18 &&
        sharpness < 1e30 &&
        (sharpness === 0 || sharpness > 1e-30)
      // The second part is for a device that flushes tiny values to zero.
      squares[place] += fitsF32 ? ((Math.abs(mean - Math.fround(mean)) + 2 ** -124) * sharpness) ** 2 : Infinity
    }
  }
  return Math.sqrt(largestOf(squares))
}

/** Feature i of the model lies in slot `slots[i]`. */
export function scorerOf(model: BayesModel, slots = model.features.map((_, slot) => slot)): Scorer {
  const classCount = model.classes.length
  const alpha = Math.max(model.alpha, LEAST_ALPHA)
  const multinomials = model.features.filter((feature) => feature.kind === 'multinomial')
  const multinomialTotals = model.classes.map((_, place) =>
    sumOf(multinomials.map(({counts}) => counts[place] + alpha)),
  )

  const lines = [costsOf(model.priors.map(Math.log))]
  const terms: number[] = []
  const edges: number[] = []
  const gaussians: number[][][] = []
  const words: WordCosts[] = []
  for (const [index, feature] of model.features.entries()) {
    if (feature.kind === 'words') {
      words.push(wordCostsOf(feature, slots[index], alpha))
      continue
    }
    const own = linesOf(feature, alpha, multinomialTotals)
    terms.push(TERM_KINDS[feature.kind], slots[index], lines.length, own.length, edges.length)
    for (const line of own) lines.push(line)
    if (feature.kind === 'gaussian') gaussians.push(own)
    if (feature.kind === 'binned')
      edges.push(...feature.edges.map((edge) => keyOf((edge - feature.offset) * feature.scale)))
  }

  const stride = Math.ceil(classCount / 8) * 8
  const costs = new Float64Array(lines.length * stride).fill(Infinity, classCount, stride)
  for (const [index, line] of lines.entries()) costs.set(line, index * stride)
  // Two additions and at most ten other roundings a term, each of a whole ulp as some devices truncate; and the roots.
  const factor = 1 + (2 * model.features.length + 32) * 2 ** -23
  return {
    classCount,
    stride,
    terms: Uint32Array.from(terms),
    edges: Uint32Array.from(edges),
    costs,
    roundedCosts: Float32Array.from(costs, (cost) => Math.max(-10 * COST_LIMIT, Math.min(cost, 10 * COST_LIMIT))),
    factor,
    slack: Math.min(3 * slackOf(gaussians, classCount) + 1e-6, COST_LIMIT),
    categories: model.features.flatMap((feature) =>
      feature.kind === 'categorical' ? {name: feature.name, values: feature.values} : [],
    ),
    words,
  }
}

/** A scorer for one chunk. After its edges come lookups, from the chunk's codes to the values of each categorical term. */
export interface ChunkScorer extends Scorer {
  respelling?: Respelling
}

const finders = new WeakMap<string[], ReturnType<typeof placeFinder>>()

export function scorerFor({dictionaries}: Chunk, scorer: Scorer): ChunkScorer {
  const terms = scorer.terms.slice()
  const lookups: number[] = []
  let respelling: Respelling | undefined
  for (let term = 0, category = 0; term < terms.length; term += TERM_WORDS) {
    if (terms[term] !== TERM_KINDS.categorical) continue
    const {name, values} = scorer.categories[category++]
    const find = finders.get(values) ?? placeFinder(values)
    finders.set(values, find)
    terms[term + 4] = scorer.edges.length + lookups.length
    for (const text of dictionaries[terms[term + 1]] ?? []) {
      const place = find(text)
      if (place >= 0 && values[place] !== text) respelling ??= {column: name, found: text, known: values[place]}
      lookups.push(place < 0 ? values.length : place)
    }
  }
  const edges = new Uint32Array(scorer.edges.length + lookups.length)
  edges.set(scorer.edges)
  edges.set(lookups, scorer.edges.length)
  return {...scorer, terms, edges, respelling}
}
