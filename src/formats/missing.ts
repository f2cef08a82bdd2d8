export const USUAL_MISSING_TEXTS = ['', 'NA', 'N/A', 'NaN', 'null', '?', '\\N']
/** How other programs write a missing number. As a category, each may be meant. */
export const MISSING_NUMBER_TEXTS = ['nan', '-nan', 'NAN', 'NULL', 'Null', 'None', 'n/a', 'na', '#N/A', '<NA>']

/** The cells that mean "missing". */
export class MissingCells {
  /** A number such as -999 is missing in every spelling, and in binary formats too. */
  readonly numbers: number[]
  private readonly texts: Set<string>
  private readonly gaps: Set<string>

  constructor(given?: readonly string[]) {
    const texts = given ?? USUAL_MISSING_TEXTS
    this.texts = new Set(texts)
    this.gaps = new Set(given ?? [...texts, ...MISSING_NUMBER_TEXTS])
    this.numbers = texts.filter((text) => text.trim() !== '' && !Number.isNaN(Number(text))).map(Number)
  }

  hasText(cell: string): boolean {
    return this.texts.has(cell)
  }

  /** In a column of numbers. */
  hasGap(cell: string): boolean {
    return this.gaps.has(cell)
  }
}
