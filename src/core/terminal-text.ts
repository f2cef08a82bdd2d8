/** Spells out control characters other than newline, which a file could otherwise use to drive the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    if (character === '\n') return character
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  })
}

export const printableLine = (text: string): string => printable(text).replaceAll('\n', '\\n')

export const displayName = (path: string): string => (path === '-' ? 'stdin' : path)

/** "1 row", "20,000 rows". */
export function countOf(count: number, noun: string, plural = `${noun}s`): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${count === 1 ? noun : plural}`
}

/** 1234567 becomes "1.23M". */
export function abbreviated(value: number): string {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(value) / 3)))
  return `${Number((value / 1000 ** power).toPrecision(3))}${['', 'k', 'M', 'G', 'T'][power]}`
}
