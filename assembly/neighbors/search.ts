// Finds each query's best rows. Products of 16-bit copies rule most pairs out (src/primitives/neighbors/bound.ts has the
// proof), and the shared function scores the rest. Lists and entries are as in shaders/neighbors/lists.wgsl and keep.wgsl.
import {keyOf} from '../quantiles/keys'
import {featureBytes, NONE, pointOf} from './vectors'

const ROW_TILE: u32 = 64
const QUERY_TILE: u32 = 32
const TINY: f32 = 8.3e-25

/** For four queries: the least that a candidate's product less its row's bias can be. */
const bars = memory.data(16, 16)

let queries: u32 = 0
let queryOrder: u32 = 0
let rowOrder: u32 = 0
let globalRows: u32 = 0
let lists: u32 = 0
let entries: u32 = 0
let k: u32 = 0
let isDot = false
let wantsEarlier = false
let firstWantedRow: u32 = 0
let rowLists: u32 = 0
let rowEntries: u32 = 0
/** By row position: `slackOf` its list. */
let rowSlacks: u32 = 0
let firstOfferedRow: u32 = NONE
let candidateCount: f64 = 0

export function configureSearch(
  queriesAt: u32,
  queryOrderAt: u32,
  rowOrderAt: u32,
  globalRowsAt: u32,
  listsAt: u32,
  entriesAt: u32,
  listLength: u32,
  dot: bool,
  earlier: bool,
  firstRow: u32,
): void {
  queries = queriesAt
  queryOrder = queryOrderAt
  rowOrder = rowOrderAt
  globalRows = globalRowsAt
  lists = listsAt
  entries = entriesAt
  k = listLength
  isDot = dot
  wantsEarlier = earlier
  firstWantedRow = firstRow
}

export function configureRowLists(listsAt: u32, entriesAt: u32, slacksAt: u32, firstRow: u32): void {
  rowLists = listsAt
  rowEntries = entriesAt
  rowSlacks = slacksAt
  firstOfferedRow = firstRow
}

/** The shared function. A sum of squares only grows, so it may stop once it is past `limit`. */
function scoreOf(row: u32, query: u32, limit: f32): f32 {
  let score: f32 = 0
  if (isDot) {
    for (let at: u32 = 0; at < featureBytes; at += 4) score -= load<f32>(row + at) * load<f32>(query + at)
    return score
  }
  for (let at: u32 = 0; at < featureBytes && score <= limit; at += 4) {
    const difference = load<f32>(row + at) - load<f32>(query + at)
    score += difference * difference
  }
  return score
}

function limitOf(list: u32): f32 {
  const key = load<u32>(list, 4)
  return reinterpret<f32>(key >> 31 ? key & 0x7fffffff : ~key)
}

/** How far a list's limit lowers the bar. */
function slackOf(list: u32): f32 {
  return (isDot ? limitOf(list) : limitOf(list) * 0.5) + TINY
}

function sink(heap: u32, start: u32, entry: u64): void {
  let hole = start
  for (let child: u32 = 2 * hole + 1; child < k; child = 2 * hole + 1) {
    child += u32(child + 1 < k) & u32(load<u64>(heap + 8 * child) < load<u64>(heap + 8 * child, 8))
    if (entry >= load<u64>(heap + 8 * child)) break
    store<u64>(heap + 8 * hole, load<u64>(heap + 8 * child))
    hole = child
  }
  store<u64>(heap + 8 * hole, entry)
}

function keep(list: u32, heap: u32, entry: u64): void {
  const size = load<u32>(list, 8)
  if (size < k) {
    store<u64>(heap + 8 * size, entry)
    store<u32>(list, size + 1, 8)
    if (size + 1 < k) return
    for (let parent = k >> 1; parent > 0; parent--) sink(heap, parent - 1, load<u64>(heap + 8 * (parent - 1)))
  } else sink(heap, 0, entry)
  store<u64>(list, load<u64>(heap))
}

/** Bit 8q + r of `found` stands for query `firstQuery + q` and row `firstRow + r`. */
function measure(found: u32, firstQuery: u32, firstRow: u32): void {
  candidateCount += popcnt(found)
  for (let rest = found; rest; rest &= rest - 1) {
    const position = firstQuery + (ctz(rest) >> 3)
    const rowPosition = firstRow + (ctz(rest) & 7)
    const query = load<u32>(queryOrder + 4 * position)
    const globalRow = load<u32>(globalRows + 4 * rowPosition)
    const list = lists + 16 * position
    const ownRow = load<u32>(list, 12)
    if (query == NONE || globalRow == NONE || globalRow == ownRow || globalRow < firstWantedRow) continue
    if (wantsEarlier && globalRow > ownRow) continue
    const rowList = rowLists + 16 * rowPosition
    const isOffered = globalRow >= firstOfferedRow
    const limit = isOffered ? max(limitOf(list), limitOf(rowList)) : limitOf(list)
    const score = scoreOf(pointOf(0, load<u32>(rowOrder + 4 * rowPosition)), pointOf(queries, query), limit)
    const key = u64(keyOf(reinterpret<u32>(score))) << 32
    if ((key | globalRow) < load<u64>(list)) keep(list, entries + 8 * k * position, key | globalRow)
    if (!isOffered || (key | ownRow) >= load<u64>(rowList)) continue
    keep(rowList, rowEntries + 8 * k * rowPosition, key | ownRow)
    store<f32>(rowSlacks + 4 * rowPosition, slackOf(rowList))
  }
}

function setBars(firstQuery: u32, terms: u32): void {
  for (let at: u32 = 0; at < 4; at++)
    store<f32>(bars + 4 * at, load<f32>(terms + 4 * at, 32) - slackOf(lists + 16 * (firstQuery + at)))
}

/** `slacks` is 0 where the rows keep no lists. */
// @inline
function reaches(products: v128, rowTerms: u32, slacks: u32, queryTerms: u32, query: u32): v128 {
  const scaled = f32x4.mul(
    f32x4.mul(f32x4.convert_i32x4_s(products), v128.load(rowTerms)),
    v128.load32_splat(queryTerms + 4 * query),
  )
  let bar = v128.load32_splat(bars + 4 * query)
  if (slacks) bar = f32x4.pmin(bar, f32x4.sub(v128.load32_splat(queryTerms + 4 * query, 32), v128.load(slacks)))
  return f32x4.ge(f32x4.sub(scaled, v128.load(rowTerms, 32)), bar)
}

// @inline
function eightReach(low: v128, high: v128, rowTerms: u32, slacks: u32, queryTerms: u32, query: u32): v128 {
  return i16x8.narrow_i32x4_s(
    reaches(low, rowTerms, slacks, queryTerms, query),
    reaches(high, rowTerms + 16, slacks ? slacks + 16 : 0, queryTerms, query),
  )
}

/** Four queries against a tile of rows, eight at a time. */
function sift(firstQuery: u32, queryShorts: u32, firstRow: u32, rowShorts: u32, groupBytes: u32): void {
  setBars(firstQuery, queryShorts)
  for (let row = firstRow; row < firstRow + ROW_TILE; row += 8) {
    const group = rowShorts + (row >> 3) * groupBytes
    let low0 = i32x4.splat(0)
    let low1 = low0
    let low2 = low0
    let low3 = low0
    let high0 = low0
    let high1 = low0
    let high2 = low0
    let high3 = low0
    for (let at: u32 = 64; at < groupBytes; at += 32) {
      const rowAt = group + at
      const queryAt = queryShorts + at
      const low = v128.load(rowAt)
      const high = v128.load(rowAt, 16)
      let pair = v128.load32_splat(queryAt)
      low0 = i32x4.add(low0, i32x4.dot_i16x8_s(low, pair))
      high0 = i32x4.add(high0, i32x4.dot_i16x8_s(high, pair))
      pair = v128.load32_splat(queryAt, 4)
      low1 = i32x4.add(low1, i32x4.dot_i16x8_s(low, pair))
      high1 = i32x4.add(high1, i32x4.dot_i16x8_s(high, pair))
      pair = v128.load32_splat(queryAt, 8)
      low2 = i32x4.add(low2, i32x4.dot_i16x8_s(low, pair))
      high2 = i32x4.add(high2, i32x4.dot_i16x8_s(high, pair))
      pair = v128.load32_splat(queryAt, 12)
      low3 = i32x4.add(low3, i32x4.dot_i16x8_s(low, pair))
      high3 = i32x4.add(high3, i32x4.dot_i16x8_s(high, pair))
    }
    const slacks = firstOfferedRow == NONE ? 0 : rowSlacks + 4 * row
    const first = i8x16.narrow_i16x8_s(
      eightReach(low0, high0, group, slacks, queryShorts, 0),
      eightReach(low1, high1, group, slacks, queryShorts, 1),
    )
    const second = i8x16.narrow_i16x8_s(
      eightReach(low2, high2, group, slacks, queryShorts, 2),
      eightReach(low3, high3, group, slacks, queryShorts, 3),
    )
    const found: u32 = i8x16.bitmask(first) | (i8x16.bitmask(second) << 16)
    if (!found) continue
    measure(found, firstQuery, row)
    setBars(firstQuery, queryShorts)
  }
}

/** Searches one strip of pairs of tiles, and counts the candidates. */
export function visit(
  rowTile: u32,
  firstTile: u32,
  tileCount: u32,
  queryShorts: u32,
  rowShorts: u32,
  columnCount: u32,
): f64 {
  const groupBytes: u32 = 64 + 16 * columnCount
  const end = (firstTile + tileCount) * QUERY_TILE
  candidateCount = 0
  for (let query = firstTile * QUERY_TILE; query < end && load<u32>(queryOrder + 4 * query) != NONE; query += 4) {
    sift(query, queryShorts + (query >> 3) * groupBytes + 4 * (query & 7), rowTile * ROW_TILE, rowShorts, groupBytes)
  }
  return candidateCount
}
