// Finds the type that holds every number of a text file's column with all its digits.

export interface Survey {
  /** Three words a column: bits of `Seen`, and the most digits before and after the point. */
  counts: Uint32Array
  /** By column: its first cell that is no number in any spelling. */
  strays: Map<number, string>
  longestRecordBytes: number
  hasLineEnds: boolean
}

/** assembly/format/survey.ts knows the first three. */
const Seen = {integer: 1, fraction: 2, text: 4, exponent: 8, beyondInt64: 16, beyondDouble: 32, boolean: 64}

const MOST_DECIMAL_DIGITS = 38
/** The zeros of 00501 are part of a code. */
const NUMBER = /^[-+]?(?=\.?\d)(0|[1-9]\d*)?(?:\.(\d*))?(e[-+]?\d+)?$/i

function seenIn(text: string, whole: string, fraction: string | undefined): number {
  if (fraction === undefined) {
    const fits = whole.length <= 18 || BigInt.asIntN(64, BigInt(text)) === BigInt(text)
    return fits ? Seen.integer : Seen.beyondInt64
  }
  // A double prints with up to 17 digits, but in a large amount those past the 15th are its cents.
  const digitCount = (whole + fraction).replace(/^0+|0+$/g, '').length
  return digitCount > (whole.length >= 12 ? 15 : 17) ? Seen.beyondDouble : Seen.fraction
}

/** Adds a cell that is not missing to its column's counts. */
export function surveyCell({counts, strays}: Pick<Survey, 'counts' | 'strays'>, column: number, text: string): void {
  const at = 3 * column
  const match = Number.isFinite(Number(text)) && NUMBER.exec(text)
  if (match && !match[3]) {
    const [, whole = '', fraction] = match
    counts[at] |= seenIn(text, whole, fraction)
    counts[at + 1] = Math.max(counts[at + 1], whole.length)
    counts[at + 2] = Math.max(counts[at + 2], fraction?.length ?? 0)
  } else if (match || /^[-+]?(inf|infinity|nan)$/i.test(text)) counts[at] |= Seen.exponent
  else if (/^(true|false)$/i.test(text)) counts[at] |= Seen.boolean
  else {
    counts[at] |= Seen.text
    if (Number.isNaN(Number(text))) strays.set(column, text)
  }
}

export const mergeSurveys = (left: Survey, right: Survey): Survey => ({
  counts: left.counts.map((count, at) => (at % 3 === 0 ? count | right.counts[at] : Math.max(count, right.counts[at]))),
  strays: new Map([...right.strays, ...left.strays]),
  longestRecordBytes: Math.max(left.longestRecordBytes, right.longestRecordBytes),
  hasLineEnds: left.hasLineEnds || right.hasLineEnds,
})

/** As DuckDB names it. */
export function surveyedType(survey: Survey | undefined, column: number): string {
  const [seen = 0, whole = 0, fraction = 0] = survey?.counts.subarray(3 * column, 3 * column + 3) ?? []
  if (seen === Seen.boolean) return 'BOOLEAN'
  if (seen & (Seen.text | Seen.boolean)) return 'VARCHAR'
  if (seen === Seen.integer) return 'BIGINT'
  if (seen & Seen.exponent || (!(seen & Seen.beyondDouble) && whole <= 15)) return 'DOUBLE'
  if (whole + fraction <= MOST_DECIMAL_DIGITS) return `DECIMAL(${whole + fraction},${fraction})`
  return fraction > 0 ? 'DOUBLE' : 'VARCHAR'
}
