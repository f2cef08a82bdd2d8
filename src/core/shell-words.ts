import {UserError} from './errors.ts'

/** One word for a POSIX shell, whatever the text holds. */
export const quoteWord = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`

/** Splits at spaces, heeding quotes and backslashes as a shell does, but expands and runs nothing. */
export function splitWords(text: string, flag: string): string[] {
  const words: string[] = []
  let isInWord = false
  for (const [, space, single, double, escaped, plain, stray] of text.matchAll(
    /(\s+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)|(.)/gs,
  )) {
    if (stray)
      throw new UserError(`${flag} has a ${stray} that is never closed.`, {code: 'bad-flag', cure: 'Close it.'})
    if (!space) {
      const piece = single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped ?? plain
      words.push((isInWord ? words.pop() : '') + piece)
    }
    isInWord = !space
  }
  return words
}
