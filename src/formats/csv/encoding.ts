// The scanner reads UTF-8 and Windows-1252 as they are. Other encodings are turned into UTF-8 on the way in.
import {isUtf8} from 'node:buffer'
import {UserError} from '../../core/errors.ts'
import {type ByteSource, firstBytes} from '../bytes.ts'
import {BrokenStream} from '../faults.ts'

/** `either` takes each cell as UTF-8 if it is valid, else as Windows-1252: the first such cell may come late. */
export type CellEncoding = 'either' | 'windows-1252'

// Some Node versions decode windows-1252 as Latin-1, which lacks these.
const FROM_0X80 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ'

export function decodeText(bytes: Buffer, start: number, end: number, encoding: CellEncoding): string {
  if (encoding === 'either') {
    const text = bytes.toString('utf8', start, end)
    if (!text.includes('\ufffd') || isUtf8(bytes.subarray(start, end))) return text
  }
  return bytes.toString('latin1', start, end).replace(/[\x80-\x9f]/g, (byte) => FROM_0X80[byte.charCodeAt(0) - 0x80])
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

/** By the byte-order mark, or by the zero bytes that digits and delimiters have in UTF-16. */
function wideEncodingOf(start: Buffer): string | undefined {
  if (start[0] === 0xff && start[1] === 0xfe) return 'utf-16le'
  if (start[0] === 0xfe && start[1] === 0xff) return 'utf-16be'
  const zeroCounts = [0, 0]
  for (const [index, byte] of start.entries()) if (byte === 0) zeroCounts[index % 2]++
  const [even, odd] = zeroCounts
  if (Math.max(even, odd) < start.length / 8 || Math.min(even, odd) * 8 >= Math.max(even, odd)) return undefined
  return odd > even ? 'utf-16le' : 'utf-16be'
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
  /** Absent where the cells decide. */
  encoding?: string
  cellEncoding: CellEncoding
}

export async function asText(source: ByteSource, label: string | undefined): Promise<TextSource> {
  const named = label === undefined ? undefined : canonicalName(label)
  const found = wideEncodingOf(await firstBytes(source, 4))
  const encoding = named === undefined || /^utf-?16$/i.test(label ?? '') ? (found ?? named) : named
  if (encoding === undefined || encoding === 'utf-8') return {...source, encoding, cellEncoding: 'either'}
  if (encoding === 'windows-1252') return {...source, encoding, cellEncoding: encoding}
  const chunks = (isLast?: boolean): AsyncIterable<Buffer> => transcoded(source.chunks(isLast), encoding)
  return {...source, seekable: undefined, encoding, cellEncoding: 'either', chunks}
}
