// A user's JavaScript or TypeScript file as plain data, so that it can travel to the hosts and run there.
import {Console} from 'node:console'
import {createRequire, isBuiltin} from 'node:module'
import {compileFunction} from 'node:vm'
import {GpumineError, messageOf, UserError} from '../../core/errors.ts'

export interface UserFile {
  /** As the user named it, or as the imports lead to it from there. */
  file: string
  /** CommonJS, line for line with the user's text. */
  code: string
  /** Each import as it is written, with its place in the module's `imported`, or −1 for the module itself. */
  imports?: [specifier: string, place: number][]
}

export interface UserModule extends UserFile {
  /** The user's other files, which travel with it. */
  imported?: UserFile[]
}

/** A fault in a user's file. */
export function userFault(file: string, line: number | undefined, message: string, cure?: string): UserError {
  return new UserError(`${file}${line ? `:${line}` : ''}: ${message}`, {code: 'bad-user-code', file, line, cure})
}

/** Turns what the user's code threw into an error at the innermost line of their files. */
export function blameUser(module: UserModule, error: unknown): Error {
  if (error instanceof GpumineError) return error
  // One name may end in another.
  const files = [module, ...(module.imported ?? [])].map(({file}) => file).sort((a, b) => b.length - a.length)
  const frames = String((error as Error | undefined)?.stack).split('\n')
  const [place] = frames.flatMap((frame) =>
    files.flatMap((file) => {
      const line = Number.parseInt(frame.split(`${file}:`)[1], 10)
      return Number.isInteger(line) ? {file, line} : []
    }),
  )
  const message = error instanceof Error ? `${error.name}: ${error.message}` : `it threw ${messageOf(error)}`
  return userFault(place?.file ?? module.file, place?.line, message, 'Correct the file and run again.')
}

/** Runs a function that calls the user's code. In a hot loop, wrap the loop. */
export function callUser<Result>(module: UserModule, call: () => Result): Result {
  try {
    return call()
  } catch (error) {
    throw blameUser(module, error)
  }
}

function requireBuiltin(name: string): unknown {
  if (isBuiltin(name)) return createRequire(import.meta.url)(name)
  if (name.startsWith('.')) throw new Error(`cannot import "${name}": there is no such file, or its name is computed`)
  throw new Error(`cannot import "${name}". Only Node's modules and files named by their path travel to the workers`)
}

/** Runs the file and returns its default export, or its named exports if it has none. */
export function evaluateUserModule(module: UserModule): unknown {
  const holders = new Map<UserFile, {exports: {default?: unknown}}>()
  // Stdout carries results, or a worker's frames.
  const console = new Console(process.stderr)
  const exportsOf = (own: UserFile): {default?: unknown} => {
    const begun = holders.get(own)
    if (begun) return begun.exports
    const holder = {exports: {}}
    holders.set(own, holder)
    const require = (name: string): unknown => {
      const place = own.imports?.find(([specifier]) => specifier === name)?.[1]
      return place === undefined ? requireBuiltin(name) : exportsOf(module.imported?.[place] ?? module)
    }
    const body = compileFunction(own.code, ['module', 'exports', 'require', 'console'], {filename: own.file})
    body(holder, holder.exports, require, console)
    return holder.exports
  }
  return callUser(module, () => {
    const exported = exportsOf(module)
    return exported?.default ?? exported
  })
}
