export interface ErrorDetails {
  /** A stable kebab-case name that scripts can test for. */
  code?: string
  /** What the user can do about it. */
  cure?: string
  file?: string
  line?: number
  column?: string
  host?: string
  cause?: unknown
}

/** A failure that is no bug: it prints without a stack. Thrown as it is, it means exit status 1. */
export class GpumineError extends Error {
  override name = 'GpumineError'
  readonly exitCode: number = 1
  readonly code: string
  readonly cure?: string
  readonly file?: string
  readonly line?: number
  readonly column?: string
  host?: string

  constructor(message: string, details: ErrorDetails = {}) {
    super(message, details.cause === undefined ? undefined : {cause: details.cause})
    this.code = details.code ?? 'failed'
    this.cure = details.cure
    this.file = details.file
    this.line = details.line
    this.column = details.column
    this.host = details.host
  }
}

/** Wrong flags or input. */
export class UserError extends GpumineError {
  override name = 'UserError'
  override readonly exitCode = 2

  constructor(message: string, details: ErrorDetails = {}) {
    super(message, {code: 'bad-input', ...details})
  }
}

export function refuseFlag(message: string, cure: string): never {
  throw new UserError(message, {code: 'bad-flag', cure})
}

/** A host is out of reach or was lost, so the run is worth retrying. */
export class HostError extends GpumineError {
  override name = 'HostError'
  override readonly exitCode = 75

  constructor(message: string, details: ErrorDetails = {}) {
    super(message, {code: 'host-unreachable', ...details})
  }
}

/** An error as plain data, to cross a thread or a transport. */
export interface PackedError extends Omit<ErrorDetails, 'cause'> {
  name: string
  message: string
  stack?: string
}

export function packError(error: unknown): PackedError {
  if (error instanceof GpumineError) {
    const {name, message, code, cure, file, line, column, host} = error
    return {name, message, code, cure, file, line, column, host}
  }
  return {name: 'Error', message: messageOf(error), stack: error instanceof Error ? error.stack : undefined}
}

export function unpackError({name, message, stack, ...details}: PackedError): Error {
  if (name === 'UserError') return new UserError(message, details)
  if (name === 'HostError') return new HostError(message, details)
  if (name === 'GpumineError') return new GpumineError(message, details)
  return Object.assign(new Error(message), {stack: stack ?? message})
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** The `code` of a system error, such as ENOENT. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined
}
