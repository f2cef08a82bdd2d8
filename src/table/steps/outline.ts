// A rehearsal of steps: each is bound by the types alone, so that no mistake waits for the rows before it to be read.
import type {Outline} from '../../core/fleet.ts'
import {Run} from '../../core/run.ts'
import {type Chain, schemaOf} from './chain.ts'
import {extendChain} from './extend.ts'

/** `run` is given the reports, which say where each step would run. */
export function outlineOf(chain: Chain, run = new Run()): Outline {
  return {
    schema: schemaOf(chain, chain.columns),
    steps: chain.done,
    isGuessed: chain.isGuessed,
    withSteps: async (steps) => outlineOf(await extendChain({...chain, rehearsal: run}, steps), run),
  }
}
