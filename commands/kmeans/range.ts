import {Flags} from '@oclif/core'
import type {KRange} from '../../src/algorithms/kmeans/range.ts'
import {MAX_K} from '../../src/algorithms/kmeans/types.ts'
import {UserError} from '../../src/core/errors.ts'
import {parseCount} from '../shared/flag-values.ts'

export const clustersFlag = Flags.custom<number | KRange>({
  helpValue: 'N|A..B',
  parse: async (text) => {
    const ends = /^(.+?)\.\.(.+)$/.exec(text)?.slice(1) ?? [text]
    const [from, to] = ends.map((end) => parseCount(end, {min: 1, max: MAX_K}))
    return to === undefined ? from : {from, to}
  },
})

export function refuseWithRange(flags: Partial<Record<'model' | 'assignments' | 'checkpoint', string>>): void {
  const flag = (['model', 'assignments', 'checkpoint'] as const).find((name) => flags[name] !== undefined)
  if (!flag) return
  throw new UserError(`A range of k gives scores and no model, so --${flag} cannot go with it.`, {
    code: 'bad-flag',
    cure: `Choose k from the scores, then run again with that -k and --${flag}.`,
  })
}
