// Individuals are compared by rank key: a signed integer that rises as the f32 fitness gets better, whatever the
// direction. Equal keys rank by position in the island. Shader: shaders/genetic/island.wgsl.
import {shortestDecimal} from '../../core/numbers.ts'

export type Direction = 'maximize' | 'minimize'

/** The key of a fitness that is NaN or infinite. It is below every other. */
export const INVALID_KEY = -(2 ** 31)

/** Above the key of every fitness. */
export const UNREACHABLE_KEY = 2 ** 31 - 1

const bits = new Int32Array(1)
const real = new Float32Array(bits.buffer)

/** A merit is a fitness with the sign that makes more better. */
export const signOf = (direction: Direction): number => (direction === 'maximize' ? 1 : -1)

export function keyOfMerit(merit: number): number {
  real[0] = merit
  const size = bits[0] & 0x7fffffff
  if (size >= 0x7f800000) return INVALID_KEY
  return bits[0] < 0 ? -size | 0 : size
}

export function meritOfKey(key: number): number {
  bits[0] = key < 0 ? -key | INVALID_KEY : key
  return real[0]
}

export function fitnessOfKey(key: number, direction: Direction): number {
  return key === INVALID_KEY ? Number.NaN : meritOfKey(key) * signOf(direction) + 0
}

/** The shortest decimal that reads back as the same f32. Whole numbers keep all their digits. */
export function shortestF32(value: number): number {
  if (Number.isSafeInteger(value) || Number.isNaN(value)) return value
  return shortestDecimal(value, (short) => Math.fround(short) === value)
}
