// Sorts a chunk's rows into cells around some of them, and cuts each cell into tiles.
import type {BlockSpan, Chunk} from '../../core/backend.ts'
import {hashKeys} from '../../core/random.ts'
import type {Arrangement, Engine, Homes} from './engine.ts'
import {NO_LIMIT, NONE, pointLengthOf, type Question} from './passes.ts'
import {anchorAmong, bandShareOf, edgesOf, intoShells, shellCountFor} from './shells.ts'

/** In more columns, all cells lie about equally far apart, so none can be skipped. */
const MAX_CELL_FEATURES = 256
const MAX_CELLS = 1024
const TILES_A_CELL = 4
/** Sorting the rows into one more cell costs about as much as this many queries. */
const QUERIES_A_CELL = 64
/** The distances between all anchors may take this many steps. */
const MAX_GAP_STEPS = 2 ** 25
/** In typical distances from a row to its anchor. */
const FAR_APART = 3
const CENTRE_SAMPLE_COUNT = 63
/** The most of the pairs that shells may leave, to be chosen over cells around rows, and over a single cell. */
const MAX_BAND_SHARE = {overCells: 1 / 32, overNone: 1 / 4}

export interface Cell {
  /** From its anchor to its nearest row, and to its farthest. */
  innerRadius: number
  radius: number
  firstTile: number
  tileCount: number
}

export interface Tiles extends Arrangement {
  /** Empty where there is one cell. */
  anchors: Float32Array
  /** [cell][cell]: the distances between their anchors. */
  gaps: Float64Array
  /** Present where the cells are shells around one anchor, and have no gaps. */
  edges?: Uint32Array
  cells: Cell[]
  /** [round][cell]: every tile once. Each round is a random sample, as large as all before it, which tightens the limits for the next. */
  rounds: Map<number, number[]>[]
}

export const distancesOf = (homes: Homes): Float32Array =>
  new Float32Array(homes.buffer, homes.byteOffset, homes.length)

const spreadRows = (rowCount: number, count: number): Uint32Array =>
  Uint32Array.from({length: count}, (_, at) => Math.floor(((at + hashKeys(at) / 2 ** 32) * rowCount) / count))

function medianPoint(sample: Float32Array, pointLength: number): Float32Array {
  const column = new Float32Array(sample.length / pointLength)
  return Float32Array.from({length: pointLength}, (_, feature) => {
    for (const at of column.keys()) column[at] = sample[at * pointLength + feature]
    return column.sort()[column.length >> 1]
  })
}

function gapsBetween(anchors: Float32Array, count: number): Float64Array {
  const gaps = new Float64Array(count * count)
  const length = anchors.length / count
  for (let left = 0; left < count; left++) {
    for (let right = 0; right < left; right++) {
      let squares = 0
      for (let at = 0; at < length; at++) squares += (anchors[left * length + at] - anchors[right * length + at]) ** 2
      gaps[left * count + right] = gaps[right * count + left] = Math.sqrt(squares)
    }
  }
  return gaps
}

/** A chunk's blocks in the table's order. */
export function spansOf(chunk: Chunk, {blocks}: Question): (BlockSpan & {firstRow: number})[] {
  const firstRows = new Map(blocks.map(({id, firstRow}) => [id, firstRow]))
  const spans = chunk.blocks.map((block) => ({...block, firstRow: firstRows.get(block.id) as number}))
  return spans.sort((left, right) => left.firstRow - right.firstRow)
}

/** In the table's order, without the later copies of a row, which could only lose ties. So equal rows cost nothing. */
function usefulRows(
  chunk: Chunk,
  twins: Uint32Array,
  question: Question,
): {rows: Uint32Array; globalRows: Uint32Array} {
  const [copies, rows, globalRows] = [0, 1, 2].map(() => new Uint32Array(chunk.rowCount))
  let count = 0
  for (const {start, rowCount, firstRow} of spansOf(chunk, question)) {
    for (let at = 0; at < rowCount; at++) {
      if (++copies[twins[start + at]] > question.copyCount) continue
      rows[count] = start + at
      globalRows[count++] = firstRow + at
    }
  }
  return {rows: rows.subarray(0, count), globalRows}
}

function roundsOf(cells: Cell[]): Tiles['rounds'] {
  const tiles = cells.flatMap(({firstTile, tileCount}, cell) =>
    Array.from({length: tileCount}, (_, at) => ({cell, tile: firstTile + at, draw: hashKeys(firstTile + at)})),
  )
  const rounds: Tiles['rounds'] = []
  for (const [rank, {cell, tile}] of tiles.sort((left, right) => left.draw - right.draw).entries()) {
    const round = (rounds[Math.floor(Math.log2(rank / cells.length + 1))] ??= new Map())
    if (round.has(cell)) round.get(cell)?.push(tile)
    else round.set(cell, [tile])
  }
  return rounds
}

function mostCellsFor({space, isDot, queryCount}: Question): number {
  const featureCount = space.slots.length
  if (isDot || featureCount > MAX_CELL_FEATURES) return 1
  return Math.floor(Math.min(MAX_CELLS, queryCount / QUERIES_A_CELL, Math.sqrt(MAX_GAP_STEPS / featureCount)))
}

/** Equal for questions that cut a chunk into the same tiles, so that later searches of loaded rows find them ready. */
export function arrangementKey(question: Question): string {
  const {space, isDot, limit, copyCount} = question
  return [space.slots, space.factors, isDot, limit, copyCount, mostCellsFor(question)].join(' ')
}

interface Division extends Pick<Tiles, 'anchors' | 'gaps' | 'edges'> {
  cellCount: number
  homes: Homes
}

/** Undefined where too few cells lie far enough apart to be skipped, which would only leave tiles half empty. */
async function drawCells(engine: Engine, anchors: Float32Array, count: number): Promise<Division | undefined> {
  const [homes, gaps] = [await engine.homes(anchors), gapsBetween(anchors, count)]
  const squares = distancesOf(homes)
  const typical = Float32Array.from(
    spreadRows(homes.length / 2, CENTRE_SAMPLE_COUNT),
    (row) => squares[2 * row + 1],
  ).sort()
  const reach = FAR_APART * Math.sqrt(typical[typical.length >> 1])
  const farCount = gaps.reduce((sum, gap) => sum + Number(gap > reach), 0)
  return farCount > gaps.length / 4 ? {anchors, gaps, homes, cellCount: count} : undefined
}

const samplePoints = (engine: Engine, rows: Uint32Array, count: number): ReturnType<Engine['points']> =>
  engine.points(spreadRows(rows.length, count).map((at) => rows[at]))

/** Into shells, into cells around some of the rows, or not at all. */
async function divide(
  engine: Engine,
  question: Question,
  rows: Uint32Array,
  anchor: Float32Array,
): Promise<Division | undefined> {
  const mostCount = Math.min(MAX_CELLS, Math.floor(rows.length / engine.rowTileSize / TILES_A_CELL))
  if (mostCount < 2) return undefined
  // Other rows than those that the anchor was made of.
  const bandShare =
    question.limit < NO_LIMIT
      ? bandShareOf(await samplePoints(engine, rows, 2 * CENTRE_SAMPLE_COUNT), anchor, question.limit)
      : 1
  const count = Math.min(mostCellsFor(question), mostCount)
  const triesCells = count > 1 && bandShare > MAX_BAND_SHARE.overCells
  const drawn = triesCells ? await drawCells(engine, await samplePoints(engine, rows, count), count) : undefined
  if (drawn || bandShare > MAX_BAND_SHARE.overNone) return drawn
  const [homes, cellCount] = [await engine.homes(anchor), Math.min(mostCount, shellCountFor(bandShare))]
  const edges = edgesOf(homes, rows, cellCount)
  return {anchors: anchor, gaps: new Float64Array(), edges, cellCount, homes: intoShells(homes, edges)}
}

export async function cutIntoTiles(chunk: Chunk, engine: Engine, question: Question): Promise<Tiles> {
  const {rowTileSize} = engine
  const pointLength = pointLengthOf(question.space)
  const useful = usefulRows(chunk, await engine.twins(), question)
  const {rows} = useful
  // A dot product is no distance, so its rows have no centre and no cells.
  const sample = question.isDot ? undefined : await samplePoints(engine, rows, CENTRE_SAMPLE_COUNT)
  const centre = sample ? medianPoint(sample, pointLength) : new Float32Array(pointLength)
  const {
    anchors = new Float32Array(),
    gaps = new Float64Array(1),
    edges,
    cellCount = 1,
    homes = new Uint32Array(2 * chunk.rowCount),
  } = (sample && (await divide(engine, question, rows, anchorAmong(sample, centre)))) ?? {}

  const squares = distancesOf(homes)
  const [sizes, farthest] = [new Uint32Array(cellCount), new Float32Array(cellCount)]
  const nearest = new Float32Array(cellCount).fill(Infinity)
  for (const row of rows) {
    sizes[homes[2 * row]]++
    nearest[homes[2 * row]] = Math.min(nearest[homes[2 * row]], squares[2 * row + 1])
    farthest[homes[2 * row]] = Math.max(farthest[homes[2 * row]], squares[2 * row + 1])
  }
  let tileCount = 0
  const cells = Array.from(sizes, (size, cell): Cell => {
    const firstTile = tileCount
    tileCount += Math.ceil(size / rowTileSize)
    const [innerRadius, radius] = [Math.sqrt(nearest[cell]), Math.sqrt(farthest[cell])]
    return {innerRadius, radius, firstTile, tileCount: tileCount - firstTile}
  })
  const [order, globalRows] = [0, 1].map(() => new Uint32Array(tileCount * rowTileSize).fill(NONE))
  const next = cells.map(({firstTile}) => firstTile * rowTileSize)
  for (let at = 0; at < rows.length; at++) {
    const position = next[homes[2 * rows[at]]]++
    order[position] = rows[at]
    globalRows[position] = useful.globalRows[at]
  }
  return {order, globalRows, centre, anchors, gaps, edges, cells, rounds: roundsOf(cells)}
}
