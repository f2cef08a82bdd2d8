// encoding-japanese names a file's encoding, once, and TextDecoder reads it. The library knows UTF-16 with no mark.
// The scanner reads UTF-8 and Windows-1252 as they are. Other encodings are turned into UTF-8 on the way in.
import {isAscii} from 'node:buffer'
import type {Encoding} from 'encoding-japanese'
import {UserError} from '../../core/errors.ts'
import {type ByteSource, firstBytes} from '../bytes.ts'
import {type DiskFile, readBytes} from '../disk.ts'
import {BrokenStream} from '../faults.ts'

/** By the library's names. Its UNICODE takes each byte for a character. */
const WIDE = {UTF16LE: 'utf-16le', UTF16BE: 'utf-16be'}
const NARROW = {UTF8: 'utf-8', UNICODE: 'windows-1252'}

/** Undefined for plain ASCII, which reads the same whatever the answer, and need not wait for the library to load. */
async function encodingOf(line: string, candidates: Record<string, string>): Promise<string | undefined> {
  if (!/[^\t-~]/.test(line)) return undefined
  const {default: library} = await import('encoding-japanese')
  return candidates[String(library.detect(line, Object.keys(candidates) as Encoding[]))]
}

/** Asks about the first line that is not ASCII. */
export async function narrowEncodingOf(text: Buffer): Promise<string | undefined> {
  return isAscii(text) ? undefined : encodingOf(String(/[\x80-\xff][ -\xff]*/.exec(text.toString('latin1'))), NARROW)
}

const SEARCH_BYTES = 1 << 20
let searched: {key: string; encoding: string} | undefined

/** For a file that starts in ASCII. Each reader finds the same line, wherever the file was cut. */
export async function encodingOfFile(file: DiskFile): Promise<string> {
  const key = JSON.stringify(file)
  if (searched?.key === key) return searched.encoding
  let position = 0
  while (position < file.sizeBytes && isAscii(readBytes(file, position, SEARCH_BYTES))) position += SEARCH_BYTES
  const encoding = (await narrowEncodingOf(readBytes(file, position, 2 * SEARCH_BYTES))) ?? 'utf-8'
  searched = {key, encoding}
  return encoding
}

/** Drops a byte-order mark. Unless they stream, some versions of Node read Windows-1252 as Latin-1. */
export function decoderOf(encoding = 'utf-8'): (bytes: Uint8Array) => string {
  const decoder = new TextDecoder(encoding)
  return (bytes) => decoder.decode(bytes, {stream: encoding === 'windows-1252'})
}

function canonicalName(label: string): string {
  try {
    return new TextDecoder(label.replace(/^utf-?(8|16)-?(sig|bom)?/i, 'utf-$1')).encoding
  } catch {
    throw new UserError(`--encoding does not know "${label}".`, {
      code: 'bad-flag',
      cure: 'Give a name such as utf-8, utf-16le, utf-16be, windows-1252 or shift_jis.',
    })
  }
}

async function* transcoded(chunks: AsyncIterable<Buffer>, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding, {fatal: true})
  const decode = (chunk?: Buffer): Buffer => {
    try {
      return Buffer.from(decoder.decode(chunk, {stream: chunk !== undefined}))
    } catch {
      const text = `the text at or after this line is not valid ${encoding}.`
      throw new BrokenStream({code: 'bad-encoding', text, cure: 'Name the right encoding with --encoding.'})
    }
  }
  for await (const chunk of chunks) yield decode(chunk)
  yield decode()
}

export interface TextSource extends ByteSource {
  /** The file's own, and that of `chunks`. Absent where `narrowEncodingOf` must tell. */
  encoding?: string
  cellEncoding?: string
}

/**
 * The library goes by a mark or by the first zero, which may belong to a letter such as U+4E00 or lie in a cell of UTF-8.
 * So it is shown a mark alone, or else the pairs of bytes at the first delimiters, or the start of a text that has none.
 */
function wideSample(start: Buffer): string {
  const pairs: string[] = start.toString('latin1').match(/../gs) ?? ['']
  const delimiters = /[\xfe\xff]{2}/.test(pairs[0]) ? [] : pairs.filter((pair) => /[,;|\t\r\n ]/.test(pair))
  return delimiters.slice(0, 4).join('') || pairs[0]
}

export async function asText(source: ByteSource, label: string | undefined): Promise<TextSource> {
  let encoding = label === undefined ? undefined : canonicalName(label)
  if (/^(utf-?16)?$/i.test(label ?? ''))
    encoding = (await encodingOf(wideSample(await firstBytes(source, 4)), WIDE)) ?? encoding
  if (encoding === undefined || Object.values(NARROW).includes(encoding))
    return {...source, encoding, cellEncoding: encoding}
  const chunks = (isLast?: boolean): AsyncIterable<Buffer> => transcoded(source.chunks(isLast), encoding)
  return {...source, seekable: undefined, encoding, cellEncoding: 'utf-8', chunks}
}
