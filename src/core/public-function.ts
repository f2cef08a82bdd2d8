// What a command's parser does for its flags, done for the library's callers, whom no compiler may have checked.
import {inspect} from 'node:util'
import {refuseFlag} from './errors.ts'
import {type Kind, type Kinds, RECORD} from './option-kinds.ts'
import type {Notice, RunOptions} from './run.ts'
import {didYouMean} from './suggest.ts'

export interface Signature {
  /** In order, without the options, which come last. */
  arguments?: Kinds
  options: Kinds
  required?: string[]
}

type Call = (...args: never[]) => Promise<unknown>
type Reported = {warnings?: Notice[]; report?: {warnings?: Notice[]}} | undefined

const camelCase = (name: string): string => name.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase())

function readValue(what: string, kind: Kind, value: unknown, usage: string): unknown {
  const read = value === null ? undefined : kind.read(value)
  if (read !== undefined) return read
  const shown = inspect(value, {depth: 0, maxArrayLength: 3, maxStringLength: 40, breakLength: Infinity})
  return refuseFlag(`${what} must be ${kind.expected}, not ${shown}.`, usage)
}

function readOptions(
  name: string,
  kinds: Kinds,
  given: object,
  usage: string,
): {options: Record<string, unknown>; warnings: Notice[]} {
  const options: Record<string, unknown> = {}
  const warnings: Notice[] = []
  for (const [typed, value] of Object.entries(given)) {
    if (value === undefined || value === null) continue
    const key = camelCase(typed)
    if (!Object.hasOwn(kinds, key)) {
      // Not an error, because released programs may pass one object to several functions.
      const message = `${name} has no option "${typed}", so it is ignored.${didYouMean(key, Object.keys(kinds))}`
      warnings.push({code: 'unknown-option', message})
      continue
    }
    const option = kinds[key].becomes ?? key
    if (option in options) refuseFlag(`${name} was given "${option}" under two names.`, `Leave out "${typed}".`)
    options[option] = readValue(`The option "${typed}" of ${name}`, kinds[key], value, usage)
  }
  return {options: options.quiet ? {...options, onNote: undefined, onProgress: undefined} : options, warnings}
}

/** `call`, behind a check of its arguments and options. */
export function publicFunction<Checked extends Call>(name: string, call: Checked, signature: Signature): Checked {
  const {arguments: leading = {}, options: kinds, required = []} = signature
  const usage = `Call it as ${name}(${[...Object.keys(leading), 'options'].join(', ')}). See docs/library.md.`
  const checked = async (...args: unknown[]): Promise<unknown> => {
    const values = Object.entries(leading).map(([word, kind], at) =>
      args[at] === undefined && kind.isOptional
        ? undefined
        : readValue(`The ${word} of ${name}`, kind, args[at], usage),
    )
    const given = readValue(`The options of ${name}`, RECORD, args[values.length] ?? {}, usage) as object
    const {options, warnings} = readOptions(name, kinds, given, usage)
    const {onWarning = ({message}) => process.emitWarning(message, 'GpumineWarning')} = options as RunOptions
    for (const warning of warnings) onWarning(warning)
    const absent = required.find((option) => !(option in options))
    if (absent) refuseFlag(`${name} needs the option "${absent}".`, `Give ${kinds[absent].expected}.`)

    const result = (await call(...([...values, options] as never[]))) as Reported
    ;(result?.report ?? result)?.warnings?.unshift(...warnings)
    return result
  }
  return Object.defineProperty(checked, 'name', {value: name}) as Call as Checked
}

/** `methods` must not depend on `this`. */
export function publicMethods<Methods extends Record<keyof Methods, Call>>(
  methods: Methods,
  signatures: Record<keyof Methods, Signature>,
): Methods {
  const names = Object.keys(signatures) as (keyof Methods & string)[]
  return Object.fromEntries(
    names.map((name) => [name, publicFunction(name, methods[name], signatures[name])]),
  ) as Record<string, Call> as Methods
}
