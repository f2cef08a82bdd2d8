import {readFile} from 'node:fs/promises'
import {transform} from 'sucrase'
import {messageOf, systemCodeOf, UserError} from '../../core/errors.ts'
import {type UserModule, userFault} from './module.ts'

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

/** `title` says what the file is for, such as "problem file". */
export async function loadUserModule(file: string, title: string): Promise<LoadedModule> {
  let source: string
  try {
    source = new TextDecoder().decode(await readFile(file))
  } catch (cause) {
    const reason = READ_FAULTS[systemCodeOf(cause) ?? ''] ?? messageOf(cause)
    const cure = 'Give the path of a JavaScript or TypeScript file.'
    throw new UserError(`Cannot read the ${title} ${file}: ${reason}.`, {code: 'cannot-read', file, cure, cause})
  }
  return compileUserModule(file, source)
}
