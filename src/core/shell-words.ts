import {split} from 'shlex'
import {refuseFlag} from './errors.ts'

export {quote as quoteWord} from 'shlex'

/** Splits at spaces, heeding quotes and backslashes as a shell does, but expands and runs nothing. */
export function splitWords(text: string, flag: string): string[] {
  try {
    return split(text)
  } catch {
    return refuseFlag(`${flag} has a quote that is never closed, or ends in a backslash.`, 'Close it.')
  }
}
