import {readFile, realpath, stat} from 'node:fs/promises'
import {dirname, isAbsolute, join} from 'node:path'
import {transform} from 'sucrase'
import {messageOf, systemCodeOf, UserError} from '../../core/errors.ts'
import {type UserFile, type UserModule, userFault} from './module.ts'

export interface LoadedModule {
  module: UserModule
  /** The text as typed. It stays on this machine. */
  source: string
}

const READ_FAULTS: Record<string, string> = {ENOENT: 'there is no such file', EISDIR: 'it is a folder'}

/** Strips types and rewrites imports and exports, keeping every line in its place. */
export async function compileUserModule(file: string, source: string): Promise<LoadedModule> {
  const isJavaScript = /\.[cm]?js$/i.test(file)
  try {
    const {code} = transform(source, {
      transforms: isJavaScript ? ['imports'] : ['typescript', 'imports'],
      disableESTransforms: true,
    })
    return {module: {file, code}, source}
  } catch (error) {
    const message = messageOf(error).replace(/\s*\(\d+:\d+\)$/, '')
    const cure = 'The file must be a JavaScript or TypeScript module.'
    throw userFault(file, (error as {loc?: {line: number}}).loc?.line, `SyntaxError: ${message}`, cure)
  }
}

async function readSource(file: string, title: string): Promise<string> {
  try {
    return new TextDecoder().decode(await readFile(file))
  } catch (cause) {
    const reason = READ_FAULTS[systemCodeOf(cause) ?? ''] ?? messageOf(cause)
    const cure = 'Give the path of a JavaScript or TypeScript file.'
    throw new UserError(`Cannot read the ${title} ${file}: ${reason}.`, {code: 'cannot-read', file, cure, cause})
  }
}

const OWN_IMPORT = /\brequire\(\s*(['"])(\.{0,2}\/[^'"\n]*)\1/g

/** TypeScript's users name a .ts file by .js, or without an ending. */
async function findImport(importer: string, specifier: string): Promise<string | undefined> {
  const path = isAbsolute(specifier) ? specifier : join(dirname(importer), specifier)
  const endings = ['.js', '.ts', '.json', '/index.js', '/index.ts']
  for (const candidate of [path, path.replace(/js$/, 'ts'), ...endings.map((ending) => path + ending)]) {
    if ((await stat(candidate).catch(() => undefined))?.isFile()) return candidate
  }
  return undefined
}

async function loadImported(file: string): Promise<UserFile> {
  const source = await readSource(file, 'imported file')
  if (!/\.json$/i.test(file)) return (await compileUserModule(file, source)).module
  return {file, code: `module.exports = JSON.parse(${JSON.stringify(source)})`}
}

/** With the files that it imports by their paths. `title` says what the file is for, such as "problem file". */
export async function loadUserModule(file: string, title: string): Promise<LoadedModule> {
  const {module, source} = await compileUserModule(file, await readSource(file, title))
  const files: UserFile[] = [module]
  const realPaths = [await realpath(file).catch(() => file)]
  for (const importer of files) {
    for (const [, , specifier] of importer.code.matchAll(OWN_IMPORT)) {
      // One that is not found may stand in a comment. If it is run, it fails at its line.
      const path = await findImport(importer.file, specifier)
      if (path === undefined) continue
      const realPath = await realpath(path)
      if (!realPaths.includes(realPath)) {
        realPaths.push(realPath)
        files.push(await loadImported(path))
      }
      importer.imports = [...(importer.imports ?? []), [specifier, realPaths.indexOf(realPath) - 1]]
    }
  }
  return {module: {...module, imported: files.slice(1)}, source}
}
