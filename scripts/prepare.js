// Makes what a package holds: the build, and the type declarations that the library's entry point reaches.
import {execFileSync} from 'node:child_process'
import {mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {dirname, join} from 'node:path'
import {fileURLToPath} from 'node:url'

await import('./ready.js')

const root = fileURLToPath(new URL('..', import.meta.url))
const emitted = mkdtempSync(join(tmpdir(), 'gpumine-types-'))
const copied = new Set()

/** @type {(path: string) => void} */
function copyDeclarations(path) {
  if (copied.has(path)) return
  copied.add(path)
  const text = readFileSync(join(emitted, 'src', path), 'utf8').replace(/(["']\.[^"']*)\.ts(["'])/g, (_, stem, end) => {
    copyDeclarations(join(dirname(path), `${stem.slice(1)}.d.ts`))
    return `${stem}.js${end}`
  })
  mkdirSync(dirname(join(root, 'dist/types', path)), {recursive: true})
  writeFileSync(join(root, 'dist/types', path), text)
}

try {
  const flags = ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--rootDir', '.', '--outDir', emitted]
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...flags], {cwd: root, stdio: ['ignore', 2, 2]})
  copyDeclarations('index.d.ts')
} finally {
  rmSync(emitted, {recursive: true})
}
