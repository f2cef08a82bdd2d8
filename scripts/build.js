// Bundles the TypeScript into dist/ and compiles each assembly/*.ts into dist/*.wasm.
import {createHash} from 'node:crypto'
import {copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync} from 'node:fs'
import {basename, dirname, join, resolve} from 'node:path'
import {build as bundle} from 'esbuild'
import {credits} from './credits.js'

/** Each becomes dist/NAME.js. */
const ENTRIES = {
  cli: 'commands/index.ts',
  'bench/main': 'bench/main.ts',
  'bench/read': 'bench/files/read-main.ts',
  index: 'src/index.ts',
  'generate-thread': 'src/table/generate/thread-main.ts',
  'input-thread': 'src/entries/input-thread.ts',
  'ssh-thread': 'src/entries/ssh-thread.ts',
  'cpu-thread': 'src/entries/cpu-thread.ts',
  worker: 'src/entries/worker.ts',
}

/** Small threads, each bundled whole: Node loads one file much sooner than thirty chunks. */
const WHOLE_ENTRIES = {
  'output-thread': 'src/formats/writing/thread-main.ts',
  'signals-thread': 'commands/shared/signals-thread.ts',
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
  logLevel: 'warning',
}

/** The bundled CommonJS packages expect these names. Defining them takes time, so only a file that uses one does. */
const COMMON_JS_NAME = /\b(require|__filename|__dirname)\b/
const COMMON_JS_BANNER = [
  "import {createRequire as __createRequire} from 'node:module';",
  "import {fileURLToPath as __fileURLToPath} from 'node:url';",
  'const require = __createRequire(import.meta.url);',
  "const __filename = __fileURLToPath(import.meta.url), __dirname = __fileURLToPath(new URL('.', import.meta.url));\n",
].join('')

/** What nearly every job loads, with all that these import. */
const COMMON_MODULES = [
  'src/backends/cpu/backend.ts',
  'src/core/job.ts',
  'src/core/numbers.ts',
  'src/core/option-kinds.ts',
  'src/core/quantities.ts',
  'src/entries/model-steps.ts',
  'src/fleet/job.ts',
  'src/fleet/launchers/this-process.ts',
  'src/fleet/open.ts',
  'src/formats/writing/table-output.ts',
  'src/output/checkpoint.ts',
  'src/output/model-file.ts',
  'src/output/targets.ts',
  'src/primitives/kernel-sources.ts',
  'src/primitives/nearest/reference.ts',
  'src/primitives/steps/open.ts',
  'src/table/open.ts',
]

/**
 * esbuild cuts a chunk for each set of entries that share a module, and Node takes most of a millisecond to load even
 * the least. Imported first by each of our files, the common modules become one chunk and not seventy.
 * @type {(root: string) => import('esbuild').Plugin}
 */
const commonAsOneChunk = (root) => ({
  name: 'common',
  setup(plugin) {
    const contents = COMMON_MODULES.map((path) => `import './${path}'`).join('\n')
    plugin.onResolve({filter: /^common-modules$/}, ({path}) => ({path, namespace: 'common'}))
    plugin.onLoad({filter: /./, namespace: 'common'}, () => ({contents, resolveDir: root}))
    plugin.onLoad({filter: /\.ts$/}, ({path}) => ({
      contents: `import 'common-modules';${readFileSync(path, 'utf8')}`,
      loader: 'ts',
    }))
  },
})

/** oclif loads these at every start, for plugins, searches for commands, rc files and spinners, none of which we have. */
const OCLIF_STAND_INS = new Map([
  ['minimatch', '{}'],
  ['tinyglobby', '{}'],
  ['lilconfig', '{}'],
  ['cli-spinners', '{line: {frames: []}, dots2: {frames: []}}'],
  // For the warning about an old Node, against the one bound in our package.json.
  [
    'semver',
    `{satisfies: (...texts) => {const [own, least] = texts.map((text) => text.match(/\\d+/g)); return (own[0] - least[0] || own[1] - least[1]) >= 0}}`,
  ],
])

/** @type {import('esbuild').Plugin} */
const leanOclif = {
  name: 'oclif',
  setup(plugin) {
    plugin.onResolve({filter: new RegExp(`^(${[...OCLIF_STAND_INS.keys()].join('|')})$`)}, ({path, importer}) =>
      importer.includes('@oclif') ? {path, namespace: 'oclif'} : undefined,
    )
    plugin.onLoad({filter: /./, namespace: 'oclif'}, ({path}) => ({
      contents: `module.exports = ${OCLIF_STAND_INS.get(path)}`,
    }))
  },
}

/**
 * Returns the files that went in.
 * @type {(root: string, options: import('esbuild').BuildOptions) => Promise<string[]>}
 */
async function bundleModules(root, options) {
  const place = {absWorkingDir: root, outdir: 'dist'}
  // V8 reads this sooner, and stack traces keep their names.
  const compact = {minifyWhitespace: true, lineLimit: 200}
  const {outputFiles, metafile} = await bundle({
    ...COMMON,
    ...place,
    ...compact,
    ...options,
    metafile: true,
    write: false,
  })
  for (const {path, text} of outputFiles) {
    mkdirSync(dirname(path), {recursive: true})
    writeFileSync(path, COMMON_JS_NAME.test(text) ? COMMON_JS_BANNER + text : text)
  }
  return Object.keys(metafile.inputs)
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
  const inputs = await Promise.all([
    bundleModules(root, {entryPoints: ENTRIES, splitting: true, plugins: [commonAsOneChunk(root), leanOclif]}),
    bundleModules(root, {entryPoints: WHOLE_ENTRIES}),
  ])
  writeFileSync(join(root, 'dist/CREDITS.md'), credits(root, inputs.flat()))
  // Travels to hosts as the argument of `node -e`.
  const installer = {entryPoints: ['src/worker/installer.ts'], outfile: 'dist/installer.cjs', minify: true}
  await bundle({...COMMON, ...installer, absWorkingDir: root, format: 'cjs'})
  await compileAssembly(root)
}
