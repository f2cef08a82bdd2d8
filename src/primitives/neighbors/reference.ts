// The search in plain code. A GPU fuses each multiply with its add, so its last bit may differ.
import type {Question} from './passes.ts'

const {fround} = Math

/** The shared function, between points. */
export function scoreOf(row: Float32Array, query: Float32Array, isDot: boolean): number {
  let score = 0
  for (const [feature, value] of row.entries()) {
    const term = isDot ? -value * query[feature] : fround(value - query[feature]) ** 2
    score = fround(score + fround(term))
  }
  return score
}

/** The k best of these rows' scores. Ties go to the lower row. */
export function bestRows(
  scores: readonly number[],
  {limit, wantsEarlier}: Pick<Question, 'limit' | 'wantsEarlier'>,
  ownRow: number,
  k: number,
): {row: number; score: number}[] {
  return scores
    .map((score, row) => ({row, score}))
    .filter(({row, score}) => score <= limit && (wantsEarlier ? row < ownRow : row !== ownRow))
    .sort((left, right) => left.score - right.score)
    .slice(0, k)
}
