// Bad input as plain data. A thread knows a fault's line only within its block, so the reader words the error.
import {UserError} from '../core/errors.ts'
import {displayName, printableLine} from '../core/terminal-text.ts'

export interface Fault {
  code: string
  /** Goes on from "FILE:LINE: ". */
  text: string
  cure: string
  column?: string
  /** Lines, or rows, between the block's start and the fault. */
  lineOffset: number
}

export type Complaint = Omit<Fault, 'lineOffset'>

/** A note or a warning about something that many rows may share, so that only the first of each code is told. */
export interface Remark {
  code: string
  /** Goes on from "FILE:LINE: ", where it has a line. */
  text: string
  isWarning?: boolean
  lineOffset?: number
}

/** A file's text inside a message: short, on one line and harmless to a terminal. */
export function shown(text: string): string {
  const short = text.length > 60 ? `${text.slice(0, 57)}...` : text
  return `"${printableLine(short)}"`
}

export function errorAt(path: string, line: number, {code, text, cure, column}: Complaint, isRow = false): UserError {
  const place = `${displayName(path)}${isRow ? ', row ' : ':'}${line}`
  return new UserError(`${place}: ${text}`, {code, cure, column, file: path, line})
}

export function fileError(path: string, code: string, text: string, cure: string): UserError {
  return new UserError(`${displayName(path)} ${text}`, {code, cure, file: path})
}

/** A compressed or encoded stream broke off. Whoever counts its lines turns this into an error. */
export class BrokenStream extends Error {
  readonly complaint: Complaint

  constructor(complaint: Complaint) {
    super(complaint.text)
    this.complaint = complaint
  }
}
