import fc from 'fast-check'
import {describe, expect, it} from 'vitest'
import {broadcast} from '../../../src/core/broadcast.ts'
import {exactTotal} from '../../../src/primitives/fixed-point.ts'
import {plainSpace} from '../../../src/primitives/nearest/space.ts'
import {leadingEigenpairs} from '../../../src/primitives/pca/eigen.ts'
import {productsPass, rangesPass, totalIndexOf} from '../../../src/primitives/pca/passes.ts'
import {project, sumProducts} from '../../../src/primitives/pca/reference.ts'
import {LIST_TEXTS} from '../../../src/primitives/texts/texts.ts'
import {describeBackends, type Rows, rowsFrom, seeded} from '../../support/backends.ts'

const listOf = ({cells, rowCount, dictionaries: {length}}: Rows) =>
  Array.from({length: rowCount}, (_, row) => cells.subarray(row * length, (row + 1) * length))

const lowerTriangle = (totals: Uint32Array, size: number) =>
  Array.from({length: size + 1}, (_, left) =>
    Array.from({length: Math.min(size, left + 1)}, (_, right) => exactTotal(totals, totalIndexOf(left, right))),
  ).flat()

describeBackends('principal components', (withRows, backend) => {
  it.each([
    {slots: [0, 1, 2, 3], width: 4, rowCount: 9001},
    {slots: [18, 3, 0, 9, 7, 1, 2, 4, 5, 6, 8, 10, 11, 12, 13, 14, 15, 16], width: 19, rowCount: 301},
  ])('sum the products of $slots.length columns alike in any cut', async ({slots, width, rowCount}) => {
    const draw = seeded(width)
    // Slot 0 stays at the bound, so that its sums are as large as they can be.
    const cell = (_: number, slot: number) => (slot === 0 ? -1 : (draw() - 0.5) * draw() ** 9)
    const rows = rowsFrom(rowCount, Array(width).fill(null), cell)
    const centring = {
      space: plainSpace(new Float32Array(slots.length).fill(2048), Uint32Array.from(slots)),
      centres: Float32Array.from(slots, (slot) => slot / 7),
    }
    const totalsOf = async (cuts: object) =>
      lowerTriangle(await withRows(rows, cuts, ({pass}) => pass(productsPass, centring)), slots.length)
    const whole = await totalsOf({})
    expect(await totalsOf({at: [1, 200], shardCount: 3})).toEqual(whole)

    const expected = lowerTriangle(sumProducts(centring, listOf(rows)), slots.length)
    // A device that does not fuse rounds each product to f32 first: to 2^-24 of at most 2^42 units, at random.
    const slack = backend === 'webgpu' ? 2 ** 18 * Math.sqrt(rowCount) : 0
    expect(whole.filter((total, at) => !(Math.abs(Number(total - expected[at])) <= slack))).toEqual([])
  })

  it('project to the bit, and show the result to any pass', async () => {
    const draw = seeded(3)
    const texts = ['a', 'b', 'c']
    const rows = rowsFrom(263, [...Array(5).fill(null), texts], (row, slot) => (slot === 5 ? row % 3 : draw() - 0.3))
    const projection = {
      space: plainSpace(Float32Array.of(1, 2, 4, 0.5, 1)),
      centres: Float32Array.from({length: 5}, draw),
      weights: Float32Array.from({length: 5 * 8}, () => draw() - 0.5),
      sources: [-1, -1, 5, -1, -1],
    }
    const expected = listOf(rows).map((row) => project(projection, row))
    const view = broadcast(projection)
    // A block of one row has that row as its range.
    const rangesOf = (some: Rows) =>
      withRows(some, {at: some.rowCount > 1 ? [100] : [], closedSlots: [5]}, async ({pass}) => {
        const listed = await pass({...LIST_TEXTS, name: 'pca.projected/texts.list'}, {
          view,
          parameters: {slots: [2]},
        } as never)
        expect(listed).toEqual([texts])
        return [...(await pass({...rangesPass, name: 'pca.projected/pca.ranges'}, {view} as never))]
      })
    const columns = projection.sources.map((_, slot) => expected.map((row) => row[slot]))
    expect(await rangesOf(rows)).toEqual(columns.flatMap((cells) => [Math.min(...cells), Math.max(...cells)]))
    expect(await rangesOf({...rows, rowCount: 1})).toEqual(expected[0].flatMap((cell) => [cell, cell]))
  })
})

describe('leadingEigenpairs', () => {
  const dot = (left: ArrayLike<number>, right: ArrayLike<number>) =>
    Array.from(left).reduce((sum, item, at) => sum + item * right[at], 0)

  it('gives orthogonal eigenvectors in order, also where values repeat or are 0', async () => {
    // Few small integers give repeated values, empty lines and low rank.
    const tables = fc
      .integer({min: 1, max: 12})
      .chain((size) =>
        fc.array(fc.array(fc.constantFrom(0, 0, 0, 1, -1, 3), {minLength: size, maxLength: size}), {minLength: 1}),
      )
    await fc.assert(
      fc.asyncProperty(tables, fc.constantFrom(1, 1e-200, 1e200), async (table, scale) => {
        const columns = table[0].map((_, column) => table.map((row) => row[column]))
        const matrix = columns.map((left) => columns.map((right) => dot(left, right)))
        const pairs = await leadingEigenpairs(
          Float64Array.from(matrix.flat(), (item) => item * scale),
          matrix.length,
          matrix.length,
        )
        for (const [index, {value, vector}] of pairs.entries()) {
          expect(value).toBeLessThanOrEqual(pairs[index - 1]?.value ?? Infinity)
          const errors = [
            ...matrix.map((line, at) => dot(line, vector) - (value / scale) * vector[at]),
            ...pairs.map((other, at) => dot(other.vector, vector) - Number(at === index)),
          ]
          expect(Math.max(...errors.map(Math.abs))).toBeLessThan(1e-11)
        }
      }),
      {seed: 1, numRuns: 300},
    )
  })
})
