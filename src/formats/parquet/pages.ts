// hyparquet decodes only the pages of the wanted rows, but fetches whole columns. This spares the disk the rest, so
// that threads can share a large row group.
import type {AsyncBuffer, ColumnMetaData} from 'hyparquet'
import {parquetHeader} from 'hyparquet/src/column.js'
import {type DiskFile, readBytes, readInto} from '../disk.ts'
import {MAX_PAGE_BYTES} from '../limits.ts'

type PageHeader = ReturnType<typeof parquetHeader>

/** From and up to. */
export type Range = [number, number]

/** Enough unless a page's statistics hold long texts. */
const USUAL_HEADER_BYTES = 1 << 10

function headerAt(file: DiskFile, position: number, end: number): {header: PageHeader; body: number} {
  for (let length = USUAL_HEADER_BYTES; ; length *= 32) {
    const reader = {view: new DataView(readBytes(file, position, length).buffer), offset: 0}
    const hasAll = position + length >= end
    try {
      const header = parquetHeader(reader)
      if (hasAll || reader.offset < length) return {header, body: position + reader.offset}
    } catch (error) {
      if (hasAll) throw error
    }
  }
}

const valueCountOf = (header: PageHeader): number =>
  (header.data_page_header ?? header.data_page_header_v2)?.num_values ?? 0

/** On a size that is absent or absurd, hyparquet would loop for ever or fill the memory. */
function isSound(header: PageHeader, chunk: ColumnMetaData): boolean {
  const {data_page_header_v2: v2, dictionary_page_header: dictionary} = header
  const levelSizes = v2 ? [v2.definition_levels_byte_length, v2.repetition_levels_byte_length] : []
  const sizes = [header.compressed_page_size, header.uncompressed_page_size, valueCountOf(header), ...levelSizes]
  if (!sizes.every((size) => Number.isInteger(size) && size >= 0) || header.uncompressed_page_size > MAX_PAGE_BYTES)
    return false
  return valueCountOf(header) <= chunk.num_values && (dictionary?.num_values ?? 0) <= 8 * header.uncompressed_page_size
}

/** The bytes of a column's chunk that hold other values than these. Page headers are never among them. */
export function unwantedBytes(file: DiskFile, chunk: ColumnMetaData, [firstValue, endValue]: Range): Range[] {
  const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset)
  const end = Math.min(file.sizeBytes, start + Number(chunk.total_compressed_size))
  const unwanted: Range[] = []
  let position = start
  for (let count = 0; position < end && count < Math.min(endValue, Number(chunk.num_values)); ) {
    const {header, body} = headerAt(file, position, end)
    if (!isSound(header, chunk))
      throw new Error(`a page has a wrong size, or one over the limit of ${MAX_PAGE_BYTES / 2 ** 30} GiB`)
    position = body + header.compressed_page_size
    count += valueCountOf(header)
    if (header.type !== 'DICTIONARY_PAGE' && count < firstValue) unwanted.push([body, position])
  }
  return position < end ? [...unwanted, [position, end]] : unwanted
}

/** The file, with zeros in place of the `unwanted` bytes. Memory that is never touched costs nothing. */
export function bufferOf(file: DiskFile, unwanted: readonly Range[] = []): AsyncBuffer {
  const gaps = unwanted.toSorted(([left], [right]) => left - right)
  return {
    byteLength: file.sizeBytes,
    slice(start, wantedEnd = file.sizeBytes) {
      const end = Math.min(wantedEnd, file.sizeBytes)
      const bytes = new Uint8Array(Math.max(0, end - start))
      let position = start
      for (const [from, to] of [...gaps, [end, end]]) {
        if (position < Math.min(from, end)) readInto(file, position, bytes.subarray(position - start, from - start))
        position = Math.max(position, to)
      }
      return bytes.buffer
    },
  }
}
