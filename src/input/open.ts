import {GpumineError} from '../errors.ts'
import type {Run} from '../run.ts'
import type {Source, SourceDescription, SourceOptions} from './source.ts'
import type {FormatOptions, Input} from './types.ts'

export async function openSource(
  _input: Input,
  _format: FormatOptions,
  _run: Run,
  _options: SourceOptions,
): Promise<Source> {
  throw new GpumineError('This build has no reader.')
}

export async function reopenSource(
  _description: SourceDescription,
  _run: Run,
  _options: {threads?: number} = {},
): Promise<Source> {
  throw new GpumineError('This build has no reader.')
}
