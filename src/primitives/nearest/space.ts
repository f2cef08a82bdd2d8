import {createHash} from 'node:crypto'

/**
 * How a kernel sees stored rows. A row's point is fround(stored × factor) for each feature, and its weight is
 * fround(stored × weightFactor), at most 1. Anchors, the points among which a row's nearest is sought, are
 * f32[anchor][feature].
 */
export interface Space {
  /** Equal for equal spaces, so that caches can be kept by it. */
  key: string
  /** By feature. */
  slots: Uint32Array
  factors: Float32Array
  /** Powers of two that turn stored values into the integers that are summed. */
  sumScales: Float32Array
  /** −1 where every row weighs 1. */
  weightSlot: number
  weightFactor: number
}

/** Turns a weight, or any other value of at most 1, into the integer that is summed. */
export const UNIT_SCALE = 2 ** 46
/** An anchor may lie far outside the data. Within this, its squared distance stays finite. */
const MAX_COORDINATE = 2 ** 55

export function createSpace(parts: Omit<Space, 'key'>): Space {
  const {slots, factors, sumScales, weightSlot, weightFactor} = parts
  const hash = createHash('sha1').update(slots).update(factors).update(sumScales)
  return {...parts, key: hash.update(`${weightSlot} ${weightFactor}`).digest('base64')}
}

/** The space of points alone, where nothing is weighed or summed. */
export const plainSpace = (factors: Float32Array, slots: Uint32Array = Uint32Array.from(factors.keys())): Space =>
  createSpace({slots, factors, sumScales: factors, weightSlot: -1, weightFactor: 1})

/** The features of rows that are still to be loaded. They are the first slots. */
export interface SpaceShape {
  featureCount: number
  weightSlot?: number
}

/** A space with the shaders of any that has this shape. */
export const standInSpace = ({featureCount, weightSlot = -1}: SpaceShape): Space => ({
  ...plainSpace(new Float32Array(featureCount)),
  weightSlot,
})

/** 2^exponent, as far as f32 holds it with room to spare. */
export const powerOfTwo = (exponent: number): number => 2 ** Math.max(-126, Math.min(126, exponent))

/** Whether the features are the first slots of a row, in order, so that they can be read four at a time. */
export const isPrefix = ({slots}: Pick<Space, 'slots'>): boolean => slots.every((slot, feature) => slot === feature)

function writePoint(factors: Float32Array, points: Float32Array, start: number): void {
  for (let feature = 0; feature < factors.length; feature++) {
    const point = points[start + feature] * factors[feature]
    points[start + feature] = Math.abs(point) < MAX_COORDINATE ? point : Math.sign(point) * MAX_COORDINATE || 0
  }
}

/** The points of rows or anchors in stored units. An anchor that equals a row gets that row's point. */
export function toPoints(
  {factors}: Space,
  stored: Float64Array | Float32Array,
  points: Float32Array = new Float32Array(stored.length),
): Float32Array {
  points.set(stored)
  for (let start = 0; start < stored.length; start += factors.length) writePoint(factors, points, start)
  return points
}

/** Some slots of some rows of f32[row][width], as f32[row][slot]. */
export function slotsOf(cells: Float32Array, width: number, rows: Uint32Array, slots: Uint32Array): Float32Array {
  const values = new Float32Array(rows.length * slots.length)
  for (let index = 0, at = 0; index < rows.length; index++) {
    const start = rows[index] * width
    for (let feature = 0; feature < slots.length; feature++) values[at++] = cells[start + slots[feature]]
  }
  return values
}
