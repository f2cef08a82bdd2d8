// Spells numbers as JavaScript's String() does. The digits come from Giulietti's Schubfach method, which needs three
// wide products and no loop.

/** Number(value.toPrecision(digitCount)) */
// @external('env', 'rounded')
declare function rounded(value: f64, digitCount: i32): f64

const ZERO: u8 = 48
const ZEROS: u64 = 0x3030303030303030
const POINT: u8 = 46
const MINUS: u8 = 45
/** 24 digits, and room to read past them. */
const DIGITS = memory.data(64, 16)
const DIGITS_END = DIGITS + 24

/** The address of 10^0 among the powers of ten: each 128 bits, shifted until the top one is set, and rounded up. */
let powers: u32 = 0
/** `shortest` returns digits, which stand for digits × 10^exponent. */
let exponent: i32 = 0

export function setPowers(address: u32): void {
  powers = address
}

// @inline
function highProduct(a: u64, b: u64): u64 {
  const cross = (a >> 32) * (b & 0xffffffff) + (((a & 0xffffffff) * (b & 0xffffffff)) >> 32)
  const other = (a & 0xffffffff) * (b >> 32) + (cross & 0xffffffff)
  return (a >> 32) * (b >> 32) + (cross >> 32) + (other >> 32)
}

/** The top word of (high, low) × factor. Its last bit is set if the rest is more than the power's own rounding. */
// @inline
function scaled(high: u64, low: u64, factor: u64): u64 {
  const carried = highProduct(low, factor)
  const middle = high * factor + carried
  return (highProduct(high, factor) + u64(middle < carried)) | u64(middle > 1)
}

/** The fewest digits that read back as this positive, finite number; of several, the nearest. */
function shortest(bits: u64): u64 {
  const fraction = bits & 0xfffffffffffff
  const biased = <i32>(bits >> 52)
  const whole = biased == 0 ? fraction : fraction | 0x10000000000000
  const twos = max(biased, 1) - 1075
  // Below a power of two, the numbers lie twice as close.
  const isUneven = fraction == 0 && biased > 1
  const tens = (twos * 1262611 - (isUneven ? 524031 : 0)) >> 22
  const shift = <u64>(twos + ((-tens * 1741647) >> 19) + 1)
  const low = load<u64>(powers - tens * 16)
  const high = load<u64>(powers - tens * 16, 8)
  // In quarters of 10^tens: the number, and the ends of the range that reads back as it.
  const centre = scaled(high, low, (4 * whole) << shift)
  const lower = scaled(high, low, (4 * whole - 2 + u64(isUneven)) << shift) + (whole & 1)
  const upper = scaled(high, low, (4 * whole + 2) << shift) - (whole & 1)

  const below = centre >> 2
  const coarse = below / 10
  const takesCoarseAbove = 40 * coarse + 40 <= upper
  exponent = tens + 1
  if (below >= 10 && lower <= 40 * coarse != takesCoarseAbove) return coarse + u64(takesCoarseAbove)
  exponent = tens
  const takesAbove = 4 * below + 4 <= upper
  if (lower <= 4 * below != takesAbove) return below + u64(takesAbove)
  return below + u64((centre & 3) + (below & 1) > 2)
}

/** Eight digits, one a byte, the first in the lowest. */
// @inline
function spread(value: u32): u64 {
  const fours = <u64>(value / 10000) | ((<u64>(value % 10000)) << 32)
  const hundreds = ((fours * 10486) >> 20) & 0x7f0000007f
  const pairs = hundreds | ((fours - hundreds * 100) << 16)
  const tens = ((pairs * 103) >> 10) & 0x000f000f000f000f
  return tens | ((pairs - tens * 10) << 8)
}

/** Writes up to 7 bytes past the end that it returns. */
export function writeInteger(out: u32, value: u32): u32 {
  if (value < 100) {
    const tens = value / 10
    const isShort = u32(tens == 0)
    store<u16>(out, (0x3030 | tens | ((value - tens * 10) << 8)) >> (isShort * 8))
    return out + 2 - isShort
  }
  if (value >= 100000000) {
    out = writeInteger(out, value / 100000000)
    store<u64>(out, spread(value % 100000000) | ZEROS)
    return out + 8
  }
  const digits = spread(value)
  const skipped = min(<u32>ctz(digits) >> 3, 7)
  store<u64>(out, (digits | ZEROS) >> (<u64>skipped * 8))
  return out + 8 - skipped
}

// @inline
function copyDigits(out: u32, from: u32): void {
  v128.store(out, v128.load(from))
  store<u64>(out, load<u64>(from, 16), 16)
}

/** 0.DIGITS × 10^point, where the digits lie at `from`. */
function layOut(out: u32, from: u32, count: i32, point: i32): u32 {
  if (point > 21 || point <= -6) {
    store<u8>(out, load<u8>(from))
    store<u8>(out, POINT, 1)
    copyDigits(out + 2, from + 1)
    out += count + i32(count > 1)
    store<u8>(out, 101)
    store<u8>(out, point > 0 ? 43 : MINUS, 1)
    return writeInteger(out + 2, abs(point - 1))
  }
  if (point <= 0) {
    store<u64>(out, ZEROS)
    store<u8>(out, POINT, 1)
    copyDigits(out + 2 - point, from)
    return out + 2 - point + count
  }
  copyDigits(out, from)
  if (count <= point) {
    for (let at = count; at < point; at += 8) store<u64>(out + at, ZEROS)
    return out + point
  }
  store<u8>(out + point, POINT)
  copyDigits(out + point + 1, from + point)
  return out + count + 1
}

/**
 * At most 25 bytes, and it may write 32 past them. NaN is an empty cell. `digitCount` rounds as toPrecision does; 0
 * keeps every digit.
 */
export function writeNumber(out: u32, value: f64, digitCount: i32): u32 {
  if (isNaN(value)) return out
  store<u8>(out, MINUS)
  out += u32(value < 0)
  const size = abs(value)
  if (size == Infinity) {
    store<u64>(out, 0x7974696e69666e49)
    return out + 8
  }
  if (size == 0) return writeInteger(out, 0)

  const digits = shortest(reinterpret<u64>(size))
  const upper = <u32>(digits / 100000000)
  store<u64>(DIGITS, spread(upper / 100000000) | ZEROS)
  store<u64>(DIGITS, spread(upper % 100000000) | ZEROS, 8)
  store<u64>(DIGITS, spread(<u32>(digits - <u64>upper * 100000000)) | ZEROS, 16)
  // There are at most 17 digits.
  const zeros = i8x16.splat(<i8>ZERO)
  const present = (i8x16.bitmask(i8x16.ne(v128.load(DIGITS, 8), zeros)) << 1) | i32(upper >= 100000000)
  let from = <u32>DIGITS + 7 + ctz(present)
  let count = 32 - clz(present) - ctz(present)
  let point = <i32>(DIGITS_END - from) + exponent
  if (digitCount == 0 || count <= digitCount) return layOut(out, from, count, point)

  // Rounding the short digits is as good as rounding the exact ones, unless they end at the halfway point.
  const next = load<u8>(from + digitCount) - ZERO
  if (next == 5 && count == digitCount + 1) return writeNumber(out, rounded(size, digitCount), 0)
  const dropped = next >= 5 ? ZERO + 9 : ZERO
  for (count = digitCount; count > 0 && load<u8>(from + count - 1) == dropped; ) count--
  if (count == 0) {
    from--
    count++
    point++
  }
  store<u8>(from + count - 1, load<u8>(from + count - 1) + u8(next >= 5))
  return layOut(out, from, count, point)
}
