// What a worker makes of the scores that its backend gives it. It works in f64, the same on every backend.
import {type BlockSpan, type Chunk, type Kernel, mapKernel} from '../../core/backend.ts'
import {foldsOfBlock} from '../../primitives/classifiers/folds.ts'
import {type ClassPredictions, decide, judgeRows} from '../../primitives/classifiers/judge.ts'
import {type Forest, type Gaps, JUDGE_CLASSES, JUDGE_NUMBERS, PREDICT, type Prediction, type Trial} from './kernels.ts'

export interface ScoredRows {
  /** f32[score][row] */
  scores: Float32Array
  gaps: Gaps
  /** The cells of the label slot, if one was asked for. */
  labels: Float32Array
}

type ScoreRows<AnyChunk> = (
  chunk: AnyChunk,
  forest: Forest,
  block: BlockSpan,
  labelSlot?: number,
) => ScoredRows | Promise<ScoredRows>

/** Ties go to the lower class. */
function likeliestClasses(scores: Float32Array, scoreCount: number): Uint32Array {
  const rowCount = scores.length / scoreCount
  const classes = new Uint32Array(rowCount)
  if (scoreCount === 1) for (let row = 0; row < rowCount; row++) classes[row] = Number(scores[row] > 0)
  for (let place = 1; place < scoreCount; place++) {
    for (let row = 0; row < rowCount; row++) {
      if (scores[place * rowCount + row] > scores[classes[row] * rowCount + row]) classes[row] = place
    }
  }
  return classes
}

function withProbabilities(scores: Float32Array, scoreCount: number): Required<ClassPredictions> {
  const classes = likeliestClasses(scores, scoreCount)
  const rowCount = classes.length
  const probabilities = new Float64Array(rowCount * Math.max(2, scoreCount))
  for (let row = 0; row < rowCount; row++) {
    if (scoreCount === 1) {
      const odds = Math.exp(-Math.abs(scores[row]))
      probabilities[2 * row + classes[row]] = 1 / (1 + odds)
      probabilities[2 * row + 1 - classes[row]] = odds / (1 + odds)
      continue
    }
    const [first, top] = [row * scoreCount, scores[classes[row] * rowCount + row]]
    let total = 0
    for (let place = 0; place < scoreCount; place++) {
      total += probabilities[first + place] = Math.exp(scores[place * rowCount + row] - top)
    }
    for (let place = 0; place < scoreCount; place++) probabilities[first + place] /= total
  }
  return {classes, probabilities}
}

function widen(values: Float32Array, offset: number, unit: number): Float64Array {
  const widened = new Float64Array(values.length)
  for (let row = 0; row < values.length; row++) widened[row] = offset + unit * values[row]
  return widened
}

function classesOf(scores: Float32Array, prediction: Prediction): ClassPredictions {
  const {base, decision} = prediction
  if (!prediction.withProbabilities && decision?.threshold === undefined) {
    return {classes: likeliestClasses(scores, base.length)}
  }
  const predicted = withProbabilities(scores, base.length)
  decide(predicted, decision)
  return predicted
}

function keptAside(scored: ScoredRows, {aside}: Trial, block: BlockSpan): ScoredRows {
  if (!aside) return scored
  const folds = foldsOfBlock(block, aside.folds)
  const kept = (values: Float32Array): Float32Array => {
    let end = 0
    for (let first = 0; first < values.length; first += folds.length) {
      for (let row = 0; row < folds.length; row++) if (folds[row] === aside.fold) values[end++] = values[first + row]
    }
    return values.subarray(0, end)
  }
  return {...scored, scores: kept(scored.scores), labels: kept(scored.labels)}
}

export function predictionKernels<AnyChunk extends Chunk>(scoreRows: ScoreRows<AnyChunk>): Kernel<AnyChunk>[] {
  const tried = async (chunk: AnyChunk, trial: Trial, block: BlockSpan): Promise<ScoredRows> =>
    keptAside(await scoreRows(chunk, trial, block, trial.label.slot), trial, block)
  return [
    mapKernel(PREDICT, async (chunk: AnyChunk, prediction, block) => {
      const scored = await scoreRows(chunk, prediction, block)
      const {regression} = prediction
      if (!regression) return {...classesOf(scored.scores, prediction), ...scored.gaps}
      const numbers = widen(scored.scores, regression.offset, regression.unit)
      return {classes: new Uint32Array(), numbers, ...scored.gaps}
    }),
    mapKernel(JUDGE_CLASSES, async (chunk: AnyChunk, trial, block) => {
      const scored = await tried(chunk, trial, block)
      const labels = {codes: new Uint32Array(scored.labels), texts: chunk.dictionaries[trial.label.slot] ?? []}
      return {
        ...judgeRows(trial.judge, labels, [withProbabilities(scored.scores, trial.base.length)]),
        ...scored.gaps,
      }
    }),
    mapKernel(JUDGE_NUMBERS, async (chunk: AnyChunk, trial, block) => {
      const scored = await tried(chunk, trial, block)
      const {label, regression: {offset, unit} = {offset: 0, unit: 1}} = trial
      const actual = widen(scored.labels, label.offset, 1 / label.scale)
      return {actual, predicted: widen(scored.scores, offset, unit), ...scored.gaps}
    }),
  ]
}
