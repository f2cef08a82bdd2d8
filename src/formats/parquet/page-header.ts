// A page's header, in Thrift's compact protocol.
import {type DiskFile, readBytes} from '../disk.ts'

/** Thrown where a page is not of the plain kinds that pages.ts decodes. DuckDB then reads it, or says what is wrong. */
export class UnusualPage extends Error {}

export interface PageHeader {
  isDictionary: boolean
  /** Where its bytes start in the file. */
  body: number
  storedBytes: number
  sizeBytes: number
  valueCount: number
  encoding: number
  /** Of a version 2 page, whose levels lie uncompressed in front of its values. */
  levelBytes?: {repetition: number; definition: number}
  isCompressed: boolean
  /** Of a version 1 page: whether its levels are in runs, and not in the older packing. */
  hasRuns?: {repetition: boolean; definition: boolean}
}

/** By number. A boolean is 1 or 0. */
type Fields = (number | Fields | undefined)[]

const Type = {true: 1, false: 2, i32: 5, i64: 6, binary: 8, struct: 12}
const RLE = 3
/** A numeric column's statistics are short. */
const MOST_HEADER_BYTES = 256

export function pageHeaderAt(file: DiskFile, position: number): PageHeader {
  const bytes = readBytes(file, position, MOST_HEADER_BYTES)
  let at = 0
  const varint = (): number => {
    let value = 0
    for (let scale = 1, byte = 128; byte >= 128; scale *= 128) value += ((byte = bytes[at++]) & 127) * scale
    return value
  }
  const struct = (): Fields => {
    const fields: Fields = []
    for (let id = 0, byte = bytes[at++]; byte !== 0; byte = bytes[at++]) {
      const type = byte & 15
      if (!(byte >= 16)) throw new UnusualPage()
      id += byte >> 4
      if (type === Type.struct) fields[id] = struct()
      else if (type === Type.true || type === Type.false) fields[id] = Number(type === Type.true)
      // A negative number is odd here, and so becomes a fraction.
      else if (type === Type.i32 || type === Type.i64) fields[id] = varint() / 2
      else if (type === Type.binary) at = varint() + at
      else throw new UnusualPage()
    }
    return fields
  }
  const count = (field: Fields[number]): number => {
    if (!Number.isInteger(field)) throw new UnusualPage()
    return field as number
  }
  const [, type, sizeBytes, storedBytes, , first, , dictionary, second] = struct()
  const own = [first, undefined, dictionary, second][count(type)]
  if (!Array.isArray(own)) throw new UnusualPage()
  const isSecond = own === second
  return {
    isDictionary: own === dictionary,
    body: position + at,
    storedBytes: count(storedBytes),
    sizeBytes: count(sizeBytes),
    valueCount: count(own[1]),
    encoding: count(own[isSecond ? 4 : 2]),
    levelBytes: isSecond ? {definition: count(own[5]), repetition: count(own[6])} : undefined,
    isCompressed: !isSecond || own[7] !== 0,
    hasRuns: own === first ? {definition: own[3] === RLE, repetition: own[4] === RLE} : undefined,
  }
}
