// What every part of the conformance suite shares. A backend joins by being in BACKEND_NAMES.

import {afterAll, beforeAll, describe} from 'vitest'
import {BACKEND_NAMES, type Backend, type BackendName, type BackendOptions} from '../../src/core/backend.ts'
import type {Pass, RowMap} from '../../src/core/pass.ts'
import type {BlockRows} from '../../src/core/table.ts'
import {needsBackend} from './needs.ts'
import {openBackend} from './workers.ts'

/** Row-major, with one dictionary for each text slot. */
export type Rows = Omit<BlockRows, 'id'>

export interface Loaded {
  pass<Parameters, Result>(this: void, pass: Pass<Parameters, Result>, parameters: Parameters): Promise<Result>
  /** By block, in order. */
  map<Parameters, Output>(this: void, map: RowMap<Parameters, Output>, parameters: Parameters): Promise<Output[]>
}

interface Cuts {
  /** The rows at which a new block starts. */
  at?: number[]
  /** Blocks are dealt to this many shards in turn. */
  shardCount?: number
  /** Text slots whose codes stay as they are, as when they come from a model. */
  closedSlots?: number[]
}

export type WithRows = <Result>(rows: Rows, cuts: Cuts, use: (loaded: Loaded) => Promise<Result>) => Promise<Result>

/** As a reader makes it: its dictionaries hold its own texts only, in the order met. */
function blockOf(rows: Rows, id: number, first: number, end: number, closedSlots: number[]): BlockRows {
  const width = rows.dictionaries.length
  const cells = rows.cells.slice(first * width, end * width)
  const dictionaries = rows.dictionaries.map((texts, slot) => {
    if (!texts || closedSlots.includes(slot)) return texts
    const codes = new Map<string, number>()
    for (let at = slot; at < cells.length; at += width) {
      if (Number.isNaN(cells[at])) continue
      const text = texts[cells[at]]
      if (!codes.has(text)) codes.set(text, codes.size)
      cells[at] = codes.get(text) as number
    }
    return [...codes.keys()]
  })
  return {id, rowCount: end - first, cells, dictionaries}
}

export function describeBackends(
  title: string,
  body: (withRows: WithRows, name: BackendName) => void,
  options: Partial<BackendOptions> = {},
) {
  describe.each(BACKEND_NAMES)(`${title} on %s`, (name) => {
    needsBackend(name)
    let backend: Promise<Backend>
    beforeAll(() => {
      backend = openBackend({backend: name, threads: 2, ...options})
      backend.catch(() => {})
    })
    afterAll(() =>
      backend.then(
        (opened) => opened.close(),
        () => {},
      ),
    )

    body(async (rows, {at = [], shardCount = 1, closedSlots = []}, use) => {
      const opened = await backend
      const shape = {width: rows.dictionaries.length, expectedRowCount: rows.rowCount / shardCount}
      const shards = Array.from({length: shardCount}, () => opened.openShard(shape))
      const starts = [0, ...at]
      const blocks = starts.map((first, id) => blockOf(rows, id, first, starts[id + 1] ?? rows.rowCount, closedSlots))
      try {
        for (const block of blocks) await shards[block.id % shardCount].load(block)
        return await use({
          async pass(pass, parameters) {
            const partials = await Promise.all(shards.map((shard) => shard.pass(pass.name, parameters)))
            return (partials.filter((partial) => partial !== undefined) as never[]).reduce(
              (left, right) => pass.combine(left, right) as never,
            )
          },
          map: (map, parameters) =>
            Promise.all(blocks.map(({id}) => shards[id % shardCount].map(map.name, parameters, id) as Promise<never>)),
        })
      } finally {
        await Promise.all(shards.map((shard) => shard.close()))
      }
    }, name)
  })
}

/** Seeded numbers in [0, 1). */
export function seeded(seed: number) {
  let state = seed
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return ((Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) >>> 0) + 0.5) / 2 ** 32
  }
}

export function rowsFrom(
  rowCount: number,
  dictionaries: Rows['dictionaries'],
  cell: (row: number, slot: number) => number,
): Rows {
  const width = dictionaries.length
  const cells = Float32Array.from({length: rowCount * width}, (_, at) => cell(Math.floor(at / width), at % width))
  return {rowCount, cells, dictionaries}
}
