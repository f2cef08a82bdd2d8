// Says what is wrong with a cell, and what would help.

import {quoteWord} from '../core/shell-words.ts'
import type {Field} from '../core/table.ts'
import {countOf} from '../core/terminal-text.ts'
import {isAmbiguous, looksNumeric, type NumberStyle, parseNumber} from './csv/numbers.ts'
import {type Complaint, shown} from './faults.ts'
import {MAX_TEXT_LENGTH} from './limits.ts'

export interface BadCell {
  field: Field
  column: string
  /** NaN if missing. Infinity also stands for a cell that could not be read. */
  value: number
  text: string
  style?: NumberStyle
  missingCure?: string
}

const SKIP = 'pass --on-bad-row skip'

function causeOf({
  field,
  column,
  value,
  text,
  style,
  missingCure,
}: BadCell): [code: string, what: string, cure: string] {
  const holds = `holds ${shown(text)}`
  const hadNoValues = field.kind === 'number' && field.isScaleOpen
  if (Number.isNaN(value)) {
    const what = text === '' ? 'is empty' : `${holds}, which means a missing cell`
    const cure = missingCure ?? `Fill the cell, or ${SKIP}.`
    return [
      'missing-cell',
      what,
      hadNoValues ? `${cure} If the whole column is empty, pass --exclude ${shown(column)}.` : cure,
    ]
  }
  if (field.kind === 'text') {
    const what = `holds a text longer than the limit of ${countOf(MAX_TEXT_LENGTH, 'character')}`
    return ['limit', what, 'Leave the column out with --exclude.']
  }
  const cell = text.trim()
  if (!Number.isFinite(value) && Number.isNaN(parseNumber(cell, style ?? {decimal: '.', groups: false}))) {
    if (style && isAmbiguous(cell)) {
      const cure = 'Name the decimal mark with --decimal . or --decimal ,'
      return ['ambiguous', `${holds}, whose mark may be a decimal one or may group thousands`, cure]
    }
    if (style && looksNumeric(cell)) {
      const cure =
        'Write all numbers in one way and name the mark with --decimal, or leave the column out with --exclude.'
      return ['bad-cell', `${holds}, but the file's decimal mark is "${style.decimal}"`, cure]
    }
    if (/^\[[^[\]]*\d\s*,[^[\]]*\]$/.test(cell)) {
      const name = `"${column.replaceAll('"', '""')}"`
      const cure = `For a column of vectors, add --derive ${quoteWord(`${name} = ${name}::DOUBLE[]`)}`
      return ['bad-cell', `${holds}, which is a list and not a number`, cure]
    }
    const cure = `Correct the cell, list it in --na if it means "missing", leave the column out with --exclude, or ${SKIP}.`
    const hint = ` Its first rows hold no number other than 0; a classifier takes --categorical ${shown(column)}.`
    return ['bad-cell', `${holds}, which is not a number`, hadNoValues ? cure + hint : cure]
  }
  if (value < 0 && field.nonNegative)
    return ['bad-cell', `${holds}, but cannot be negative`, `Correct the cell, or ${SKIP}.`]
  const cure = `Correct the cell, rescale the column, list the cell in --na if it means "missing", or ${SKIP}.`
  const why = /inf/i.test(cell) ? 'is not a finite number' : 'is beyond the range of 32-bit floats'
  return ['bad-cell', `${holds}, which ${why}`, cure]
}

export function complaintOf(cell: BadCell): Complaint {
  const [code, what, cure] = causeOf(cell)
  return {code, text: `column ${shown(cell.column)} ${what}.`, cure, column: cell.column}
}
