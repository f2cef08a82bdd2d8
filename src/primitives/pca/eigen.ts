// The leading eigenvectors of a symmetric matrix: Householder's reduction to three diagonals, then implicit QR steps.
// The rotations are recorded and replayed on the wanted vectors alone, which spares most of the work on a wide table.
import {Heap} from '../../backends/cpu/heap.ts'
import {heedSignal} from '../../core/waiting.ts'

/** A new memory takes longer than a small matrix does. */
const MAX_SPARE_HEAP_BYTES = 2 ** 20
const spareHeaps: Heap[] = []
const MAX_STEPS_PER_VALUE = 64

interface Tridiagonal {
  diagonal: Float64Array
  /** Item i joins i and i + 1. */
  beside: Float64Array
}

/** Each sweep turns the planes (i, i + 1) from `first` upward. `turns` holds a cosine and a sine for each. */
interface Sweep {
  first: number
  turns: Float64Array
}

const lengthOf = (x: number, y: number): number => Math.sqrt(x * x + y * y)

/** A matrix in WebAssembly memory, with room for `width` vectors as the columns of another. */
class Workspace {
  private readonly heap = spareHeaps.pop() ?? new Heap()
  private readonly loops = this.heap.exportsOf('eigen') as Record<string, (...numbers: number[]) => void>
  private readonly memory: ReturnType<Heap['allocate']>
  private readonly size: number
  private readonly width: number
  /** A wide matrix takes seconds, in which the workers must still hear from the combiner. */
  private readonly signal: AbortSignal
  readonly matrix: Float64Array
  private readonly vectors: Float64Array
  private readonly scratch: Float64Array

  constructor(size: number, count: number, signal: AbortSignal) {
    this.size = size
    this.width = count + (count % 2)
    this.signal = signal
    const length = size * (size + this.width + 2)
    this.memory = this.heap.allocate(8 * length)
    const all = this.heap.view(Float64Array, this.memory.address, length)
    this.matrix = all.subarray(0, size * size)
    this.vectors = all.subarray(size * size, -2 * size)
    this.scratch = all.subarray(-2 * size)
  }

  /** Leaves each line's reflection v, whose square length is 2 or 0, to the left of its diagonal. */
  async reduce(): Promise<Tridiagonal> {
    const {matrix, size} = this
    const [diagonal, beside] = [new Float64Array(size), new Float64Array(size)]
    for (let line = size - 1; line > 0; line--) {
      diagonal[line] = matrix[line * size + line]
      const v = matrix.subarray(line * size, line * size + line)
      const [squares, last] = [v.reduce((sum, item) => sum + item * item, 0), v[line - 1]]
      if (squares < Number.EPSILON ** 4) {
        v.fill(0)
        continue
      }
      beside[line - 1] = (last < 0 ? 1 : -1) * Math.sqrt(squares)
      v[line - 1] -= beside[line - 1]
      const length = Math.sqrt(squares - last * beside[line - 1])
      for (let at = 0; at < line; at++) v[at] /= length
      this.loops.reflectBothSides(matrix.byteOffset, size, line, v.byteOffset, this.scratch.byteOffset)
      await heedSignal(this.signal)
    }
    diagonal[0] = matrix[0]
    return {diagonal, beside}
  }

  /** The eigenvectors at these places of the diagonal. */
  async vectorsOf(places: readonly number[], sweeps: readonly Sweep[]): Promise<Float64Array[]> {
    const {loops, matrix, vectors, scratch, size, width} = this
    for (const [column, place] of places.entries()) vectors[place * width + column] = 1
    for (const {first, turns} of sweeps.toReversed()) {
      scratch.set(turns)
      loops.turnBack(vectors.byteOffset + 8 * first * width, width, scratch.byteOffset, turns.length / 2)
      await heedSignal(this.signal)
    }
    for (let line = 1; line < size; line++) {
      loops.reflect(vectors.byteOffset, width, line, matrix.byteOffset + 8 * line * size, scratch.byteOffset)
      await heedSignal(this.signal)
    }
    return places.map((_, column) => new Float64Array(size).map((_, line) => vectors[line * width + column]))
  }

  close(): void {
    this.memory.free()
    if (this.heap.touchedBytes <= MAX_SPARE_HEAP_BYTES) spareHeaps.push(this.heap)
  }
}

/** One QR step on the lines `first` to `last`, with Wilkinson's shift. */
function chase({diagonal, beside}: Tridiagonal, first: number, last: number): Sweep {
  const gap = (diagonal[last - 1] - diagonal[last]) / 2
  const shift = diagonal[last] - beside[last - 1] ** 2 / (gap + (gap < 0 ? -1 : 1) * lengthOf(gap, beside[last - 1]))
  const turns = new Float64Array(2 * (last - first))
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
    turns[2 * (at - first)] = cos
    turns[2 * (at - first) + 1] = sin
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

/** The `count` greatest eigenvalues of f64[size][size], given its lower triangle, and their unit vectors. */
export async function leadingEigenpairs(
  matrix: Float64Array,
  size: number,
  count: number,
  signal = new AbortController().signal,
): Promise<{value: number; vector: Float64Array}[]> {
  const workspace = new Workspace(size, count, signal)
  try {
    // Squares of the items must neither overflow nor vanish.
    let largest = Number.MIN_VALUE
    for (let at = 0; at < matrix.length; at++) largest = Math.max(largest, Math.abs(matrix[at]))
    for (let at = 0; at < matrix.length; at++) workspace.matrix[at] = matrix[at] / largest
    const tridiagonal = await workspace.reduce()
    const sweeps = diagonalize(tridiagonal)
    const {diagonal} = tridiagonal
    const places = [...diagonal.keys()].sort((left, right) => diagonal[right] - diagonal[left]).slice(0, count)
    const vectors = await workspace.vectorsOf(places, sweeps)
    return places.map((place, at) => ({value: diagonal[place] * largest, vector: vectors[at]}))
  } finally {
    workspace.close()
  }
}
