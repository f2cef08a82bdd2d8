// Makes what a package holds: the build, and the library's types.
import {execFileSync} from 'node:child_process'
import {mkdirSync, mkdtempSync, rmSync, writeFileSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {dirname, join} from 'node:path'
import {fileURLToPath} from 'node:url'
import {reachableDeclarations} from './declarations.js'

await import('./ready.js')

const root = fileURLToPath(new URL('..', import.meta.url))
const types = join(root, 'dist/types')
const emitted = mkdtempSync(join(tmpdir(), 'gpumine-types-'))
try {
  const flags = ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--rootDir', '.', '--outDir', emitted]
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...flags], {cwd: root, stdio: ['ignore', 2, 2]})
  rmSync(types, {recursive: true, force: true})
  for (const [path, text] of reachableDeclarations(join(emitted, 'src'), 'index.d.ts')) {
    mkdirSync(dirname(join(types, path)), {recursive: true})
    writeFileSync(join(types, path), text)
  }
} finally {
  rmSync(emitted, {recursive: true})
}
