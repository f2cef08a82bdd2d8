// Weka's ARFF: declarations of the columns, and then rows of CSV.
import type {Column} from '../../core/table.ts'
import {errorAt} from '../faults.ts'
import {countLines} from './lines.ts'
import {unquoted} from './splitter.ts'

export interface ArffTop {
  names: string[]
  kinds: Column['kind'][]
  /** Up to and with @data. */
  lineCount: number
}

const ATTRIBUTE = /^[ \t]*@attribute\s+('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s{]+)\s*(\S+)/gim

/** From the start of a text. It may begin with comments. */
export const isArff = (start: string): boolean => /^\s*@relation\s/i.test(start.replace(/^[ \t]*%.*/gm, ''))

/** Undefined while the text has not reached its rows. */
export function arffTop(text: string, path: string): ArffTop | undefined {
  const data = /^[ \t]*@data[ \t]*$/im.exec(text)
  if (!data) return undefined
  const top = text.slice(0, data.index)
  const lineCount = countLines(Buffer.from(top)) + 1
  const attributes = [...top.matchAll(ATTRIBUTE)]
  if (/^[ \t]*\{/m.test(text.slice(data.index)) || attributes.some(([, , type]) => /^relational/i.test(type))) {
    throw errorAt(path, lineCount, {
      code: 'not-a-table',
      text: "these rows are in the sparse or relational form of Weka's ARFF, which gpumine does not read.",
      cure: "Save them as CSV from Weka's Explorer.",
    })
  }
  return {
    names: attributes.map(([, name]) => (/^['"]/.test(name) ? unquoted(name, `\\${name[0]}`) : name)),
    kinds: attributes.map(([, , type]) =>
      /^(numeric|real|integer)/i.test(type) ? 'number' : /^date/i.test(type) ? 'date' : 'text',
    ),
    lineCount,
  }
}
