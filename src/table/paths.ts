import {existsSync} from 'node:fs'
import {isAbsolute} from 'node:path'
import {isatty} from 'node:tty'
import {UserError} from '../core/errors.ts'
import {fileError} from '../formats/faults.ts'

async function matchesOf(pattern: string): Promise<string[]> {
  if (pattern === '-' || !/[*?[{]/.test(pattern) || existsSync(pattern)) return [pattern]
  const {glob} = await import('tinyglobby')
  const matches = await glob(pattern, {absolute: isAbsolute(pattern), expandDirectories: false})
  if (matches.length > 0) return matches.sort()
  throw fileError(pattern, 'no-such-file', 'matches no file.', 'Check the pattern and the working folder.')
}

/** The arguments in order, each glob replaced by its sorted matches. A file that exists is never taken for a glob. */
export async function expandPaths(input: string | readonly string[]): Promise<string[]> {
  const patterns = typeof input === 'string' ? [input] : input
  if (patterns.length === 0 && isatty(0)) {
    throw new UserError('No input was given.', {code: 'no-input', cure: 'Name a file, or pipe a table in.'})
  }
  if (patterns.filter((pattern) => pattern === '-').length > 1) {
    throw new UserError('Stdin can be read only once.', {code: 'bad-flag', cure: 'Give - only once.'})
  }
  return patterns.length === 0 ? ['-'] : (await Promise.all(patterns.map(matchesOf))).flat()
}
