import {createReadStream} from 'node:fs'
import {text as readStream} from 'node:stream/consumers'
import type {ZodMiniType} from 'zod/mini'
import {messageOf, systemCodeOf, UserError} from '../core/errors.ts'
import type {Input} from '../core/table.ts'
import {displayName} from '../core/terminal-text.ts'

/** A stored JSON document: a model. */
export interface StoredFormat<Document> {
  /** The value of its `format` field, such as gpumine-kmeans. */
  format: string
  /** The newest version that this release reads. */
  version: number
  /** For messages: "k-means model". */
  title: string
  /** The command that writes one. */
  madeBy: string
  shape: ZodMiniType<Document>
}

const cureFor = ({madeBy}: {madeBy: string}): string => `Make one with \`${madeBy}\`.`

/** One top-level field a line, in the order given, so that equal documents are equal bytes. */
export function serializeDocument(document: object): string {
  const fields = Object.entries(document).filter(([, value]) => value !== undefined)
  return `{\n${fields.map(([name, value]) => `  ${JSON.stringify(name)}: ${JSON.stringify(value)}`).join(',\n')}\n}\n`
}

/** Checks a parsed document, and says whether it is foreign, newer or damaged. */
export function checkDocument<Document>(value: unknown, file: string, stored: StoredFormat<Document>): Document {
  const cure = cureFor(stored)
  const {format, version} = (value ?? {}) as {format?: unknown; version?: unknown}
  if (format !== stored.format) {
    const found = typeof format === 'string' ? `its format is "${format}"` : 'it names no format'
    throw new UserError(`${file} is not a gpumine ${stored.title}: ${found}.`, {code: 'foreign-file', file, cure})
  }
  if (typeof version === 'number' && version > stored.version) {
    throw new UserError(
      `${file} was written by a newer gpumine: it has format version ${version}, and this one reads up to ${stored.version}.`,
      {code: 'newer-file', file, cure: 'Upgrade gpumine.'},
    )
  }
  const checked = stored.shape.safeParse(value)
  if (checked.success) return checked.data
  const field = checked.error.issues[0].path.join('.')
  throw new UserError(`${file} is damaged: its field "${field}" is missing or wrong.`, {
    code: 'damaged-file',
    file,
    cure,
  })
}

/** Reads and checks a document. The path `-` is stdin. */
export async function readDocument<Document>(path: string, stored: StoredFormat<Document>): Promise<Document> {
  return checkDocument(await readJson(path, stored), displayName(path), stored)
}

type Titled = Pick<StoredFormat<unknown>, 'title' | 'madeBy'>

export async function readJson(path: string, stored: Titled): Promise<unknown> {
  const file = displayName(path)
  const cure = cureFor(stored)
  let text: string
  try {
    text = await readStream(path === '-' ? process.stdin : createReadStream(path))
  } catch (cause) {
    const reason = systemCodeOf(cause) === 'ENOENT' ? 'there is no such file' : messageOf(cause)
    throw new UserError(`Cannot read the ${stored.title} ${file}: ${reason}.`, {code: 'cannot-read', file, cure, cause})
  }
  return parseJson(text, file, stored)
}

export const parseDocument = <Document>(text: string, file: string, stored: StoredFormat<Document>): Document =>
  checkDocument(parseJson(text, file, stored), file, stored)

function parseJson(text: string, file: string, stored: Titled): unknown {
  const cure = cureFor(stored)
  try {
    return JSON.parse(text)
  } catch {
    if (text.trim() === '') throw new UserError(`${file} is empty: it holds no ${stored.title}.`, {file, cure})
    if (/^\s*\{\s*"format"\s*:\s*"gpumine/.test(text)) {
      throw new UserError(`${file} is cut off or damaged: its JSON does not end.`, {code: 'damaged-file', file, cure})
    }
    throw new UserError(`${file} is not a gpumine ${stored.title}: it is not JSON.`, {code: 'foreign-file', file, cure})
  }
}

export function refuseSharedStdin(model: unknown, input: Input, what = 'The model'): void {
  const paths = typeof input === 'string' ? [input] : input
  if (model !== '-' || !Array.isArray(paths) || (paths.length > 0 && !paths.includes('-'))) return
  throw new UserError(`${what} and the rows cannot both come from stdin.`, {
    code: 'bad-flag',
    cure: 'Name a file for one of them.',
  })
}
