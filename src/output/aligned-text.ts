import stringWidth from 'string-width'

const GAP = '  '

/** The cells that a text fills on a terminal. */
const widthOf = (text: string): number => (/^[ -~]*$/.test(text) ? text.length : stringWidth(text))

export const columnWidths = (rows: readonly (readonly string[])[]): number[] =>
  rows[0].map((_, column) => rows.reduce((most, row) => Math.max(most, widthOf(row[column] ?? '')), 0))

/** One line a row, with no final newline. Columns are aligned right, but for those that are text. */
export function aligned(
  rows: readonly (readonly string[])[],
  isText = (column: number): boolean => column === 0,
  widths = columnWidths(rows),
): string {
  const padded = (cell: string, column: number): string => {
    const padding = ' '.repeat(Math.max(0, widths[column] - widthOf(cell)))
    return isText(column) ? cell + padding : padding + cell
  }
  return rows.map((row) => row.map(padded).join(GAP).trimEnd()).join('\n')
}

/** Cuts a table into as many as it takes to fit the width. Each repeats the first column. */
export function panels(
  rows: readonly (readonly string[])[],
  lineWidth: number,
  isText = (column: number): boolean => column === 0,
): string[] {
  const widths = columnWidths(rows)
  const tables: string[] = []
  for (let first = 1, end = 1; first < widths.length; first = end) {
    let used = widths[0]
    do used += GAP.length + widths[end++]
    while (end < widths.length && used + GAP.length + widths[end] <= lineWidth)
    const part = rows.map((row) => [row[0], ...row.slice(first, end)])
    tables.push(aligned(part, (column) => isText(column && first + column - 1)))
  }
  return tables.length > 0 ? tables : [aligned(rows, isText)]
}
