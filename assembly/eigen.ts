// The inner loops of src/primitives/pca/eigen.ts, in f64. A line may be read and written one item past its end.

// @inline
function sumOfLanes(pair: v128): f64 {
  return f64x2.extract_lane(pair, 0) + f64x2.extract_lane(pair, 1)
}

/** Turns the leading square A of a matrix into (I − vvᵀ) A (I − vvᵀ). It reads only the lower triangle. `w` is scratch. */
export function reflectBothSides(matrix: usize, size: usize, length: usize, v: usize, w: usize): void {
  const end = length * 8
  for (let i: usize = 0, line = matrix; i < end; i += 8, line += size * 8) {
    const vi = v128.load64_splat(v + i)
    let even = f64x2.splat(0)
    let odd = even
    let j: usize = 0
    for (; j + 32 <= i; j += 32) {
      const low = v128.load(line + j)
      const high = v128.load(line + j, 16)
      even = f64x2.add(even, f64x2.mul(low, v128.load(v + j)))
      odd = f64x2.add(odd, f64x2.mul(high, v128.load(v + j, 16)))
      v128.store(w + j, f64x2.add(v128.load(w + j), f64x2.mul(low, vi)))
      v128.store(w + j, f64x2.add(v128.load(w + j, 16), f64x2.mul(high, vi)), 16)
    }
    let sum = sumOfLanes(f64x2.add(even, odd)) + load<f64>(line + i) * load<f64>(v + i)
    for (; j < i; j += 8) {
      sum += load<f64>(line + j) * load<f64>(v + j)
      store<f64>(w + j, load<f64>(w + j) + load<f64>(line + j) * load<f64>(v + i))
    }
    store<f64>(w + i, sum)
  }
  let half = 0.0
  for (let i: usize = 0; i < end; i += 8) half += (load<f64>(v + i) * load<f64>(w + i)) / 2
  for (let i: usize = 0; i < end; i += 8) store<f64>(w + i, load<f64>(w + i) - half * load<f64>(v + i))
  // Upward, since the last lines are still in the cache.
  for (let i = end, line = matrix + end * size; i > 0; ) {
    i -= 8
    line -= size * 8
    const vi = v128.load64_splat(v + i)
    const wi = v128.load64_splat(w + i)
    for (let j: usize = 0; j <= i; j += 16) {
      const change = f64x2.add(f64x2.mul(vi, v128.load(w + j)), f64x2.mul(wi, v128.load(v + j)))
      v128.store(line + j, f64x2.sub(v128.load(line + j), change))
    }
  }
}

/** Undoes a sweep's turns, the last first, on f64[line][width] from the sweep's first line on. `width` is even. */
export function turnBack(lines: usize, width: usize, turns: usize, turnCount: usize): void {
  const lineBytes = width * 8
  for (let turn = turns + turnCount * 16, line = lines + turnCount * lineBytes; turn > turns; ) {
    turn -= 16
    line -= lineBytes
    const cos = v128.load64_splat(turn)
    const sin = v128.load64_splat(turn, 8)
    for (let at = line; at < line + lineBytes; at += 16) {
      const upper = v128.load(at)
      const lower = v128.load(at + lineBytes)
      v128.store(at, f64x2.sub(f64x2.mul(cos, upper), f64x2.mul(sin, lower)))
      v128.store(at + lineBytes, f64x2.add(f64x2.mul(sin, upper), f64x2.mul(cos, lower)))
    }
  }
}

/** Applies I − vvᵀ to the columns of f64[length][width]. `along` is scratch for a line. */
export function reflect(lines: usize, width: usize, length: usize, v: usize, along: usize): void {
  const lineBytes = width * 8
  memory.fill(along, 0, lineBytes)
  for (let item = v, line = lines; item < v + length * 8; item += 8, line += lineBytes) {
    const vi = v128.load64_splat(item)
    for (let at: usize = 0; at < lineBytes; at += 16)
      v128.store(along + at, f64x2.add(v128.load(along + at), f64x2.mul(vi, v128.load(line + at))))
  }
  for (let item = v, line = lines; item < v + length * 8; item += 8, line += lineBytes) {
    const vi = v128.load64_splat(item)
    for (let at: usize = 0; at < lineBytes; at += 16)
      v128.store(line + at, f64x2.sub(v128.load(line + at), f64x2.mul(vi, v128.load(along + at))))
  }
}
