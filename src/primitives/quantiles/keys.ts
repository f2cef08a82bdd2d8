// A key is a u32 that sorts as its f32 does. Kernels compare keys, because a device may flush tiny floats to zero.

const float = new Float32Array(1)
const bits = new Uint32Array(float.buffer)

/** Both zeros get one key. */
export function keyOf(value: number): number {
  float[0] = value + 0
  return (bits[0] >>> 31 ? ~bits[0] : bits[0] | 0x80000000) >>> 0
}

export function valueOf(key: number): number {
  bits[0] = key >>> 31 ? key & 0x7fffffff : ~key
  return float[0]
}

/** Bin i holds the keys above edge i − 1, up to and including edge i. */
export function binOf(key: number, edges: Uint32Array, first = 0, edgeCount = edges.length): number {
  let low = 0
  for (let high = edgeCount; low < high; ) {
    const middle = (low + high) >>> 1
    if (edges[first + middle] < key) low = middle + 1
    else high = middle
  }
  return low
}
