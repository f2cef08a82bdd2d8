import fc from 'fast-check'
import {describe, expect, it} from 'vitest'
import {joinRecords} from '../../src/formats/writing/join.ts'

function spelled(values: Float64Array | Uint32Array, digits = 0) {
  const shape = {kind: values instanceof Uint32Array ? 'integer' : 'number', width: 1, digits} as const
  const piece = {recordCount: values.length, dropped: new Uint32Array(), values: [values]}
  return joinRecords(piece, [shape]).toString().split('\n').slice(0, -1)
}

function expectSpelled(numbers: Iterable<number>, digits = 0) {
  const values = Float64Array.from(numbers).filter((value) => !Number.isNaN(value))
  const texts = spelled(values, digits)
  const expected = Array.from(values, (value) => String(digits ? Number(value.toPrecision(digits)) : value))
  expect(texts.length).toBe(expected.length)
  expect(
    expected
      .map((text, at) => [text, texts[at]])
      .filter(([text, ours]) => text !== ours)
      .slice(0, 5),
  ).toEqual([])
}

const COUNT = 100_000 * Number(process.env.GPUMINE_FUZZ ?? 1)
let state = 1
const draw = () => (state = (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + 0x9e3779b9) >>> 0)
const anyBits = new Float64Array(Uint32Array.from({length: 2 * COUNT}, draw).buffer)
const neighbours = (value: number) => {
  const [bits] = new BigInt64Array(Float64Array.of(value).buffer)
  return [...new Float64Array(BigInt64Array.of(bits - 1n, bits, bits + 1n).buffer)]
}
const range = (from: number, to: number) => Array.from({length: to - from + 1}, (_, at) => from + at)

describe('a number in a table', () => {
  it('is spelled as String() does, for any bits', () => expectSpelled(anyBits))

  it('is so at every power of two and of ten, and on both sides of it', () => {
    expectSpelled(range(-1074, 1023).flatMap((power) => neighbours(2 ** power)))
    expectSpelled(
      range(-323, 308).flatMap((power) => [1, 5, 9].flatMap((digit) => neighbours(Number(`${digit}e${power}`)))),
    )
    expectSpelled([0, -0, Infinity, -Infinity, Number.MAX_VALUE, ...range(1, 2000).map((count) => count * 5e-324)])
  })

  it('is so for short decimals, whole numbers and widened floats', () => {
    expectSpelled(range(1, COUNT / 2).map(() => Number(`${draw() % 10 ** (1 + (draw() % 9))}e${(draw() % 50) - 25}`)))
    expectSpelled(new Float32Array(anyBits.buffer, 0, COUNT / 2))
  })

  it('is rounded as toPrecision() does, also at halfway points and where nines carry', () => {
    expectSpelled(anyBits.subarray(0, COUNT / 2), 7)
    const halves = range(1, 20_000).map(() => Number(`${1e6 + (draw() % 9e6)}5e${(draw() % 20) - 15}`))
    expectSpelled([...halves, 9.9999999, -99999996, 0.99999995, 1.2999999999, 1.0000000001, 9.9999999e20], 7)
  })

  it('is written whole where it is an index, and left out where it is NaN', () => {
    const check = (values: Uint32Array) => {
      expect(spelled(values)).toEqual(Array.from(values, String))
    }
    check(Uint32Array.from(range(0, 9).flatMap((power) => [10 ** power - 1, 10 ** power, 2 ** 32 - 1])))
    fc.assert(fc.property(fc.uint32Array(), check))
    expect(spelled(Float64Array.of(Number.NaN))).toEqual(['""'])
  })
})
