// Reads plain decimal numbers to the f64 that Number() gives. NaN means "not sure": the caller then asks JavaScript.

const MINUS: u32 = 45
const PLUS: u32 = 43
const ZERO: u32 = 48

/**
 * By length and place of the decimal mark: a shuffle that right-aligns the digits, and ±10^decimals, which is NaN where
 * there is no digit, and for the length TOO_LONG.
 */
const SHAPES = memory.data(18 * 18 * 32, 16)
const TOO_LONG = 17
/** 10^−MAX_POWER to 10^MAX_POWER, each as the sum of two f64, good to 2^−96. */
const MAX_POWER = 100
const POWERS = memory.data((2 * MAX_POWER + 1) * 16, 16)
// V8 rebuilds a vector constant at every use, so these are loaded.
const VECTORS = memory.data(112, 16)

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
  for (let length = 0; length <= TOO_LONG; length++) {
    for (let mark = 0; mark <= length; mark++) {
      const shape = SHAPES + <usize>(length * 18 + mark) * 32
      let lane = 16
      for (let index = length - 1; index >= 0 && length < TOO_LONG; index--) {
        if (index != mark) store<u8>(shape + --lane, index)
      }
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
    v128.store(VECTORS, f64x2.splat(1e8), 96)
  }
  decimalMark = mark
  v128.store(VECTORS, i8x16.splat(<i8>mark))
}

/** The offset in SHAPES of a cell that starts with these bytes. */
// @inline
function shapeOf(bytes: v128, length: u32, mostBytes: u32): u32 {
  const capped = select<u32>(length, TOO_LONG, length <= mostBytes)
  return (capped * 18 + ctz(i8x16.bitmask(i8x16.eq(bytes, v128.load(VECTORS))) | (1 << capped))) << 5
}

/** The digit of an ending such as e-05, in which programs write small numbers. 0 for any other ending. */
// @inline
function smallExponent(end: u32): u32 {
  const digit = rotl<u32>((load<u32>(end - 4) | 32) ^ 0x30302d65, 8)
  return select<u32>(digit, 0, digit < 10)
}

/**
 * Reads two cells with no branch on their shape: a minus and up to 16 bytes of digits with one mark, or with `hasExponents`
 * up to 14 and an ending from e-01 to e-09. Wherever it is not by 1, the division is of at most 15 digits by at most
 * 10^22. Both are exact, so it rounds once.
 */
// @inline
export function shortNumbers(aStart: u32, aEnd: u32, bStart: u32, bEnd: u32, hasExponents: bool): v128 {
  const mostBytes = hasExponents ? 14 : 16
  const aSign = u32(load<u8>(aStart) == MINUS)
  const aPower = hasExponents ? smallExponent(aEnd) : 0
  const aBytes = v128.load(aStart + aSign)
  const aShape = shapeOf(aBytes, aEnd - aStart - aSign - (u32(aPower != 0) << 2), mostBytes)
  const a = i8x16.swizzle(i8x16.sub(aBytes, v128.load(VECTORS, 16)), v128.load(aShape, SHAPES))
  let divisors = v128.load64_zero(aShape + (aSign << 3), SHAPES + 16)
  const bSign = u32(load<u8>(bStart) == MINUS)
  const bPower = hasExponents ? smallExponent(bEnd) : 0
  const bBytes = v128.load(bStart + bSign)
  const bShape = shapeOf(bBytes, bEnd - bStart - bSign - (u32(bPower != 0) << 2), mostBytes)
  const b = i8x16.swizzle(i8x16.sub(bBytes, v128.load(VECTORS, 16)), v128.load(bShape, SHAPES))
  divisors = v128.load64_lane(bShape + (bSign << 3), divisors, 1, SHAPES + 16)

  if (hasExponents) {
    const ones = POWERS + MAX_POWER * 16
    divisors = f64x2.mul(divisors, v128.load64_lane(ones + (bPower << 4), v128.load64_zero(ones + (aPower << 4)), 1))
  }
  if (v128.any_true(i8x16.sub_sat_u(i8x16.max_u(a, b), v128.load(VECTORS, 32)))) return f64x2.splat(NaN)
  const aFours = i32x4.dot_i16x8_s(i16x8.shr_u(i16x8.mul(a, v128.load(VECTORS, 48)), 8), v128.load(VECTORS, 64))
  const bFours = i32x4.dot_i16x8_s(i16x8.shr_u(i16x8.mul(b, v128.load(VECTORS, 48)), 8), v128.load(VECTORS, 64))
  const eights = i32x4.dot_i16x8_s(i16x8.narrow_i32x4_s(aFours, bFours), v128.load(VECTORS, 80))
  const high = f64x2.convert_low_i32x4_s(v128.shuffle<i32>(eights, eights, 0, 2, 0, 2))
  const low = f64x2.convert_low_i32x4_s(v128.shuffle<i32>(eights, eights, 1, 3, 1, 3))
  return f64x2.div(f64x2.add(f64x2.mul(high, v128.load(VECTORS, 96)), low), divisors)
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
