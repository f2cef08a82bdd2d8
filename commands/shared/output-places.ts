// A result replaces the file that it is written to, so that file must be neither another result nor an input.
import {realpathSync, statSync} from 'node:fs'
import {basename, dirname, join} from 'node:path'
import {refuseFlag} from '../../src/core/errors.ts'

const OUTPUT_FLAGS = ['output', 'model', 'assignments', 'by-row', 'history', 'report', 'checkpoint']

/** The same for every spelling of a path. Undefined for a device or a pipe, and where no file can be. */
function placeOf(path: unknown): string | undefined {
  if (typeof path !== 'string') return undefined
  if (path === '-' || path === '/dev/stdout') return '-'
  try {
    const existing = statSync(path, {throwIfNoEntry: false})
    if (!existing) return join(realpathSync(dirname(path)), basename(path))
    return existing.isFile() ? realpathSync(path) : undefined
  } catch {
    // Opening it gives the better message.
    return undefined
  }
}

async function inputPlaces(patterns: unknown[]): Promise<Set<string | undefined>> {
  const {expandPaths} = await import('../../src/table/paths.ts')
  const files = patterns.filter((pattern) => typeof pattern === 'string' && pattern !== '-') as string[]
  const matches = await Promise.all(files.map((pattern) => expandPaths(pattern).catch(() => [])))
  return new Set(matches.flat().map(placeOf))
}

/** `rewritesRows` says that --output holds the input's own rows, and so may take its place. */
export async function checkOutputPlaces(
  {args, flags}: {args: Record<string, unknown>; flags: Record<string, unknown>},
  rewritesRows: boolean,
): Promise<void> {
  const flagsByPlace = new Map<string, string>()
  for (const flag of OUTPUT_FLAGS) {
    const place = placeOf(flags[flag])
    if (place === undefined) continue
    const other = flagsByPlace.get(place)
    if (other) refuseFlag(`--${other} and --${flag} would go to the same place.`, 'Give each a file of its own.')
    flagsByPlace.set(place, flag)
  }
  flagsByPlace.delete('-')
  if (flagsByPlace.size === 0) return

  const {file, ...otherArgs} = args
  const areTablesRemote = flags.data === 'hosts' && (flags.hosts ?? flags.slurm) !== undefined
  const tables = await inputPlaces(areTablesRemote ? [] : [file].flat())
  const others = await inputPlaces([...Object.values(otherArgs), flags.hosts, ...[flags.join, flags.apply].flat()])
  const rowsFlag = ['assignments', 'by-row'].find((flag) => flags[flag] !== undefined) ?? 'output'
  for (const [place, flag] of flagsByPlace) {
    const keepsRows = flag === rowsFlag && (rewritesRows || flags.append === true) && tables.size === 1
    if (!others.has(place) && (keepsRows || !tables.has(place))) continue
    refuseFlag(`--${flag} would replace ${String(flags[flag])}, which is an input.`, `Give --${flag} another path.`)
  }
}
