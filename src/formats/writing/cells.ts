// Between lists of cells and the bytes in which they are carried.
import type {CarriedCells} from '../../core/table.ts'
import type {Result, ResultShape} from './types.ts'

const [FEED, QUOTE] = Buffer.from('\n"')

export const bufferOf = ({buffer, byteOffset, byteLength}: ArrayBufferView): Buffer =>
  Buffer.from(buffer, byteOffset, byteLength)

/** In memory of their own, which can move to a thread. */
export function packed(records: readonly (string | Uint8Array)[]): CarriedCells {
  const parts = records.map((record) => (typeof record === 'string' ? Buffer.from(record) : record))
  let length = 0
  return {bytes: new Uint8Array(Buffer.concat(parts)), ends: Uint32Array.from(parts, (part) => (length += part.length))}
}

export const recordAt = ({bytes, ends}: CarriedCells, record: number): Uint8Array =>
  bytes.subarray(record === 0 ? 0 : ends[record - 1], ends[record])

/** Up to `count` records from `first` on. Only all of them share the memory of `cells`. */
export function sliceOf(cells: CarriedCells, first: number, count: number): CarriedCells {
  if (first === 0 && count >= cells.ends.length) return cells
  const start = first && cells.ends[first - 1]
  const ends = cells.ends.subarray(first, first + count).map((end) => end - start)
  return {bytes: new Uint8Array(cells.bytes.subarray(start, start + (ends.at(-1) ?? 0))), ends}
}

export function joined(parts: readonly CarriedCells[]): CarriedCells {
  const {bytes, ends: partEnds} = packed(parts.map((part) => part.bytes))
  const ends = new Uint32Array(parts.reduce((sum, part) => sum + part.ends.length, 0))
  let record = 0
  for (const [index, part] of parts.entries())
    for (const end of part.ends) ends[record++] = end + (index && partEnds[index - 1])
  return {bytes, ends}
}

/** Takes the line feeds out from between whole records of CSV. */
export function recordsOfLines(lines: Uint8Array): CarriedCells {
  const text = bufferOf(lines)
  const bytes = new Uint8Array(lines)
  const ends: number[] = []
  for (let start = 0, quote = text.indexOf(QUOTE); start < text.length; ) {
    let end = text.indexOf(FEED, start)
    while (quote >= 0 && quote < end) {
      const closing = text.indexOf(QUOTE, quote + 1)
      if (closing > end) end = text.indexOf(FEED, closing)
      quote = text.indexOf(QUOTE, closing + 1)
    }
    bytes.copyWithin(start - ends.length, start, end)
    ends.push(end - ends.length)
    start = end + 1
  }
  return {bytes: bytes.slice(0, ends.at(-1) ?? 0), ends: Uint32Array.from(ends)}
}

const CELL = /(?<=^|,)(?:"([^"]*(?:""[^"]*)*)"|[^,]*)/g

export function cellsAt(carried: CarriedCells, record: number): string[] {
  const text = bufferOf(recordAt(carried, record)).toString()
  if (!text.includes('"')) return text.split(',')
  return Array.from(text.matchAll(CELL), ([plain, quoted]) => quoted?.replaceAll('""', '"') ?? plain)
}

export const namesOf = (result: Result): readonly string[] => (result.kind === 'number' ? result.names : [result.name])

/** `spell` gives a choice's text as a cell. */
export const shapeOf = (result: Result, spell: (text: string) => string): ResultShape => ({
  kind: result.kind,
  width: namesOf(result).length,
  digits: (result.kind === 'number' && result.digits) || 0,
  texts: result.kind === 'choice' ? packed(result.texts.map(spell)) : undefined,
})

export const rounded = (value: number, digits = 0): number => (digits ? Number(value.toPrecision(digits)) : value)
