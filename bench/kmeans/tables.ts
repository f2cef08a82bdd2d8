// The grid of shapes, as .npy files. GPUMINE_BENCH_TABLES names a folder that keeps them between runs.
import {closeSync, existsSync, openSync, readSync, renameSync} from 'node:fs'
import {join} from 'node:path'
import {type BenchOptions, withScratchFolder} from '../harness.ts'
import * as data from '../data.ts'

const KS = [8, 23, 256, 1024, 16_384]
const HEADLINE_KS: Record<number, number> = {32: 23, 128: 1024}

export interface Table {
  name: string
  make(this: void): data.Rows | Promise<data.Rows>
  ks: number[]
  /** At this k all the peers run, and at the others PyTorch alone. */
  headlineK?: number
  acceptsStart?(this: void, row: Float32Array): boolean
}

function tables(quick: boolean): Table[] {
  const scale = quick ? 1 / 1000 : 1
  const ks = quick ? [23, 256] : KS
  const shapes = [32, 128, 768, 2].map((width) => ({width, rowCount: (width <= 32 ? 16e6 : 1e6) * scale}))
  const nameOf = (rowCount: number, width: number, kind: string): string => `${rowCount / 1e6}M × ${width} ${kind}`
  const grid = shapes.flatMap(({width, rowCount}): Table[] => [
    {
      name: nameOf(rowCount, width, 'uniform'),
      ks,
      headlineK: HEADLINE_KS[width],
      make: () => data.uniform(rowCount, width),
    },
    {name: nameOf(rowCount, width, 'blobs'), ks, make: () => data.blobs(rowCount, width, false)},
    {name: nameOf(rowCount, width, 'sorted blobs'), ks, make: () => data.blobs(rowCount, width, true)},
  ])
  const long = 16e6 * scale
  const skews = [55, 95].map(
    (percent): Table => ({
      name: nameOf(long, 32, `with ${percent}% in one cluster`),
      ks: [23],
      make: () => data.skewed(long, 32, percent / 100),
      acceptsStart: (row) => row[0] >= 0,
    }),
  )
  const kdds: Table[] = [
    {
      name: nameOf(long, 34, 'inflated KDD'),
      ks: [23],
      make: async () => data.inflated(data.standardized(await data.kdd()), long),
    },
    {name: 'raw KDD', ks: quick ? [23] : [23, 1024], make: data.kdd},
  ]
  return [...grid, ...skews, ...(data.hasKdd() ? kdds : [])]
}

/** With only the ks that are wanted. */
export const wantedTables = ({quick, wants}: BenchOptions): Table[] =>
  tables(quick)
    .map((table) => ({...table, ks: table.ks.filter((k) => wants(`${table.name} k=${k}`))}))
    .filter(({ks}) => ks.length > 0)

export function withFileOf<Result>({name, make}: Table, use: (path: string) => Promise<Result>): Promise<Result> {
  return withScratchFolder(async (scratch) => {
    const path = join(process.env.GPUMINE_BENCH_TABLES ?? scratch, `${name.replaceAll(/\W+/g, '-')}.npy`)
    if (!existsSync(path)) renameSync(data.writeNpy(`${path}.part`, await make()), path)
    return use(path)
  })
}

export const fileReader = (path: string, rowCount: number, columnCount: number): data.RowReader => ({
  rowCount,
  columnCount,
  rowAt(index) {
    const [file, row] = [openSync(path, 'r'), new Float32Array(columnCount)]
    readSync(file, row, {position: data.NPY_HEADER_BYTES + index * row.byteLength})
    closeSync(file)
    return row
  },
})

/** Only writes the files, so that several processes can share that work before anything is timed. */
export async function kmeansTables(options: BenchOptions): Promise<void> {
  if (!process.env.GPUMINE_BENCH_TABLES) return
  for (const table of wantedTables(options)) await withFileOf(table, async () => {})
}
