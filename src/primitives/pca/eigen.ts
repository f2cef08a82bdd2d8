// The leading eigenvectors of a symmetric matrix: Householder's reduction to three diagonals, then implicit QR steps.
// The rotations are recorded and replayed on the wanted vectors alone, which spares most of the work on a wide table.

const MAX_STEPS_PER_VALUE = 64

interface Tridiagonal {
  diagonal: Float64Array
  /** Item i joins i and i + 1. */
  beside: Float64Array
}

/** Each sweep turns the planes (i, i + 1) from `first` upward. `turns` holds a cosine and a sine for each. */
interface Sweep {
  first: number
  turns: number[]
}

const lengthOf = (x: number, y: number): number => Math.sqrt(x * x + y * y)

function dot(left: Float64Array, right: Float64Array): number {
  let sum = 0
  for (let at = 0; at < left.length; at++) sum += left[at] * right[at]
  return sum
}

/** Turns the leading square A into (I − vvᵀ) A (I − vvᵀ). Only the lower triangle is read and written. */
function reflectBothSides(matrix: Float64Array, size: number, v: Float64Array, w: Float64Array): void {
  const {length} = v
  w.fill(0)
  for (let i = 0, line = 0; i < length; i++, line += size) {
    const vi = v[i]
    let sum = matrix[line + i] * vi
    for (let j = 0; j < i; j++) {
      const item = matrix[line + j]
      sum += item * v[j]
      w[j] += item * vi
    }
    w[i] = sum
  }
  const half = dot(v, w) / 2
  for (let i = 0, line = 0; i < length; i++, line += size) {
    const vi = v[i]
    const wi = (w[i] -= half * vi)
    for (let j = 0; j <= i; j++) matrix[line + j] -= vi * w[j] + wi * v[j]
  }
}

/** Leaves each line's reflection v, whose square length is 2 or 0, to the left of its diagonal. */
function reduce(matrix: Float64Array, size: number): Tridiagonal {
  const [diagonal, beside, scratch] = [0, 1, 2].map(() => new Float64Array(size))
  for (let line = size - 1; line > 0; line--) {
    diagonal[line] = matrix[line * size + line]
    const v = matrix.subarray(line * size, line * size + line)
    const [squares, last] = [dot(v, v), v[line - 1]]
    if (squares < Number.EPSILON ** 4) {
      v.fill(0)
      continue
    }
    beside[line - 1] = (last < 0 ? 1 : -1) * Math.sqrt(squares)
    v[line - 1] -= beside[line - 1]
    const length = Math.sqrt(squares - last * beside[line - 1])
    for (let at = 0; at < line; at++) v[at] /= length
    reflectBothSides(matrix, size, v, scratch)
  }
  diagonal[0] = matrix[0]
  return {diagonal, beside}
}

/** One QR step on the lines `first` to `last`, with Wilkinson's shift. */
function chase({diagonal, beside}: Tridiagonal, first: number, last: number): Sweep {
  const gap = (diagonal[last - 1] - diagonal[last]) / 2
  const shift = diagonal[last] - beside[last - 1] ** 2 / (gap + (gap < 0 ? -1 : 1) * lengthOf(gap, beside[last - 1]))
  const turns: number[] = []
  let x = diagonal[first] - shift
  let bulge = beside[first]
  for (let at = first; at < last; at++) {
    const length = lengthOf(x, bulge)
    const cos = length > 0 ? x / length : 1
    const sin = length > 0 ? bulge / length : 0
    if (at > first) beside[at - 1] = length
    const mixed = sin * (diagonal[at + 1] - diagonal[at]) + 2 * cos * beside[at]
    diagonal[at] += sin * mixed
    diagonal[at + 1] -= sin * mixed
    x = beside[at] = cos * mixed - beside[at]
    if (at + 1 < last) {
      bulge = sin * beside[at + 1]
      beside[at + 1] *= cos
    }
    turns.push(cos, sin)
  }
  return {first, turns}
}

/** Leaves the eigenvalues in `diagonal`. */
function diagonalize(tridiagonal: Tridiagonal): Sweep[] {
  const {diagonal, beside} = tridiagonal
  const isNegligible = (at: number): boolean =>
    Math.abs(beside[at]) <= Number.EPSILON * (Math.abs(diagonal[at]) + Math.abs(diagonal[at + 1]) + Number.EPSILON)
  const sweeps: Sweep[] = []
  for (let last = diagonal.length - 1; last > 0; ) {
    let first = last
    while (first > 0 && !isNegligible(first - 1)) first--
    if (first === last) last--
    else sweeps.push(chase(tridiagonal, first, last))
    if (sweeps.length > MAX_STEPS_PER_VALUE * diagonal.length) throw new Error('The eigenvalues do not converge.')
  }
  return sweeps
}

function vectorOf(index: number, sweeps: readonly Sweep[], reflections: Float64Array, size: number): Float64Array {
  const vector = new Float64Array(size)
  vector[index] = 1
  for (let sweep = sweeps.length - 1; sweep >= 0; sweep--) {
    const {first, turns} = sweeps[sweep]
    for (let turn = turns.length - 2, at = first + turn / 2; turn >= 0; turn -= 2, at--) {
      const upper = vector[at]
      vector[at] = turns[turn] * upper - turns[turn + 1] * vector[at + 1]
      vector[at + 1] = turns[turn + 1] * upper + turns[turn] * vector[at + 1]
    }
  }
  for (let length = 1, line = size; length < size; length++, line += size) {
    let along = 0
    for (let at = 0; at < length; at++) along += reflections[line + at] * vector[at]
    for (let at = 0; at < length; at++) vector[at] -= along * reflections[line + at]
  }
  return vector
}

/** The `count` greatest eigenvalues of f64[size][size], given its lower triangle, and their unit vectors. It spoils `matrix`. */
export function leadingEigenpairs(
  matrix: Float64Array,
  size: number,
  count: number,
): {value: number; vector: Float64Array}[] {
  // Squares of the items must neither overflow nor vanish.
  let largest = Number.MIN_VALUE
  for (const item of matrix) largest = Math.max(largest, Math.abs(item))
  for (let at = 0; at < matrix.length; at++) matrix[at] /= largest
  const tridiagonal = reduce(matrix, size)
  const sweeps = diagonalize(tridiagonal)
  const {diagonal} = tridiagonal
  return [...diagonal.keys()]
    .sort((left, right) => diagonal[right] - diagonal[left])
    .slice(0, count)
    .map((index) => ({value: diagonal[index] * largest, vector: vectorOf(index, sweeps, matrix, size)}))
}
