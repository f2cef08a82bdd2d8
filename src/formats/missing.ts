export const USUAL_MISSING_TEXTS = ['', 'NA', 'N/A', 'NaN', 'null', '?']

/** The cells that mean "missing". */
export class MissingCells {
  /** A number such as -999 is missing in every spelling, and in binary formats too. */
  readonly numbers: number[]
  private readonly texts: Set<string>

  constructor(texts: readonly string[] = USUAL_MISSING_TEXTS) {
    this.texts = new Set(texts)
    this.numbers = texts.filter((text) => text.trim() !== '' && !Number.isNaN(Number(text))).map(Number)
  }

  hasText(cell: string): boolean {
    return this.texts.has(cell)
  }
}
