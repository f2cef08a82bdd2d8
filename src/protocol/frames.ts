// A frame, little-endian:
//   0  "GM"   2  version u8   3  kind u8   4  call id u32   8  JSON bytes u32   12  part count u32
//   16 each part's length as u32, then the JSON, then the parts (see codec.ts).

import {encode} from '../core/codec.ts'
import {GpumineError} from '../core/errors.ts'

const PROTOCOL_VERSION = 1
const MAGIC = 0x4d47
const HEADER_BYTES = 16
const KINDS = ['beat', 'call', 'reply', 'failure'] as const
export type FrameKind = (typeof KINDS)[number]

const MAX_FRAME_BYTES = 2 ** 31 - 1
const MAX_JSON_BYTES = 2 ** 28
const MAX_PART_COUNT = 2 ** 20
/** A longer piece grows as its bytes arrive, so that a length alone never claims much memory. */
const MAX_ADVANCE_BYTES = 2 ** 25
/** Up to here, one write of a copy is cheaper than a write for each piece. */
const JOIN_BYTES = 2 ** 16

export interface Frame {
  kind: FrameKind
  id: number
  json: string
  parts: ArrayBuffer[]
}

/** A value ready to be sent, to any number of peers. */
export interface Body {
  json: Buffer
  parts: Uint8Array[]
  byteCount: number
}

export const EMPTY_BODY: Body = {json: Buffer.alloc(0), parts: [], byteCount: 0}

export class FrameError extends Error {}

export function bodyOf(value: unknown): Body {
  const encoded = encode(value)
  const json = Buffer.from(encoded.json)
  const {parts} = encoded
  const byteCount = parts.reduce((sum, part) => sum + 4 + part.length, json.length)
  if (byteCount > MAX_FRAME_BYTES || json.length > MAX_JSON_BYTES || parts.length > MAX_PART_COUNT) {
    throw new GpumineError(`A message of ${byteCount} bytes in ${parts.length} arrays is too large to send.`, {
      code: 'message-too-large',
      cure: 'Use more workers or a smaller model, or run on this machine alone.',
    })
  }
  return {json, parts, byteCount}
}

/** The header, the JSON and `copied`, in one buffer. */
function frameStart(kind: FrameKind, id: number, {json, parts}: Body, copied: Uint8Array[]): Buffer {
  const head = Buffer.allocUnsafe(HEADER_BYTES + 4 * parts.length)
  head.writeUInt16LE(MAGIC, 0)
  head[2] = PROTOCOL_VERSION
  head[3] = KINDS.indexOf(kind)
  head.writeUInt32LE(id, 4)
  head.writeUInt32LE(json.length, 8)
  let position = head.writeUInt32LE(parts.length, 12)
  for (const part of parts) position = head.writeUInt32LE(part.length, position)
  return Buffer.concat([head, json, ...copied])
}

export const wholeFrame = (kind: FrameKind, id: number, body: Body): Buffer => frameStart(kind, id, body, body.parts)

/** The pieces to write, in order. Large arrays are not copied, so they must not change until they are written. */
export function framePieces(kind: FrameKind, id: number, body: Body): Uint8Array[] {
  if (body.byteCount <= JOIN_BYTES) return [wholeFrame(kind, id, body)]
  return [frameStart(kind, id, body, []), ...body.parts.filter(({length}) => length > 0)]
}

/** Asks for so many bytes at each step, and is handed them. */
function* parseFrames(onFrame: (frame: Frame) => void): Generator<number, never, Buffer> {
  for (;;) {
    const header = yield HEADER_BYTES
    const kind = KINDS[header[3]]
    if (header.readUInt16LE(0) !== MAGIC || !kind) throw new FrameError('it sent something that is not a frame')
    if (header[2] !== PROTOCOL_VERSION) {
      throw new FrameError(`it speaks version ${header[2]} of the protocol, not ${PROTOCOL_VERSION}`)
    }
    const [id, jsonBytes, partCount] = [4, 8, 12].map((position) => header.readUInt32LE(position))
    const oversized = 'it announced an oversized frame'
    if (jsonBytes > MAX_JSON_BYTES || partCount > MAX_PART_COUNT) throw new FrameError(oversized)
    const table = yield 4 * partCount
    const lengths = Array.from({length: partCount}, (_, index) => table.readUInt32LE(4 * index))
    if (lengths.reduce((sum, length) => sum + length, jsonBytes) > MAX_FRAME_BYTES) throw new FrameError(oversized)
    const json = (yield jsonBytes).toString()
    const parts: ArrayBuffer[] = []
    for (const length of lengths) {
      const bytes = yield length
      // A view of a chunk is copied, since each part must be a buffer of its own.
      parts.push((bytes.buffer.byteLength === length ? bytes : new Uint8Array(bytes)).buffer as ArrayBuffer)
    }
    onFrame({kind, id, json, parts})
  }
}

/** Cuts a byte stream into frames. */
export class FrameReader {
  private readonly parser: Generator<number, never, Buffer>
  private wantedBytes: number
  private gathered?: Buffer
  private gatheredBytes = 0

  constructor(onFrame: (frame: Frame) => void) {
    this.parser = parseFrames(onFrame)
    this.wantedBytes = this.parser.next().value
  }

  /** Throws a FrameError where the stream is malformed. Push nothing after that. */
  push(chunk: Buffer): void {
    for (let position = 0; position < chunk.length || this.wantedBytes === 0; ) {
      const piece = chunk.subarray(position, position + this.wantedBytes - this.gatheredBytes)
      position += piece.length
      const isWhole = piece.length === this.wantedBytes && piece.length < piece.buffer.byteLength
      const bytes = isWhole ? piece : this.gather(piece)
      if (bytes) this.wantedBytes = this.parser.next(bytes).value
    }
  }

  private gather(piece: Buffer): Buffer | undefined {
    const neededBytes = this.gatheredBytes + piece.length
    if (!this.gathered || this.gathered.length < neededBytes) {
      const grown = Buffer.allocUnsafeSlow(Math.min(this.wantedBytes, Math.max(MAX_ADVANCE_BYTES, 4 * neededBytes)))
      this.gathered?.copy(grown, 0, 0, this.gatheredBytes)
      this.gathered = grown
    }
    const {gathered} = this
    gathered.set(piece, this.gatheredBytes)
    this.gatheredBytes = neededBytes
    if (neededBytes < this.wantedBytes) return undefined
    this.gathered = undefined
    this.gatheredBytes = 0
    return gathered
  }
}
