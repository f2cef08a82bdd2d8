// Reads plain decimal numbers to the f64 that Number() gives. NaN means "not sure": the caller then asks JavaScript.

const MINUS: u32 = 45
const PLUS: u32 = 43
const ZERO: u32 = 48

/** By length (0 to 16) and place of the decimal mark: a shuffle that right-aligns the digits, and ±10^decimals. */
const SHAPES = memory.data(17 * 17 * 32, 16)
/** 10^−MAX_POWER to 10^MAX_POWER, each as the sum of two f64, good to 2^−96. */
const MAX_POWER = 100
const POWERS = memory.data((2 * MAX_POWER + 1) * 16, 16)
// V8 rebuilds a vector constant at every use, so these are loaded.
const VECTORS = memory.data(96, 16)

let decimalMark: u32 = 0

/** What rounding took from a × b (Dekker). */
function productError(a: f64, b: f64): f64 {
  const aSplit = a * 134217729.0
  const aHigh = aSplit - (aSplit - a)
  const bSplit = b * 134217729.0
  const bHigh = bSplit - (bSplit - b)
  return aHigh * bHigh - a * b + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh)
}

function powerAt(exponent: i32): usize {
  return POWERS + <usize>(exponent + MAX_POWER) * 16
}

function fillPowers(step: i32, factor: f64, factorLow: f64): void {
  let high = 1.0
  let low = 0.0
  for (let exponent = 0; abs(exponent) <= MAX_POWER; exponent += step) {
    store<f64>(powerAt(exponent), high)
    store<f64>(powerAt(exponent), low, 8)
    const product = high * factor
    const rest = productError(high, factor) + (high * factorLow + low * factor)
    high = product + rest
    low = rest - (high - product)
  }
}

function fillShapes(): void {
  for (let length = 0; length <= 16; length++) {
    for (let mark = 0; mark <= length; mark++) {
      const shape = SHAPES + <usize>(length * 17 + mark) * 32
      let lane = 16
      for (let index = length - 1; index >= 0; index--) if (index != mark) store<u8>(shape + --lane, index)
      const divisor = lane == 16 ? NaN : load<f64>(powerAt(max(length - mark - 1, 0)))
      while (lane > 0) store<u8>(shape + --lane, 128)
      store<f64>(shape, divisor, 16)
      store<f64>(shape, -divisor, 24)
    }
  }
}

export function setDecimal(mark: u32): void {
  if (decimalMark == 0) {
    fillPowers(1, 10, 0)
    fillPowers(-1, 0.1, -5.551115123125783e-18)
    fillShapes()
    v128.store(VECTORS, i8x16.splat(<i8>ZERO), 16)
    v128.store(VECTORS, i8x16.splat(9), 32)
    v128.store(VECTORS, i16x8.splat(2561), 48)
    v128.store(VECTORS, i32x4.splat(0x10000 + 100), 64)
    v128.store(VECTORS, i32x4.splat(0x10000 + 10000), 80)
  }
  decimalMark = mark
  v128.store(VECTORS, i8x16.splat(<i8>mark))
}

/**
 * A minus and up to 16 bytes of digits with one mark, with no branch on their shape. Beside a mark there are at most 15
 * digits, so both sides of the division are exact and it rounds once.
 */
// @inline
export function shortNumber(start: u32, end: u32): f64 {
  const isNegative = u32(load<u8>(start) == MINUS)
  const length = end - start - isNegative
  if (length > 16) return NaN
  const bytes = v128.load(start + isNegative)
  const mark = ctz(i8x16.bitmask(i8x16.eq(bytes, v128.load(VECTORS))) | (1 << length))
  const shape = (length * 17 + mark) << 5
  const digits = i8x16.swizzle(i8x16.sub(bytes, v128.load(VECTORS, 16)), v128.load(shape, SHAPES))
  if (v128.any_true(i8x16.sub_sat_u(digits, v128.load(VECTORS, 32)))) return NaN
  const pairs = i16x8.shr_u(i16x8.mul(digits, v128.load(VECTORS, 48)), 8)
  const fours = i32x4.dot_i16x8_s(pairs, v128.load(VECTORS, 64))
  const eights = i64x2.extract_lane(i32x4.dot_i16x8_s(i16x8.narrow_i32x4_s(fours, fours), v128.load(VECTORS, 80)), 0)
  const whole = (eights & 0xffffffff) * 100000000 + (eights >> 32)
  return <f64>whole / load<f64>(shape + (isNegative << 3), SHAPES + 16)
}

/** digits × 10^exponent, if every value within the product's error rounds to the same f64. */
function scaled(digits: i64, exponent: i32, isCut: bool): f64 {
  if (digits == 0) return 0
  if (abs(exponent) > MAX_POWER) return NaN
  const high = <f64>digits
  if (digits <= 1 << 53 && abs(exponent) <= 22) {
    return exponent < 0 ? high / load<f64>(powerAt(-exponent)) : high * load<f64>(powerAt(exponent))
  }
  const low = <f64>(digits - <i64>high)
  const power = load<f64>(powerAt(exponent))
  const product = high * power
  const rest = productError(high, power) + (high * load<f64>(powerAt(exponent), 8) + low * power)
  const doubt = product * 1e-26
  const value = product + (rest - doubt)
  return value == product + (rest + doubt + (isCut ? power : 0)) ? value : NaN
}

function hasEightDigits(word: u64): bool {
  return (((word + 0x4646464646464646) | (word - 0x3030303030303030)) & 0x8080808080808080) == 0
}

function eightDigits(word: u64): i64 {
  const pairs = ((word & 0x0f0f0f0f0f0f0f0f) * 2561) >> 8
  const fours = ((pairs & 0x00ff00ff00ff00ff) * 6553601) >> 16
  return <i64>(((fours & 0x0000ffff0000ffff) * 42949672960001) >> 32)
}

/** Any sign, any number of digits, and an exponent. */
export function longNumber(start: u32, end: u32): f64 {
  const sign = <u32>load<u8>(start)
  let at = start + u32(sign == MINUS || sign == PLUS)
  const first = at
  let digits: i64 = 0
  let exponent = 0
  let afterMark = 0
  let isCut = false
  while (at < end) {
    if (afterMark && at + 8 <= end && digits < 9000000000 && hasEightDigits(load<u64>(at))) {
      digits = digits * 100000000 + eightDigits(load<u64>(at))
      exponent -= 8
      at += 8
      continue
    }
    const digit = <u32>load<u8>(at) - ZERO
    if (digit > 9) {
      if (digit + ZERO != decimalMark || afterMark) break
      afterMark = 1
    } else if (digits < 900000000000000000) {
      digits = digits * 10 + digit
      exponent -= afterMark
    } else {
      isCut = isCut || digit != 0
      exponent += 1 - afterMark
    }
    at++
  }
  if (at <= first + afterMark) return NaN
  if (at < end) {
    if ((load<u8>(at++) | 32) != 101) return NaN
    const powerSign = <u32>load<u8>(at)
    at += u32(powerSign == MINUS || powerSign == PLUS)
    if (at >= end || end - at > 4) return NaN
    let power = 0
    for (; at < end; at++) {
      const digit = <u32>load<u8>(at) - ZERO
      if (digit > 9) return NaN
      power = power * 10 + digit
    }
    exponent += powerSign == MINUS ? -power : power
  }
  return copysign(scaled(digits, exponent, isCut), sign == MINUS ? -1.0 : 1.0)
}
