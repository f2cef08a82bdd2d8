// What a host is sent: the built code, Dawn for its platform, and Node where it has none.
import {readdir, readFile} from 'node:fs/promises'
import {createRequire} from 'node:module'
import {builtFile} from '../../core/built-files.ts'
import type {BundleFile, Manifest} from '../../protocol/install.ts'
import {hashOf} from '../../worker/cache-files.ts'

export interface Piece extends BundleFile {
  bytes: Buffer
}

export interface Bundle {
  manifest: Manifest
  /** In the order of the manifest's files. */
  pieces: Piece[]
}

const ARCHITECTURES: Record<string, string> = {x86_64: 'x64', amd64: 'x64', aarch64: 'arm64'}

/** "Linux x86_64", as `uname -sm` prints it, becomes "linux-x64". */
export function platformOf(uname: string): string {
  const [system, machine] = uname.toLowerCase().split(' ')
  return `${system}-${ARCHITECTURES[machine] ?? machine}`
}

export const OWN_PLATFORM = `${process.platform}-${process.arch}`

export const pieceOf = (name: string, bytes: Buffer): Piece => ({
  name,
  bytes,
  hash: hashOf(bytes),
  sizeBytes: bytes.length,
})

/** Its folder is named by its content. */
export function bundleOf(pieces: Piece[], prefix = ''): Bundle {
  const files = pieces.map(({name, hash, sizeBytes}) => ({name, hash, sizeBytes}))
  return {manifest: {folder: prefix + hashOf(Buffer.from(JSON.stringify(files))).slice(0, 24), files}, pieces}
}

/** Undefined where Dawn has no build. Such a host runs on its CPU. */
function dawnPath(platform: string): string | undefined {
  const build = platform.startsWith('darwin-') ? 'darwin-universal' : platform
  try {
    return /^\w+-\w+$/.test(build)
      ? createRequire(import.meta.url).resolve(`webgpu/dist/${build}/dawn.node`)
      : undefined
  } catch {
    return undefined
  }
}

/** Code that a worker shares with the combiner names these, but only the combiner draws a page or logs in to a host. */
const COMBINERS_OWN = /^(page|ssh)-/

/** The worker, and every built file that it names, directly or not. The commands, the charts and SSH stay here. */
async function readCode(): Promise<Piece[]> {
  const built = await readdir(builtFile())
  const names = new Set(['worker.js', 'CREDITS.md', ...built.filter((name) => name.endsWith('.wasm'))])
  const pieces = [pieceOf('package.json', Buffer.from('{"type": "module"}\n'))]
  for (const name of names) {
    const bytes = await readFile(builtFile(name))
    pieces.push(pieceOf(name, bytes))
    // The bundler may continue a string on the next line.
    const code = bytes.toString().replaceAll('\\\n', '')
    for (const [, named] of code.matchAll(/"(?:\.\/)?([\w-]+\.c?js)"/g))
      if (built.includes(named) && !COMBINERS_OWN.test(named)) names.add(named)
  }
  return pieces
}

/** Reads and hashes each file once, however many hosts need it. */
export class BundleShelf {
  private code?: Promise<Piece[]>
  private readonly binaries = new Map<string, Promise<Piece>>()

  async bundle(platform: string, needsDawn: boolean): Promise<Bundle> {
    this.code ??= readCode()
    const dawn = needsDawn ? dawnPath(platform) : undefined
    const [code, binaries] = await Promise.all([this.code, Promise.all(dawn ? [this.binary('dawn.node', dawn)] : [])])
    return bundleOf([...code, ...binaries])
  }

  /** This very Node. Undefined where it could not run there: on another platform, or without its shared library. */
  async node(platform: string): Promise<Piece | undefined> {
    const {node_shared: isShared} = process.config.variables as {node_shared?: boolean}
    if (platform !== OWN_PLATFORM || isShared) return undefined
    const piece = await this.binary('node', process.execPath)
    return {...piece, name: `node-${piece.hash.slice(0, 24)}`}
  }

  private binary(name: string, path: string): Promise<Piece> {
    const piece = this.binaries.get(path) ?? readFile(path).then((bytes) => pieceOf(name, bytes))
    this.binaries.set(path, piece)
    return piece
  }
}

/** The pieces that an installer's `missing` report names. */
export function missingPieces({pieces}: Bundle, bits: string): Piece[] {
  const mask = /^[\da-f]+$/.test(bits) ? BigInt(`0x${bits}`) : -1n
  return pieces.filter((_, index) => (mask >> BigInt(index)) & 1n)
}
