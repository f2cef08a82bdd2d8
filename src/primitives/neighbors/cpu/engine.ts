import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import type {Kernel} from '../../../core/backend.ts'
import {isPrefix, type Space} from '../../nearest/space.ts'
import {valueOf} from '../../quantiles/keys.ts'
import {biasShare} from '../bound.ts'
import {neighborKernels} from '../kernels.ts'
import {type Arrangement, type Batch, type Engine, type Homes, LIST_WORDS, ROW_LISTS} from '../engine.ts'
import {pointLengthOf, type Question} from '../passes.ts'

/** The arguments are addresses, counts and flags, as assembly/neighbors/ says. */
type Functions = Record<
  | 'configure'
  | 'copyPoints'
  | 'findTwins'
  | 'findCells'
  | 'shorten'
  | 'configureSearch'
  | 'configureRowLists'
  | 'visit',
  (...values: (number | boolean)[]) => number
>

const ROWS = 0
const SHORT_LENGTH = 32_000
/** Short calls let V8 swap in optimised code early. */
const CALL_LENGTH = 1024

function inCalls(count: number, call: (from: number, to: number) => void): void {
  for (let from = 0; from < count; from += CALL_LENGTH) call(from, Math.min(count, from + CALL_LENGTH))
}

/** Sets the module to work on these rows, until the kernel call ends. */
function functionsFor(chunk: CpuChunk, space: Space): Functions {
  const wasm = chunk.wasm<Functions>('neighbors')
  const slots = isPrefix(space) ? 0 : chunk.copyIn(space.slots)
  wasm.configure(
    chunk.rows,
    chunk.width,
    space.slots.length,
    slots,
    chunk.copyIn(space.factors),
    chunk.allocate(4 * pointLengthOf(space)),
  )
  return wasm
}

function pointsOf(chunk: CpuChunk, space: Space, rows: Uint32Array): Float32Array {
  const length = rows.length * pointLengthOf(space)
  const points = chunk.allocate(4 * length)
  functionsFor(chunk, space).copyPoints(chunk.copyIn(rows), rows.length, points)
  return chunk.view(Float32Array, points, length).slice()
}

function openEngine(chunk: CpuChunk, {space, isDot, wantsEarlier}: Question, identity: string): Engine {
  const pointLength = pointLengthOf(space)
  let rowLists = {lists: 0, entries: 0, slacks: 0}

  function homesOf(queries: number, count: number, anchors: Float32Array): Homes {
    const [wasm, anchorsAt, homes] = [functionsFor(chunk, space), chunk.copyIn(anchors), chunk.allocate(8 * count)]
    inCalls(count, (from, to) => wasm.findCells(queries, from, to, anchorsAt, anchors.length / pointLength, homes))
    return chunk.view(Uint32Array, homes, 2 * count).slice()
  }

  function openBatch(rows: Arrangement, points: readonly Float32Array[], queryCount: number): Batch {
    const wasm = functionsFor(chunk, space)
    const queries = chunk.allocate(4 * queryCount * pointLength)
    points.reduce((start, piece) => {
      chunk.view(Float32Array, queries + 4 * start, piece.length).set(piece)
      return start + piece.length
    }, 0)
    const held = chunk.cached('neighbors.rows', identity, () => ({
      order: chunk.copyIn(rows.order),
      globalRows: chunk.copyIn(rows.globalRows),
      centre: chunk.copyIn(rows.centre),
    }))
    let begun = {order: 0, positionCount: 0, lists: 0, entries: 0, k: 0}
    const queryShorts = new Map<number, number>()

    function shorten(vectors: number, order: number, positionCount: number, width: number): number {
      const share = biasShare((0.5 * Math.sqrt(width)) / SHORT_LENGTH + 2 ** -22, pointLength, isDot)
      const shorts = chunk.allocate(positionCount * (8 + 2 * width))
      inCalls(positionCount, (from, to) => wasm.shorten(vectors, order, from, to, held.centre, share, width, shorts))
      return shorts
    }

    return {
      homes: (anchors) => homesOf(queries, queryCount, anchors),
      begin({order, lists, k, firstRow}) {
        const positionCount = order.length
        begun = {
          order: chunk.copyIn(order),
          positionCount,
          lists: chunk.copyIn(lists),
          entries: chunk.allocate(8 * k * queryCount),
          k,
        }
        wasm.configureSearch(
          queries,
          begun.order,
          held.order,
          held.globalRows,
          begun.lists,
          begun.entries,
          k,
          isDot,
          wantsEarlier,
          firstRow,
        )
      },
      visit(strips, filter, firstOfferedRow) {
        const width = Number(filter)
        const rowShorts = chunk.cached('neighbors.shorts', `${identity} ${width}`, () =>
          shorten(ROWS, held.order, rows.order.length, width),
        )
        const ownShorts = queryShorts.get(width) ?? shorten(queries, begun.order, begun.positionCount, width)
        queryShorts.set(width, ownShorts)
        wasm.configureRowLists(rowLists.lists, rowLists.entries, rowLists.slacks, firstOfferedRow)
        let candidateCount = 0
        for (let at = 0; at < strips.length; at += 3)
          candidateCount += wasm.visit(strips[at], strips[at + 1], strips[at + 2], ownShorts, rowShorts, width)
        return {candidateCount, lists: chunk.view(Uint32Array, begun.lists, 4 * begun.positionCount).slice()}
      },
      entries: () => chunk.view(Uint32Array, begun.entries, 2 * begun.k * queryCount),
    }
  }

  return {
    rowTileSize: 64,
    queryTileSize: 32,
    wholeFilters: [pointLength],
    twins() {
      const slotCount = 2 * chunk.rowCount + 1
      const twins = chunk.allocate(4 * chunk.rowCount)
      functionsFor(chunk, space).findTwins(chunk.rowCount, chunk.allocate(4 * slotCount), slotCount, twins)
      return chunk.view(Uint32Array, twins, chunk.rowCount).slice()
    },
    homes: (anchors) => homesOf(ROWS, chunk.rowCount, anchors),
    points: (rows) => pointsOf(chunk, space, rows),
    openRowLists(lists, k) {
      const positionCount = lists.length / LIST_WORDS
      const slacks = Float32Array.from(
        {length: positionCount},
        (_, at) => valueOf(lists[LIST_WORDS * at + 1]) * (isDot ? 1 : 0.5) + 2 ** -80,
      )
      rowLists = chunk.cached(ROW_LISTS, '', () => ({
        lists: chunk.copyIn(lists),
        entries: chunk.allocate(8 * k * positionCount),
        slacks: chunk.copyIn(slacks),
      }))
      return (first, count) => ({
        lists: chunk.view(Uint32Array, rowLists.lists + 4 * LIST_WORDS * first, LIST_WORDS * count),
        entries: chunk.view(Uint32Array, rowLists.entries + 8 * k * first, 2 * k * count),
      })
    },
    openBatch,
  }
}

export const kernels: Kernel<CpuChunk>[] = neighborKernels(openEngine, pointsOf)
