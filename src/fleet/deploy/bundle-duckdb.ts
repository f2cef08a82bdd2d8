// Sends a worker the DuckDB for its platform, unless its host's cache has it.
import {readdir, readFile} from 'node:fs/promises'
import {createRequire} from 'node:module'
import {dirname, join} from 'node:path'
import {GpumineError} from '../../core/errors.ts'
import type {Run} from '../../core/run.ts'
import {SerialQueue} from '../../core/serial-queue.ts'
import type {Member} from '../member.ts'
import {type Bundle, bundleOf, pieceOf} from './bundle.ts'
import {noteCopy} from './one-host.ts'

const PART_BYTES = 4 << 20
/** The roster numbers everything else from 1. */
const OPENING_ID = 0

/** One copy at a time, since hosts that share a disk, and a host's other cards, then find it in their cache. */
const copying = new SerialQueue()
/** Read and hashed once for all the hosts of a run. */
const shelves = new WeakMap<Run, Map<string, Promise<Bundle>>>()

function packageFolder(platform: string, host: string): string {
  const bindings = createRequire(import.meta.url).resolve('@duckdb/node-bindings/package.json')
  const [require, name] = [createRequire(bindings), `@duckdb/node-bindings-${platform}`]
  const version = (require(bindings) as {optionalDependencies: Record<string, string>}).optionalDependencies[name]
  try {
    if (version) return dirname(require.resolve(`${name}/duckdb.node`))
  } catch {
    // npm installs only this machine's own.
  }
  const install = `, or run "npm install --force --prefix ~/duckdb ${name}@${version}" here and set NODE_PATH=~/duckdb/node_modules.`
  throw new GpumineError(
    `${host} needs DuckDB to read Parquet or JSON Lines, and this machine has none for ${platform}.`,
    {
      code: 'no-duckdb',
      host,
      cure: `Read the files here and send the rows with --data local${version ? install : '.'}`,
    },
  )
}

async function readBundle(folder: string): Promise<Bundle> {
  const names = (await readdir(folder)).filter((name) => /\.(node|so|dylib)$/.test(name)).sort()
  return bundleOf(
    await Promise.all(names.map(async (name) => pieceOf(name, await readFile(join(folder, name))))),
    'duckdb-',
  )
}

/** False where the worker cannot take one. */
export async function provideDuckDb(member: Member, run: Run): Promise<boolean> {
  const platform = await member.call('duckDbPlatform', {})
  if (platform === undefined) return false
  const shelf = shelves.get(run) ?? new Map<string, Promise<Bundle>>()
  const reading = shelf.get(platform) ?? readBundle(packageFolder(platform, member.host))
  shelves.set(run, shelf.set(platform, reading))
  const {manifest, pieces} = await reading
  const open = (): Promise<string[]> => member.call('openDuckDb', {id: OPENING_ID, manifest})
  if ((await open()).length === 0) return true
  await copying.run(async () => {
    const lacking = await open()
    const missing = pieces.filter(({name}) => lacking.includes(name))
    if (missing.length === 0) return
    for (const {bytes, ...file} of missing) {
      for (let start = 0; start < bytes.length; start += PART_BYTES) {
        run.signal.throwIfAborted()
        await member.call('storeDuckDbPart', {
          folder: manifest.folder,
          file,
          part: bytes.subarray(start, start + PART_BYTES),
        })
      }
    }
    noteCopy('DuckDB', missing, member.host, run)
    await open()
  })
  return true
}
