// Turns the records in a range of the scanner's text into a block.
import {isUtf8} from 'node:buffer'
import type {Field} from '../../core/table.ts'
import {type BatchOrigin, BlockBuilder, type ParsedBlock, type ParseJob} from '../block-builder.ts'
import type {Remark} from '../faults.ts'
import {CACHE_ADDRESS} from '../workspace.ts'
import {Carry} from './carry.ts'
import * as complaints from './complaints.ts'
import type {Dialect} from './dialect.ts'
import {linesBeforeNonUtf8} from './lines.ts'
import {cellNumber} from './numbers.ts'
import {watchOddRecords} from './odd-records.ts'
import {Split, type Splitter} from './splitter.ts'

/** How assembly/csv/columns.ts first reads a slot. */
const Way = {tiny: 0, short: 1, text: 4, passage: 5, constant: 6}

const wayOf = (field: Field, isTall: boolean): number =>
  field.kind === 'number' ? (isTall ? Way.tiny : Way.short) : field.isPassage ? Way.passage : Way.text

const EMPTY_ROW: Remark = {
  code: 'empty-rows',
  text: 'left out this row and any others whose cells are all empty.',
}

/** Takes the records that start before `limit`. Undefined where the last one goes on past the text. */
export function scanBlock(
  splitter: Splitter,
  start: number,
  limit: number,
  dialect: Dialect,
  job: ParseJob,
): ParsedBlock | undefined {
  const {workspace} = splitter
  const {scanner} = workspace
  const {fields, carry: carried = []} = job.plan
  const remarks = watchOddRecords(splitter, dialect)
  const slots = workspace.allocate(8 * fields.length)
  const batchRowCount = 2 * Math.ceil(BlockBuilder.batchRowCount(Math.max(fields.length, carried.length)) / 2)
  const places = workspace.allocate(12 * (batchRowCount + 1)) / 4
  const carry = new Carry(splitter, dialect, job, batchRowCount)
  const builder = new BlockBuilder(workspace, job, batchRowCount)
  // A block of few rows would end before its columns had found their loops.
  const isTall = limit - start > 256 * dialect.columnCount
  const positionOf = (slot: number): number => job.positions[fields[slot].column]
  const constantOf = (slot: number): string | undefined => job.constants?.[positionOf(slot) - dialect.columnCount]
  const constantSlots: number[] = []
  for (let slot = 0; slot < fields.length; slot++) {
    const isConstant = positionOf(slot) >= dialect.columnCount
    if (isConstant) constantSlots.push(slot)
    workspace.words[slots / 4 + 2 * slot] = 4 * positionOf(slot)
    workspace.words[slots / 4 + 2 * slot + 1] = isConstant ? Way.constant : wayOf(fields[slot], isTall)
  }

  const valueOf = (slot: number, text: string): number =>
    fields[slot].kind === 'text' ? builder.codeOf(slot, text) : cellNumber(text, dialect.style, builder.missing)
  workspace.handlers = {
    valueOfCell: (slot, from, to) => valueOf(slot, splitter.textOf(from, to)),
    carryCell: carry.write,
  }
  const origin: BatchOrigin = {
    lineOffsetOf: (row) => workspace.words[places + 3 * row + 1],
    textOf: (row, slot) => {
      scanner.nextRecord(workspace.words[places + 3 * row])
      return constantOf(slot) ?? splitter.cell(positionOf(slot))
    },
    style: dialect.style,
  }
  scanner.resetCache(CACHE_ADDRESS)
  scanner.setDecimalMark(dialect.style.decimal.charCodeAt(0))
  scanner.setBatch(slots, fields.length, builder.values, builder.strideBytes, places * 4)

  // The text may stop inside a character, so the check ends with a line.
  const checkedEnd = splitter.nextLine(Math.min(limit, splitter.end) - 1)
  const isSound = dialect.encoding === 'utf-8' && isUtf8(workspace.bytes.subarray(start, Math.max(start, checkedEnd)))
  let [position, lineCount] = [start, 0]
  while (position < limit && !builder.fault) {
    carry.beginBatch(isSound)
    scanner.lineCount.value = lineCount
    const result = scanner.scanRecords(position, limit, batchRowCount)
    const rowCount = result < 0 ? ~result : result
    const [state, cellCount] = [scanner.splitState.value, scanner.cellCount.value]
    if (result < 0 && state === Split.incomplete) return undefined
    position = scanner.position.value
    lineCount = scanner.lineCount.value
    if (carried.length > 0) {
      const endOf = (row: number): number => workspace.words[places + 3 * row + 2] - carry.out
      builder.addCarried(workspace.bytes.subarray(carry.out), rowCount + Number(result < 0), endOf)
    }
    for (const slot of rowCount > 0 ? constantSlots : []) {
      builder.fillSlot(slot, rowCount, valueOf(slot, constantOf(slot) as string))
    }
    builder.addBatch(rowCount, origin)
    if (result >= 0 || builder.fault) continue
    const lineOffset = origin.lineOffsetOf(rowCount)
    if (state === Split.tooLong) builder.fault = {...complaints.TOO_LONG, lineOffset}
    else if (state === Split.blank) {
      builder.dropRecord()
      if (!remarks.has(EMPTY_ROW.code)) remarks.set(EMPTY_ROW.code, {...EMPTY_ROW, lineOffset})
    } else builder.addBadRecord({...complaints.badRecord(state, cellCount, dialect.columnCount), lineOffset})
  }

  const isChecked = dialect.encoding !== 'utf-8' || (isSound && position <= checkedEnd)
  const lineOffset = isChecked ? undefined : linesBeforeNonUtf8(workspace.bytes.subarray(start, position))
  if (lineOffset !== undefined) {
    if (dialect.isGuessed.encoding)
      remarks.set(complaints.MIXED_ENCODINGS.code, {...complaints.MIXED_ENCODINGS, lineOffset})
    else if (lineOffset <= (builder.fault?.lineOffset ?? Infinity)) builder.fault = {...complaints.NOT_UTF8, lineOffset}
  }
  builder.remarks.push(...remarks.values())
  return builder.finish(start, position, lineCount)
}
