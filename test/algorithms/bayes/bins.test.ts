import fc from 'fast-check'
import {describe, expect, it} from 'vitest'
import {trainBayes} from '../../../src/algorithms/bayes/library.ts'
import type {BinnedFeature} from '../../../src/algorithms/bayes/model.ts'

async function binned(values: number[], bins: number) {
  const matrix = {values: Float64Array.from(values.flatMap((value) => [value, 0])), columnCount: 2}
  const {model} = await trainBayes(matrix, {bins, columns: '1'})
  const {edges, counts} = model.features[0] as BinnedFeature
  return {edges, counts: counts[0]}
}

const upTo = (count: number) => Array.from({length: count}, (_, index) => index + 1)

describe('quantile bins', () => {
  it('cuts distinct values into equal shares', async () => {
    const values = upTo(100_000).map((index) => ((index * 7919) % 100_000) - 499)
    expect(await binned(values, 4)).toEqual({edges: [24_500, 49_500, 74_500], counts: Array(4).fill(25_000)})
  })

  it('gives a heavy tie one bin, and shares the other bins among the rest', async () => {
    const values = [...Array(10_000).fill(0), ...upTo(300).map((value) => value / 10)]
    expect(await binned(values, 4)).toEqual({edges: [0, 10, 20], counts: [10_000, 100, 100, 100]})
  })

  it('keeps a tie in the middle apart from both sides', async () => {
    const values = [...upTo(50).map((value) => -value), ...Array(5000).fill(0), ...upTo(100)]
    expect(await binned(values, 4)).toEqual({edges: [-1, 0, 50], counts: [50, 5000, 50, 50]})
  })

  it('gives each of a few values its own bin, and an empty or constant column one', async () => {
    expect(await binned([0, 0, 0, 0, 1, 2, 2, -0], 16)).toEqual({edges: [0, 1], counts: [5, 1, 2]})
    expect(await binned([3, 3, 3], 16)).toEqual({edges: [], counts: [3]})
    expect(await binned([Number.NaN, Number.NaN], 16)).toEqual({edges: [], counts: [0]})
  })

  it('never gives more bins than asked for, an empty bin, or other edges in another order', async () => {
    const cell = fc.oneof(fc.integer({min: -3, max: 3}), fc.float({min: -(2 ** 100), max: 2 ** 100, noNaN: true}))
    const property = fc.asyncProperty(
      fc.array(cell, {minLength: 1, maxLength: 200, size: 'max'}),
      fc.integer({min: 2, max: 20}),
      async (cells, bins) => {
        // With 0 and 1 among the values, the reader stores them as they are.
        const values = [0, 1, ...cells]
        const {edges, counts} = await binned(values, bins)
        const binOf = (value: number) => edges.filter((edge) => Math.fround(edge) < value).length
        expect(counts).toEqual(counts.map((_, bin) => values.filter((value) => binOf(value) === bin).length))
        expect(counts.length).toBeLessThanOrEqual(bins)
        expect(counts).not.toContain(0)
        expect((await binned(values.toReversed(), bins)).edges).toEqual(edges)
      },
    )
    await fc.assert(property, {seed: 3, numRuns: 60})
  })
})
