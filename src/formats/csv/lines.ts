import {isUtf8} from 'node:buffer'

/** Counts LF, CR and CRLF once each. `before` is the byte in front of these. */
export function countLines(bytes: Buffer, before?: number): number {
  let count = 0
  for (let at = bytes.indexOf(13); at >= 0; at = bytes.indexOf(13, at + 1)) count++
  for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) {
    if ((at === 0 ? before : bytes[at - 1]) !== 13) count++
  }
  return count
}

/** The line of a text on which byte `position` stands. */
export async function lineAt(chunks: AsyncIterable<Buffer>, position: number): Promise<number> {
  let [line, left] = [1, position]
  let before: number | undefined
  for await (const chunk of chunks) {
    line += countLines(chunk.subarray(0, left), before)
    before = chunk.at(-1) ?? before
    left -= chunk.length
    if (left <= 0) break
  }
  return line
}

/** Undefined where all is valid. */
export function linesBeforeNonUtf8(text: Buffer): number | undefined {
  if (isUtf8(text)) return undefined
  const lines = text.toString('latin1').split(/\r\n?|\n/)
  return lines.findIndex((line) => /[\x80-\xff]/.test(line) && !isUtf8(Buffer.from(line, 'latin1')))
}
