import type {Run} from '../../core/run.ts'
import {type RelationalStep, readsRows} from '../../core/steps.ts'
import type {Source, SourceBlock} from '../../formats/source.ts'
import {type Chain, chainOf, schemaOf, stagingOf, tallied} from './chain.ts'
import {extendChain} from './extend.ts'
import {sourceOrigin} from './origin.ts'
import {outlineOf} from './outline.ts'
import {Session, type SessionOptions} from './session.ts'

/** Takes `source` over, and closes it also if a step fails. */
export async function sourceBehind(
  source: Source,
  steps: readonly RelationalStep[],
  options: SessionOptions,
  run: Run,
): Promise<Source> {
  const session = new Session(options, run)
  const close = (): Promise<void> => source.close().then(() => session.close())
  const start = chainOf(session, sourceOrigin(source, run))
  const extend = async (): Promise<Chain> => {
    if (steps.slice(0, -1).some(readsRows)) await outlineOf(start).withSteps(steps)
    return extendChain(start, steps)
  }
  const chain = await extend().catch(async (error: unknown) => {
    await close()
    throw error
  })
  const rows = chain.result?.source ?? source
  return {
    schema: schemaOf(chain, chain.columns),
    heads: chain.columns.map(({column: {name}, head}) => ({name, isUnnamed: false, cells: head})),
    paths: source.paths,
    formats: source.formats,
    read: (plan, options): AsyncIterable<SourceBlock> =>
      tallied(chain, rows.read({...plan, staging: stagingOf(chain)}, options)),
    close,
  }
}
