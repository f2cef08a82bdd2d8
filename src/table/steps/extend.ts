import type {RelationalStep} from '../../core/steps.ts'
import type {TableStep} from '../../core/stages.ts'
import {type Chain, withCompute} from './chain.ts'

/** DuckDB is loaded only for the steps that need it. */
export async function extendChain(start: Chain, steps: readonly TableStep[]): Promise<Chain> {
  let chain = start
  for (let at = 0; at < steps.length; ) {
    const step = steps[at]
    if ('compute' in step) {
      chain = withCompute(chain, step)
      at++
      continue
    }
    const relational: RelationalStep[] = []
    for (let next = steps[at]; next && !('compute' in next); next = steps[++at]) relational.push(next)
    chain = await (await import('./builder.ts')).runRelational(chain, relational)
  }
  return chain
}
