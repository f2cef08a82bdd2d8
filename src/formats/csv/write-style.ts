// Turns gpumine's own CSV into TSV, and guards cells that a spreadsheet would run.

export interface TextStyle {
  delimiter: ',' | '\t'
  guardsFormulas: boolean
}

const [FEED, QUOTE, APOSTROPHE, COMMA, MINUS] = Buffer.from('\n"\',-')
/** By byte: whether a formula, or blanks before one, may start with it. */
const MAY_START_FORMULA = Uint8Array.from({length: 256}, (_, byte) =>
  Number(byte > 127 || /[-+=@\s]/.test(String.fromCharCode(byte))),
)

/** Numbers such as -1.5 need no guard. */
const isFormula = (cell: string): boolean =>
  /^(\s*[-+=@]|[\t\r])/.test(cell) && !/^[-+][\d.,]+(e[-+]?\d+)?$/i.test(cell)

function isNegativeNumber(csv: Buffer, start: number, end: number): boolean {
  let at = start + 1
  while (at < end && csv[at] <= 57 && csv[at] >= 46 && csv[at] !== 47) at++
  return csv[start] === MINUS && at === end && end > start + 1
}

/** `csv` is whole records. */
export function restyled(csv: Buffer, {delimiter, guardsFormulas}: TextStyle): Buffer {
  if (delimiter === ',' && !guardsFormulas) return csv
  const separator = delimiter.charCodeAt(0)
  // Only a cell of at least one byte and its separator gains an apostrophe.
  const out = Buffer.allocUnsafeSlow(Math.ceil(1.5 * csv.length))
  let length = 0
  for (let start = 0, end = 0; start < csv.length; start = ++end) {
    const isQuoted = csv[start] === QUOTE
    for (let isInside = isQuoted; isInside; isInside = csv[++end] === QUOTE) end = csv.indexOf(QUOTE, end + 1)
    while (csv[end] !== COMMA && csv[end] !== FEED) end++
    const [first, last] = isQuoted ? [start + 1, end - 1] : [start, end]
    // Tools that read TSV often know no quotes, so a comma alone gets none.
    const keepsQuotes =
      isQuoted && (delimiter === ',' || /["\t\r\n]|^\s|\s$|^$/.test(csv.toString('utf8', first, last)))
    if (keepsQuotes) out[length++] = QUOTE
    const isSuspect = guardsFormulas && MAY_START_FORMULA[csv[first]] === 1 && !isNegativeNumber(csv, first, last)
    if (isSuspect && isFormula(csv.toString('utf8', first, last))) out[length++] = APOSTROPHE
    for (let at = first; at < last; at++) out[length++] = csv[at]
    if (keepsQuotes) out[length++] = QUOTE
    out[length++] = csv[end] === FEED ? FEED : separator
  }
  return out.subarray(0, length)
}
