// The work that output gives to threads.
import {constants, deflateRawSync} from 'node:zlib'
import {restyled, type TextStyle} from '../csv/write-style.ts'
import {type Items, type NumberRows, numberRows} from '../npy/write-rows.ts'
import {joinRecords, ownCopy, surveyOf} from './join.ts'
import type {Survey} from './survey.ts'
import type {ResultShape, RowPiece} from './types.ts'

export type EncodeTask =
  | {to: 'text'; piece: RowPiece; shapes: ResultShape[]; style: TextStyle}
  /** CSV with a comma after every cell, and what its first `surveyedCount` columns hold. */
  | {
      to: 'spool'
      piece: RowPiece
      shapes: ResultShape[]
      surveyedCount: number
      missingTexts: readonly string[]
      soughtTexts: readonly string[]
    }
  | {to: 'numbers'; piece: RowPiece; rows: NumberRows}
  /** f64[row][width] as JSON lists, with a comma before each. */
  | {to: 'lists'; bytes: Uint8Array; width: number}
  /** Deflate blocks that others may follow. */
  | {to: 'deflated'; bytes: Uint8Array}

export interface Encoded extends Omit<Items, 'bytes'> {
  /** In memory of their own. */
  bytes: Uint8Array
  survey?: Survey
  /** Of a spool: whether some cell may spell NaN or infinity. */
  mayHoldNonFinite?: boolean
  /** Of a spool: those of the sought texts that it holds. */
  foundTexts?: string[]
}

/** Higher levels take twice as long on digits, and save a tenth. */
const DEFLATE_LEVEL = 3

export function encode(task: EncodeTask): Encoded {
  switch (task.to) {
    case 'text':
      return {bytes: ownCopy(restyled(joinRecords(task.piece, task.shapes), task.style))}
    case 'spool': {
      const {piece, shapes, surveyedCount, missingTexts, soughtTexts} = task
      const survey = piece.carried && surveyOf(piece.carried, surveyedCount, missingTexts)
      const text = joinRecords(piece, shapes, true)
      const holds = (part: string): boolean => text.includes(part)
      return {
        bytes: ownCopy(text),
        survey,
        mayHoldNonFinite: ['nan', 'nf', 'NF'].some(holds),
        foundTexts: soughtTexts.filter(holds),
      }
    }
    case 'numbers':
      return numberRows(task.piece, task.rows)
    case 'lists': {
      const {bytes, width} = task
      let text = ''
      for (let at = 0; at < bytes.length; at += 8 * width)
        text += `,${JSON.stringify([...new Float64Array(bytes.buffer, bytes.byteOffset + at, width)])}`
      return {bytes: ownCopy(Buffer.from(text, 'latin1'))}
    }
    case 'deflated': {
      const options = {level: DEFLATE_LEVEL, finishFlush: constants.Z_SYNC_FLUSH, chunkSize: 1 << 20}
      return {bytes: ownCopy(deflateRawSync(task.bytes, options))}
    }
  }
}

/** The task's memory that can move to a thread: that of its rows, where an array has a buffer to itself. */
export function buffersOf(task: EncodeTask): ArrayBuffer[] {
  const {carried, values = []} = 'piece' in task ? task.piece : {}
  const arrays = 'piece' in task ? [carried?.bytes, carried?.ends, ...values] : [task.bytes]
  const whole = arrays.filter((array) => array?.length && array.byteLength === array.buffer.byteLength)
  return [...new Set(whole.map((array) => array?.buffer as ArrayBuffer))]
}
