// WGSL that a user wrote in a string: joining it to a kernel, and tracing compile errors back to their file.
import type {UserError} from '../../core/errors.ts'
import type {LoadedModule} from './load.ts'
import {userFault} from './module.ts'

export interface UserWgsl {
  file: string
  text: string
  /** For each line of `text`, its line in the file. 0 where the text was computed and cannot be found. */
  fileLines: number[]
}

const splitLines = (text: string): string[] => text.split(/\r\n?|\n/)

/** A line that stands once in the file has a known place. The others, such as "}" or one made by `${…}`, are counted from it. */
export function locateWgsl({module, source}: LoadedModule, text: string): UserWgsl {
  const sourceLines = splitLines(source)
  const shifts = splitLines(text).map((line, index) => {
    const places = sourceLines.flatMap((sourceLine, at) => (sourceLine.includes(line.trim()) ? at : []))
    return places.length === 1 ? places[0] - index : undefined
  })
  let shift = shifts.find((known) => known !== undefined)
  const fileLines = shifts.map((known, index) => {
    shift = known ?? shift
    return shift === undefined ? 0 : Math.max(0, index + shift + 1)
  })
  return {file: module.file, text, fileLines}
}

const DECLARATION = /^(?:@\w+(?:\([^)]*\))?\s*)*(?:fn|const|struct|alias|override|var(?:<[^>]*>)?)\s+(\w+)/gm

/**
 * One shader from the user's WGSL and a kernel's. The user's comes first, so that its lines keep their numbers. The
 * kernel's unindented declarations are renamed, but for `sharedNames`, so that the user may choose any other name.
 */
export function joinWgsl(userText: string, kernel: string, sharedNames: readonly string[]): string {
  const declared = [...kernel.matchAll(DECLARATION)].map(([, name]) => name)
  const hidden = new Set(declared.filter((name) => !sharedNames.includes(name)))
  return `${userText}\n${kernel.replace(/\b[A-Za-z_]\w*/g, (name) => (hidden.has(name) ? `gpumine_${name}` : name))}`
}

/**
 * The error for a compiler's message at a line of a joined shader. Past the user's text, the kernel's call of their
 * function failed, and `contract` says what was expected of it.
 */
export function blameWgsl(wgsl: UserWgsl, line: number, message: string, contract: string): UserError {
  const text = splitLines(wgsl.text)[line - 1]
  if (text === undefined) return userFault(wgsl.file, wgsl.fileLines[0], `WGSL: ${message}`, contract)
  return userFault(wgsl.file, wgsl.fileLines[line - 1], `WGSL: ${message}\n    ${text.trim()}`, contract)
}
