// The columns of an output, with the types that a typed format gives them.
import type {Column} from '../../core/table.ts'
import {namesOf} from './cells.ts'
import type {OutputColumn, Result} from './types.ts'

export const carriedColumn = ({name, kind, type, isBoolean = false}: Column): OutputColumn => ({
  name,
  type,
  isNumeric: kind === 'number' || isBoolean,
})

/** Classes such as 0 and 1 come back as the numbers that they were. */
function choiceType(texts: readonly string[]): string {
  if (texts.every((text) => /^(0|-?[1-9]\d{0,17})$/.test(text))) return 'BIGINT'
  return texts.every((text) => text === 'true' || text === 'false') ? 'BOOLEAN' : 'VARCHAR'
}

export function resultColumns(result: Result): OutputColumn[] {
  const type = result.kind === 'choice' ? choiceType(result.texts) : result.kind === 'integer' ? 'BIGINT' : 'DOUBLE'
  return namesOf(result).map((name) => ({name, type, isNumeric: type === 'BIGINT' || type === 'DOUBLE', isAdded: true}))
}
