// One individual's random draws. Reference: Draws in src/algorithms/genetic/draws.ts.

let counter: u32 = 0
let key: u32 = 0

// @inline
export function scramble(value: u32, secondKey: u32): u32 {
  value = ((value ^ (value >> 16)) * 0x85ebca6b) ^ secondKey
  value = (value ^ (value >> 13)) * 0xc2b2ae35
  return value ^ (value >> 16)
}

// @inline
export function seedDraws(firstKey: u32, secondKey: u32): void {
  counter = firstKey
  key = secondKey
}

// @inline
export function drawBits(): u32 {
  counter += 0x9e3779b9
  return scramble(counter, key)
}

// @inline
export function draw(): u32 {
  return drawBits() >> 1
}

// @inline
export function drawEvenly(limit: u32): i32 {
  const drawn = draw()
  const rest = drawn % limit
  return drawn - rest <= 0x80000000 - limit ? rest : draw() % limit
}

/** From 0 to `limit` − 1, by a product. It is quicker than `drawEvenly`, which the shaders can follow. */
// @inline
export function drawBelow(limit: i32): i32 {
  return <i32>((<u64>drawBits() * <u64>limit) >> 32)
}

// @inline
export function drawFraction(): f64 {
  return <f64>(<i32>(drawBits() >> 8)) / 16777216
}
