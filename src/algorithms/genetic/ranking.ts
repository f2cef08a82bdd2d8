// Individuals are compared by merit: the fitness with the sign that makes more better, rounded to f32. Where keys are
// wide, a whole number below 2^53 is not rounded. Equal merits rank by position in the island.
// A record holds its merit as a key, which a device compares as integers. Shader: shaders/genetic/island.wgsl.
import {shortestDecimal} from '../../core/numbers.ts'

export type Direction = 'maximize' | 'minimize'

/** The merit of a fitness that is NaN or infinite. */
export const INVALID_MERIT = -Infinity

export const INVALID_HEAD = -(2 ** 31)

const bits = new Int32Array(1)
const real = new Float32Array(bits.buffer)

export const signOf = (direction: Direction): number => (direction === 'maximize' ? 1 : -1)

export function roundMerit(merit: number, isWide: boolean): number {
  if (isWide && Number.isSafeInteger(merit)) return merit + 0
  const rounded = Math.fround(merit) + 0
  return Math.abs(rounded) < Infinity ? rounded : INVALID_MERIT
}

/** A key's first word: the f32 that lies next to the merit on the side of 0, as an integer that rises with it. */
export function headOf(merit: number): number {
  if (merit === INVALID_MERIT) return INVALID_HEAD
  const size = Math.abs(merit)
  real[0] = size
  const head = real[0] > size ? bits[0] - 1 : bits[0]
  return merit < 0 ? -head | 0 : head
}

/** A wide key's second word: the whole number that the head leaves out. */
export const restOf = (merit: number): number => (merit - meritOfKey(headOf(merit))) | 0

export function meritOfKey(head: number, rest = 0): number {
  if (head === INVALID_HEAD) return INVALID_MERIT
  bits[0] = head < 0 ? -head | INVALID_HEAD : head
  return real[0] + rest
}

/** The shortest decimal that reads back as the same f32. Whole numbers keep all their digits. */
export function shortestF32(value: number): number {
  if (Number.isSafeInteger(value) || Number.isNaN(value)) return value
  return shortestDecimal(value, (short) => Math.fround(short) === value)
}
