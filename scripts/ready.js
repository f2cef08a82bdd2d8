// Installs and builds whatever is out of date, so that a fresh clone needs only Node.
import {spawnSync} from 'node:child_process'
import {createHash} from 'node:crypto'
import {existsSync, readdirSync, readFileSync, statSync, writeFileSync} from 'node:fs'
import {join, relative} from 'node:path'
import {fileURLToPath} from 'node:url'

const root = fileURLToPath(new URL('..', import.meta.url))
const BUILD_INPUTS = ['package.json', 'package-lock.json', 'src', 'commands', 'shaders', 'assembly', 'bench', 'scripts']

/** @type {(paths: string[]) => string} */
function contentHash(paths) {
  const hash = createHash('sha256')
  /** @type {(path: string) => void} */
  const visit = (path) => {
    const stats = statSync(join(root, path), {throwIfNoEntry: false})
    if (stats?.isFile()) hash.update(path).update(readFileSync(join(root, path)))
    else if (stats) for (const name of readdirSync(join(root, path)).sort()) visit(`${path}/${name}`)
  }
  for (const path of paths) visit(path)
  return hash.digest('hex')
}

/** @type {(stamp: string, inputs: string[], step: () => unknown) => Promise<void>} */
async function whenChanged(stamp, inputs, step) {
  const stampPath = join(root, stamp)
  const hash = contentHash(inputs)
  if (existsSync(stampPath) && readFileSync(stampPath, 'utf8') === hash) return
  await step()
  writeFileSync(stampPath, hash)
}

/** `npm install` and `npm ci` in this folder end in the `prepare` script. A global install leaves the tools out. */
function npmHasJustInstalled() {
  const {npm_lifecycle_event: script, npm_command: command, npm_config_local_prefix: project = ''} = process.env
  const isInstalling = script === 'prepare' && (command === 'install' || command === 'ci')
  return isInstalling && relative(root, project) === '' && existsSync(join(root, 'node_modules/esbuild'))
}

await whenChanged('node_modules/.installed', ['package-lock.json'], () => {
  if (npmHasJustInstalled()) return
  // Install scripts would only compile optional native add-ons. Output goes to stderr, as stdout is for results.
  const command = 'npm ci --global=false --prefix . --include=dev --ignore-scripts --loglevel=error'
  const {status} = spawnSync(command, {cwd: root, shell: true, stdio: ['ignore', 2, 2]})
  if (status !== 0) process.exit(status ?? 1)
})
await whenChanged('dist/.built', BUILD_INPUTS, async () => (await import('./build.js')).build(root))
