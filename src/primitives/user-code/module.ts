// A user's JavaScript or TypeScript file as plain data, so that it can travel to the hosts and run there.
import {Console} from 'node:console'
import {createRequire, isBuiltin} from 'node:module'
import {compileFunction} from 'node:vm'
import {GpumineError, messageOf, UserError} from '../../core/errors.ts'

export interface UserModule {
  /** As the user named it. */
  file: string
  /** CommonJS, line for line with the user's text. */
  code: string
}

/** A fault in a user's file. */
export function userFault(file: string, line: number | undefined, message: string, cure?: string): UserError {
  return new UserError(`${file}${line ? `:${line}` : ''}: ${message}`, {code: 'bad-user-code', file, line, cure})
}

/** Turns what the user's code threw into an error at the innermost line of their file. */
export function blameUser({file}: UserModule, error: unknown): Error {
  if (error instanceof GpumineError) return error
  const stack = String((error as Error | undefined)?.stack)
  const places = stack.split(`${file}:`).slice(1)
  const line = places.map((rest) => Number.parseInt(rest, 10)).find(Number.isInteger)
  const message = error instanceof Error ? `${error.name}: ${error.message}` : `it threw ${messageOf(error)}`
  return userFault(file, line, message, 'Correct the file and run again.')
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
  throw new Error(
    `cannot import "${name}". Only this file travels to the workers, so it may import only Node's modules`,
  )
}

/** Runs the file and returns its default export, or its named exports if it has none. */
export function evaluateUserModule(module: UserModule): unknown {
  return callUser(module, () => {
    const holder: {exports: {default?: unknown}} = {exports: {}}
    const body = compileFunction(module.code, ['module', 'exports', 'require', 'console'], {filename: module.file})
    // Stdout carries results, or a worker's frames.
    body(holder, holder.exports, requireBuiltin, new Console(process.stderr))
    return holder.exports?.default ?? holder.exports
  })
}
