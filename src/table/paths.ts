// From the user's arguments to files: globs, folders, and the columns that the names of folders hold.
import {existsSync, statSync} from 'node:fs'
import {basename, dirname, isAbsolute, join, resolve, sep} from 'node:path'
import {unescape as unescapeUrl} from 'node:querystring'
import {isatty} from 'node:tty'
import {UserError} from '../core/errors.ts'
import type {Run} from '../core/run.ts'
import {countOf, displayName} from '../core/terminal-text.ts'
import {fileError} from '../formats/faults.ts'
import {quotedNames} from './columns.ts'

interface Expansion {
  paths: string[]
  /** The deepest folder that the argument spells out. */
  base: string
}

const GLOB_CHARACTER = /[*?[{]/
const TABLE_ENDING = /\.(csv|tsv|parquet|pq|jsonl|ndjson|json|npy|npz)(\.(gz|zstd?))?$/i
/** Such a folder keeps the files of earlier versions too, and only its log knows which are current. */
const TABLE_LOGS = {_delta_log: 'Delta Lake', '.hoodie': 'Hudi', 'metadata/version-hint.text': 'Iceberg'}
/** What Hive and Spark call the folder of the rows that lack the key. */
const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__'

function isFolder(path: string): boolean {
  return path !== '-' && existsSync(path) && statSync(path).isDirectory()
}

async function filesIn(folder: string, run?: Run): Promise<string[]> {
  const {glob} = await import('tinyglobby')
  const isHidden = (name: string): boolean => name.startsWith('_') && !name.includes('=')
  const all = (await glob('**', {cwd: folder})).filter((path) => !path.split('/').some(isHidden)).sort()
  // Hive gives its files no ending.
  const tables = all.some((path) => TABLE_ENDING.test(path)) ? all.filter((path) => TABLE_ENDING.test(path)) : all
  if (tables.length === 0)
    throw fileError(folder, 'no-such-file', 'is a folder with no table in it.', 'Check the path.')
  if (tables.length < all.length) {
    const others = all.filter((path) => !TABLE_ENDING.test(path)).map((path) => basename(path))
    const what = `${countOf(others.length, 'file')} not named like a table: ${quotedNames(others, 3)}`
    run?.warn('files-ignored', `${displayName(folder)}: ignored ${what}. Name any that should be read.`)
  }
  for (const [log, kind] of Object.entries(TABLE_LOGS)) {
    if (!existsSync(join(folder, log))) continue
    const text = `is a ${kind} table, but its log is not read, so deleted and replaced rows may count.`
    run?.warn('table-log', `${displayName(folder)} ${text} Export it as plain Parquet first.`)
  }
  return tables.map((path) => join(folder, path))
}

async function expand(pattern: string, run?: Run): Promise<Expansion> {
  if (isFolder(pattern)) return {paths: await filesIn(pattern, run), base: pattern}
  if (!GLOB_CHARACTER.test(pattern) || existsSync(pattern)) return {paths: [pattern], base: dirname(pattern)}
  const {glob} = await import('tinyglobby')
  const matches = await glob(pattern, {absolute: isAbsolute(pattern), expandDirectories: false})
  if (matches.length > 0) return {paths: matches.sort(), base: dirname(`${pattern.split(GLOB_CHARACTER)[0]}x`)}
  throw fileError(pattern, 'no-such-file', 'matches no file.', 'Check the pattern and the working folder.')
}

function expandAll(input: string | readonly string[], run?: Run): Promise<Expansion[]> {
  const patterns = typeof input === 'string' ? [input] : input
  if (patterns.length === 0 && isatty(0)) {
    throw new UserError('No input was given.', {code: 'no-input', cure: 'Name a file, or pipe a table in.'})
  }
  if (patterns.filter((pattern) => pattern === '-').length > 1) {
    throw new UserError('Stdin can be read only once.', {code: 'bad-flag', cure: 'Give - only once.'})
  }
  return Promise.all((patterns.length === 0 ? ['-'] : patterns).map((pattern) => expand(pattern, run)))
}

/** The arguments in order, each glob or folder replaced by its sorted files. A file that exists is never a glob. */
export async function expandPaths(input: string | readonly string[]): Promise<string[]> {
  return (await expandAll(input)).flatMap(({paths}) => paths)
}

export interface InputFile {
  path: string
  /** By key: what the file's `key=value` folders say. Every file has the same keys. */
  pathCells: Map<string, string>
}

/** Folders that every argument spells out give no column: naming `year=2024/` only says where the table is. */
export async function findFiles(input: string | readonly string[], run: Run): Promise<InputFile[]> {
  const expansions = await expandAll(input, run)
  const foldersOf = (path: string): string[] => resolve(path).split(sep)
  const [first, ...others] = expansions.map(({base}) => foldersOf(base))
  const firstUnshared = first.findIndex((name, depth) => others.some((folders) => folders[depth] !== name))
  const files = expansions.flatMap(({paths}) =>
    paths.map((path) => {
      const folders = foldersOf(path).slice(firstUnshared < 0 ? first.length : firstUnshared, -1)
      const pairs = folders.flatMap((name): [string, string][] => {
        const [, key, value] = /^([^=]+)=(.*)$/s.exec(name) ?? []
        return key ? [[unescapeUrl(key), value === NULL_FOLDER ? '' : unescapeUrl(value)]] : []
      })
      return {path, pathCells: new Map(pairs)}
    }),
  )
  const keys = new Set(files.flatMap(({pathCells}) => [...pathCells.keys()]))
  const partial = [...keys].filter((key) => files.some(({pathCells}) => !pathCells.has(key)))
  if (partial.length > 0) {
    run.warn('columns-ignored', `Ignored ${quotedNames(partial)}, which the folders of only some files name.`)
    for (const {pathCells} of files) for (const key of partial) pathCells.delete(key)
  }
  return files
}
