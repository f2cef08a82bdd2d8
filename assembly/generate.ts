// Writes CSV rows of noisy numbers. src/table/generate/rows.ts lays out the memory and states the types.
//
// A template row has one f64 for each noisy column, and the other columns' cells as CSV text.

const COMMA: u8 = 44
const QUOTE: u8 = 34
const ZEROS: u64 = 0x303030303030
/** The address of 10^0 among the powers 10^−308 to 10^308. */
let powers: u32 = 0
let spreads: u32 = 0
let columnCount: u32 = 0
let values: u32 = 0
let valueCount: u32 = 0
let texts: u32 = 0
let textEnds: u32 = 0
let templateCount: u32 = 0

let state: u64 = 0
let spare = NaN

/** A column's spread is the noise's standard deviation, or negative for a column that is copied. */
export function setColumns(powersAddress: u32, spreadsAddress: u32, count: u32): void {
  powers = powersAddress
  spreads = spreadsAddress
  columnCount = count
}

/** The word before the first of `ends` is 0. */
export function setTemplates(valuesAddress: u32, width: u32, textAddress: u32, ends: u32, count: u32): void {
  values = valuesAddress
  valueCount = width
  texts = textAddress
  textEnds = ends
  templateCount = count
}

/** SplitMix64. */
function draw(): u64 {
  let bits = (state += 0x9e3779b97f4a7c15)
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb
  return bits ^ (bits >> 31)
}

/** Marsaglia's polar method, which makes two at a time. */
function gaussian(): f64 {
  const kept = spare
  spare = NaN
  if (!isNaN(kept)) return kept
  while (true) {
    const bits = draw()
    const x = <f64>(<i32>bits) / 2147483648
    const y = <f64>(<i32>(bits >> 32)) / 2147483648
    const square = x * x + y * y
    if (square >= 1 || square == 0) continue
    const factor = sqrt((-2 * Math.log(square)) / square)
    spare = y * factor
    return x * factor
  }
}

function power(exponent: i32): f64 {
  return load<f64>(powers + exponent * 8)
}

/** As bytes from 0 to 9, the first digit lowest. */
function sixDigits(whole: u32): u64 {
  const pairs = <u64>(whole / 10000) | ((<u64>((whole / 100) % 100)) << 16) | ((<u64>(whole % 100)) << 32)
  const tens = ((pairs * 103) >> 10) & 0x000f000f000f
  return tens | ((pairs - tens * 10) << 8)
}

/** As C's %.6g does. May write 8 bytes past the end that it returns. */
function writeNumber(out: u32, value: f64): u32 {
  if (isNaN(value)) {
    store<u16>(out, 0x414e)
    return out + 2
  }
  const size = abs(value)
  if (size < 1e-300) {
    store<u8>(out, 48)
    return out + 1
  }
  store<u8>(out, 45)
  out += u32(value < 0)
  let exponent = ((<i32>(reinterpret<u64>(size) >> 52) - 1023) * 78913) >> 18
  exponent += i32(size >= power(exponent + 1))
  let whole = <u32>(size * power(5 - exponent) + 0.5)
  if (whole == 1000000) {
    whole = 100000
    exponent++
  }
  const digits = sixDigits(whole)
  const length = 8 - <i32>(clz(digits) >> 3)
  const text = digits + ZEROS
  if (exponent < 0 && exponent >= -4) {
    store<u64>(out, 0x303030302e30)
    store<u64>(out + 1 - exponent, text)
    return out + 1 - exponent + length
  }
  const isPlain = <u32>exponent < 6
  const wholeLength = isPlain ? exponent + 1 : 1
  store<u64>(out, text)
  store<u64>(out + wholeLength, ((text >> (<u64>wholeLength * 8)) << 8) | 46)
  out += length > wholeLength ? length + 1 : wholeLength
  if (isPlain) return out
  store<u16>(out, exponent < 0 ? 0x2d65 : 0x2b65)
  const isLong = i32(abs(exponent) >= 100)
  store<u32>(out, <u32>((sixDigits(abs(exponent)) + ZEROS) >> (32 - 8 * isLong)), 2)
  return out + 4 + isLong
}

/** A row's draws depend on the key and its number alone. Templates are taken in turn, or else drawn. */
export function writeRows(out: u32, key: f64, firstRow: f64, rowCount: u32, drawsTemplates: bool): u32 {
  for (let row: u32 = 0; row < rowCount; row++) {
    state = <u64>key
    state = draw() ^ (<u64>firstRow + row)
    state = draw()
    spare = NaN
    const template = drawsTemplates ? <u32>(((draw() >> 32) * templateCount) >> 32) : row % templateCount
    let value = values + template * valueCount * 8
    let text = texts + load<u32>(textEnds + template * 4 - 4)
    const textEnd = texts + load<u32>(textEnds + template * 4)
    for (let column: u32 = 0; column < columnCount; column++) {
      const spread = load<f64>(spreads + column * 8)
      if (spread >= 0) {
        out = writeNumber(out, load<f64>(value) + spread * gaussian())
        value += 8
      } else {
        for (let isQuoted = false; text < textEnd && (isQuoted || load<u8>(text) != COMMA); text++) {
          isQuoted = isQuoted != (load<u8>(text) == QUOTE)
          store<u8>(out++, load<u8>(text))
        }
        text++
      }
      store<u8>(out++, COMMA)
    }
    store<u8>(out - 1, 10)
  }
  return out
}
