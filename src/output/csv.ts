/** Quotes a cell where it would not read back equal. Readers trim unquoted cells, and guess at other delimiters. */
export function csvCell(text: string): string {
  return /[",;|\t\r\n]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text
}

export function csvLine(cells: readonly (string | number)[]): string {
  // An empty line would be no record at all.
  return `${cells.map((cell) => csvCell(String(cell))).join(',') || '""'}\n`
}
