// Bundles the TypeScript into dist/ and compiles each assembly/*.ts into dist/*.wasm.
import {createHash} from 'node:crypto'
import {copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync} from 'node:fs'
import {basename, join, resolve} from 'node:path'
import {build as bundle} from 'esbuild'
import {credits} from './credits.js'

/** Each becomes dist/NAME.js. */
const ENTRIES = {
  cli: 'commands/index.ts',
  'bench/main': 'bench/main.ts',
  'bench/read': 'bench/files/read-main.ts',
  index: 'src/index.ts',
  'generate-thread': 'src/table/generate/thread-main.ts',
  'input-thread': 'src/table/thread-main.ts',
  'output-thread': 'src/formats/writing/thread-main.ts',
  'ssh-thread': 'src/entries/ssh-thread.ts',
  'signals-thread': 'commands/shared/signals-thread.ts',
  'cpu-thread': 'src/entries/cpu-thread.ts',
  worker: 'src/entries/worker.ts',
  'watchdog-thread': 'src/worker/watchdog-thread.ts',
}

/** @type {import('esbuild').BuildOptions} */
const COMMON = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  loader: {'.wgsl': 'text'},
  external: ['webgpu', '@duckdb/*', 'gl', 'cpu-features', 'typescript', '*.node'],
  // The bundled CommonJS packages expect these.
  banner: {
    js: [
      "import {createRequire as __createRequire} from 'node:module';",
      "import {fileURLToPath as __fileURLToPath} from 'node:url';",
      'const require = __createRequire(import.meta.url);',
      "const __filename = __fileURLToPath(import.meta.url), __dirname = __fileURLToPath(new URL('.', import.meta.url));",
    ].join(''),
  },
  logLevel: 'warning',
}

// Modules work in a memory that their caller lays out: no allocator, no garbage collector, data below 64 KiB.
const ASSEMBLY_FLAGS =
  '-O3 --noAssert --runtime stub --enable simd --importMemory --use abort= --disableWarning 112'.split(' ')

/**
 * TypeScript allows no decorator on a function, so the sources hold them as comments, which the linter can parse.
 * @type {(name: string, folder: string) => string | null}
 */
function readAssembly(name, folder) {
  const path = resolve(folder, name)
  return existsSync(path) ? readFileSync(path, 'utf8').replace(/^\/\/ (@inline|@external\(.*\))$/gm, '$1') : null
}

/** @type {(root: string) => Promise<void>} */
async function compileAssembly(root) {
  const folder = join(root, 'assembly')
  const names = readdirSync(folder, {recursive: true, encoding: 'utf8'})
  const sources = names.filter((name) => name.endsWith('.ts')).sort()
  const hash = createHash('sha256').update(ASSEMBLY_FLAGS.join())
  for (const name of sources) hash.update(name).update(readAssembly(name, folder) ?? '')
  const cache = join(root, 'node_modules/.cache/wasm', hash.digest('hex'))
  mkdirSync(cache, {recursive: true})

  // Files in subfolders are parts of these modules.
  for (const name of sources.filter((source) => source === basename(source))) {
    const wasm = name.replace(/\.ts$/, '.wasm')
    if (!existsSync(join(cache, wasm))) {
      const asc = await import('assemblyscript/asc')
      const flags = [name, '--baseDir', folder, '-o', join(cache, wasm), ...ASSEMBLY_FLAGS]
      const {error} = await asc.main(flags, {stderr: process.stderr, readFile: readAssembly})
      if (error) throw new Error(`assembly/${name} does not compile.`)
    }
    copyFileSync(join(cache, wasm), join(root, 'dist', wasm))
  }
}

/** @type {(root: string) => Promise<void>} */
export async function build(root) {
  rmSync(join(root, 'dist'), {recursive: true, force: true})
  const chunks = {entryPoints: ENTRIES, splitting: true, outdir: 'dist'}
  const {metafile} = await bundle({...COMMON, ...chunks, absWorkingDir: root, metafile: true})
  writeFileSync(join(root, 'dist/CREDITS.md'), credits(root, Object.keys(metafile.inputs)))
  // Travels to hosts as the argument of `node -e`.
  const installer = {entryPoints: ['src/worker/installer.ts'], outfile: 'dist/installer.cjs', minify: true}
  await bundle({...COMMON, ...installer, absWorkingDir: root, format: 'cjs', banner: undefined})
  await compileAssembly(root)
}
