import {Flags} from '@oclif/core'
import type {KRange} from '../../src/algorithms/kmeans/range.ts'
import {MAX_K} from '../../src/algorithms/kmeans/types.ts'
import {parseCount} from '../shared/flag-values.ts'

export const clustersFlag = Flags.custom<number | KRange>({
  helpValue: 'N|A..B',
  parse: async (text) => {
    const ends = /^(.+?)\.\.(.+)$/.exec(text)?.slice(1) ?? [text]
    const [from, to] = ends.map((end) => parseCount(end, {min: 1, max: MAX_K}))
    return to === undefined ? from : {from, to}
  },
})
