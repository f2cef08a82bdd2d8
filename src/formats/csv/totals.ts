const isTotals = (cells: readonly string[]): boolean =>
  cells.some((cell) => /^[\s"]*(grand )?(totals?|sum|summe|gesamt):?[\s"]*$/i.test(cell))

/** A spreadsheet's last row of sums reads as well as any other, and only its label gives it away. */
export const endsWithTotals = (rows: readonly (readonly string[])[]): boolean =>
  rows.length > 1 && rows.findIndex(isTotals) === rows.length - 1
