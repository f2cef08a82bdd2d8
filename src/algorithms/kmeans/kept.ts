// How each cluster differs from the whole in the kept columns, which had no part in the fit.
import {cellsAt} from '../../formats/writing/cells.ts'
import {nearestMap, type SearchParameters} from '../../primitives/nearest/passes.ts'
import type {Prepared} from './prepare.ts'

export interface KeptColumn {
  name: string
  /** For numbers, a mean. For texts, the commonest value, and its share of the cells. By cluster, then of all the rows. */
  summaries: ({mean: number} | {value: string; share: number; shareOfAll: number} | undefined)[]
}

export interface Kept {
  /** Those that can be summed up: a column of names or of free text cannot. */
  columns: KeptColumn[]
  names: string[]
  /** The kept cells of the rows that were asked for. */
  cellsByRow: Map<number, string[]>
}

const MOST_COLUMNS = 20
const MOST_VALUES = 1000

interface Tally {
  add(group: number, cell: string): void
  summary(group: number, whole: number): KeptColumn['summaries'][number]
}

function meanTally(groupCount: number): Tally {
  const [sums, counts] = [new Float64Array(groupCount), new Float64Array(groupCount)]
  return {
    add(group, cell) {
      const value = cell === '' ? Number.NaN : Number(cell)
      if (!Number.isFinite(value)) return
      sums[group] += value
      counts[group]++
    },
    summary: (group) => (counts[group] > 0 ? {mean: sums[group] / counts[group]} : undefined),
  }
}

function valueTally(groupCount: number): Tally {
  const countsByValue = new Map<string, Float64Array>()
  const totals = new Float64Array(groupCount)
  return {
    add(group, cell) {
      if (cell === '' || countsByValue.size > MOST_VALUES) return
      if (!countsByValue.has(cell)) countsByValue.set(cell, new Float64Array(groupCount))
      ;(countsByValue.get(cell) as Float64Array)[group]++
      totals[group]++
    },
    summary(group, whole) {
      if (totals[group] === 0 || countsByValue.size > Math.min(MOST_VALUES, totals[whole] / 2)) return undefined
      const [value, counts] = [...countsByValue].reduce((best, other) =>
        other[1][group] > best[1][group] ? other : best,
      )
      return {value, share: counts[group] / totals[group], shareOfAll: counts[whole] / totals[whole]}
    },
  }
}

/** Reads the table again for these columns. Only `clusters` get summaries. */
export async function summarizeKept(
  {dataset, table: {schema}}: Prepared,
  parameters: SearchParameters,
  {positions: all, clusters, rows}: {positions: number[]; clusters: number[]; rows: ReadonlySet<number>},
): Promise<Kept> {
  const positions = all.slice(0, MOST_COLUMNS)
  const columns = positions.map((position) => schema.columns[position])
  const whole = clusters.length
  const groups = new Map(clusters.map((cluster, group) => [cluster, group]))
  const tallies = columns.map(({kind, isIdentifier}) =>
    (kind === 'number' && !isIdentifier ? meanTally : valueTally)(whole + 1),
  )
  const cellsByRow = new Map<number, string[]>()
  let firstRow = 0
  const blocks = dataset.map(nearestMap, {...parameters, withDistances: false}, {carry: positions, respells: true})
  for await (const {rowCount, dropped, carried, output} of blocks) {
    for (let record = 0, row = 0; carried && output && row < rowCount; record++) {
      if (dropped[record - row] === record) continue
      const cells = cellsAt(carried, record)
      const group = groups.get(output.indices[row])
      for (const [at, tally] of tallies.entries()) {
        tally.add(whole, cells[at])
        if (group !== undefined) tally.add(group, cells[at])
      }
      if (rows.has(firstRow + row)) cellsByRow.set(firstRow + row, cells)
      row++
    }
    firstRow += rowCount
  }
  const summed = columns.map(({name}, at) => ({
    name,
    summaries: Array.from({length: whole + 1}, (_, group) => tallies[at].summary(group, whole)),
  }))
  return {columns: summed.filter(({summaries}) => summaries[whole]), names: columns.map(({name}) => name), cellsByRow}
}
