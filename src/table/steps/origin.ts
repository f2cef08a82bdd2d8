// The rows that stages start from.
import type {Run} from '../../core/run.ts'
import type {Staging} from '../../core/stages.ts'
import type {Schema} from '../../core/table.ts'
import type {HeadCell} from '../../formats/head.ts'
import type {ReadOptions, Source} from '../../formats/source.ts'
import type {Pile} from './pile.ts'
import type {Tally} from './tally.ts'

export interface Origin {
  schema: Schema
  /** By column. */
  heads: HeadCell[][]
  /** Who reads them. */
  ranOn: 'workers' | 'combiner'
  /** Reads them through stages whose last one spools. Each attempt adds them to a pile of its own. */
  gather(staging: Staging, tally: Tally, newPile: () => Pile, enoughRowCount?: number): Promise<void>
}

export function sourceOrigin(source: Source, run: Run, ranOn: Origin['ranOn'] = 'combiner'): Origin {
  return {
    schema: source.schema,
    heads: source.heads.map(({cells}) => cells),
    ranOn,
    async gather(staging, tally, newPile, enoughRowCount = Infinity): Promise<void> {
      const pile = newPile()
      const options: ReadOptions = {run}
      for await (const {trace} of source.read({fields: [], staging}, options)) {
        tally.add(trace.stepCounts)
        if (trace.spooled) await pile.add(trace.spooled)
        if (tally.rowCount >= enoughRowCount) break
      }
    },
  }
}
