// Finds the type that holds every number of a text file's column with all its digits.
import type {CarriedCells} from '../../core/table.ts'
import {bufferOf} from './cells.ts'

export interface Survey {
  /** By column: bits of `Seen`, and the most digits before and after the point. */
  seen: Uint8Array
  wholeDigits: Uint32Array
  fractionDigits: Uint32Array
  longestRecordBytes: number
  hasLineEnds: boolean
}

const Seen = {integer: 1, beyondInt64: 2, fraction: 4, beyondDouble: 8, exponent: 16, text: 32}

const [QUOTE, PLUS, COMMA, MINUS, POINT, ZERO] = Buffer.from('"+,-.0')
const MOST_DECIMAL_DIGITS = 38
const MOST_DOUBLE_POWER = 308

const isDigit = (byte: number): boolean => byte >= ZERO && byte <= ZERO + 9

/** For a cell of more than 15 digits. A double prints with up to 17, but in a large amount those are cents. */
function lengthBits(text: string, wholeDigits: number, hasPoint: boolean): number {
  if (wholeDigits > MOST_DOUBLE_POWER) return Seen.text
  if (!hasPoint) return wholeDigits > 18 && BigInt.asIntN(64, BigInt(text)) !== BigInt(text) ? Seen.beyondInt64 : 0
  const digitCount = text.replace('.', '').replace(/^[-+]?0*|0*$/g, '').length
  return digitCount > (wholeDigits >= 12 ? 15 : 17) ? Seen.beyondDouble : 0
}

/** Looks at each record's first `columnCount` cells. */
export function surveyOf(carried: CarriedCells, columnCount: number, missingTexts: readonly string[]): Survey {
  const {ends} = carried
  const bytes = bufferOf(carried.bytes)
  const seen = new Uint8Array(columnCount)
  const [wholeDigits, fractionDigits] = [new Uint32Array(columnCount), new Uint32Array(columnCount)]
  const missing = new Set(missingTexts)
  let longestRecordBytes = 0
  for (let record = 0, at = 0; record < ends.length; at = ends[record++]) {
    const end = ends[record]
    longestRecordBytes = Math.max(longestRecordBytes, end - at)
    for (let column = 0; column < columnCount && at < end; column++, at++) {
      const start = at
      if (bytes[at] === MINUS || bytes[at] === PLUS) at++
      const first = at
      while (at < end && isDigit(bytes[at])) at++
      const whole = at - first
      const hasPoint = at < end && bytes[at] === POINT
      const afterPoint = hasPoint ? ++at : at
      while (at < end && isDigit(bytes[at])) at++
      const fraction = at - afterPoint
      // The zeros of 00501 are part of a code.
      const isNumber = whole + fraction > 0 && !(whole > 1 && bytes[first] === ZERO)
      if (isNumber && (at === end || bytes[at] === COMMA)) {
        seen[column] |= hasPoint ? Seen.fraction : Seen.integer
        if (whole > wholeDigits[column]) wholeDigits[column] = whole
        if (fraction > fractionDigits[column]) fractionDigits[column] = fraction
        const isLong = whole + fraction > (!hasPoint || whole < 12 ? 17 : 15)
        if (isLong && !(seen[column] & Seen.exponent))
          seen[column] |= lengthBits(bytes.toString('latin1', start, at), whole, hasPoint)
        continue
      }
      const rest = at
      for (let isQuoted = false; at < end && (isQuoted || bytes[at] !== COMMA); at++) {
        if (bytes[at] === QUOTE) isQuoted = !isQuoted
      }
      if (at === start || seen[column] & Seen.text) continue
      const text = bytes.toString('latin1', start, at)
      const hasExponent = isNumber && (bytes[rest] | 32) === 101 && Number.isFinite(Number(text))
      if (hasExponent || /^[-+]?inf(inity)?$/i.test(text)) seen[column] |= Seen.exponent
      else if (!missing.has(text)) seen[column] |= Seen.text
    }
  }
  return {seen, wholeDigits, fractionDigits, longestRecordBytes, hasLineEnds: bytes.includes(10) || bytes.includes(13)}
}

/** Reuses `left`'s memory. */
export function mergeSurveys(left: Survey, right: Survey): Survey {
  for (let column = 0; column < left.seen.length; column++) {
    left.seen[column] |= right.seen[column]
    left.wholeDigits[column] = Math.max(left.wholeDigits[column], right.wholeDigits[column])
    left.fractionDigits[column] = Math.max(left.fractionDigits[column], right.fractionDigits[column])
  }
  left.longestRecordBytes = Math.max(left.longestRecordBytes, right.longestRecordBytes)
  left.hasLineEnds ||= right.hasLineEnds
  return left
}

/** As DuckDB names it. */
export function surveyedType(survey: Survey | undefined, column: number): string {
  if (!survey?.seen[column]) return 'DOUBLE'
  const seen = survey.seen[column]
  const [whole, fraction] = [survey.wholeDigits[column], survey.fractionDigits[column]]
  if (seen & Seen.text) return 'VARCHAR'
  if (seen === Seen.integer) return 'BIGINT'
  const fitsDouble = !(seen & Seen.beyondDouble) && whole <= 15
  if (seen & Seen.exponent || fitsDouble) return 'DOUBLE'
  if (whole + fraction <= MOST_DECIMAL_DIGITS) return `DECIMAL(${whole + fraction},${fraction})`
  return seen & Seen.fraction ? 'DOUBLE' : 'VARCHAR'
}
