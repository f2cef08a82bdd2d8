// Chooses the pairs of tiles that a batch of queries must visit.
import {valueOf} from '../quantiles/keys.ts'
import {type Engine, type Homes, LIST_WORDS, type List, MAX_TILE_PAIRS} from './engine.ts'
import {NONE} from './passes.ts'
import {distancesOf, type Tiles} from './tiles.ts'

/** These cover the rounding of the distances in a bound, and squares that vanish. */
const MARGIN = 1.001
const FLOOR = 2 ** -40

/** The queries of one tile that share a cell. */
interface Stretch {
  cell: number
  from: number
  to: number
  /** From the cell's anchor to the farthest place where one of them can still find a neighbour. */
  span: number
}

interface QueryTile {
  stretches: Stretch[]
  /** Rows from this one on are no neighbours. */
  endRow: number
}

export class Route {
  /** By position, the query. They are sorted by cell, so that those of one tile skip the same cells. */
  readonly order: Uint32Array
  private readonly tiles: Tiles
  private readonly rowTileSize: number
  private readonly squares: Float32Array
  private readonly pairWords = new Uint32Array(2 * MAX_TILE_PAIRS)
  private readonly queryTiles: QueryTile[] = []

  /** With `endRows`, a query wants only the rows before its own. */
  constructor(tiles: Tiles, {rowTileSize, queryTileSize}: Engine, homes: Homes, endRows?: Uint32Array) {
    const queryCount = homes.length / 2
    this.tiles = tiles
    this.rowTileSize = rowTileSize
    this.squares = distancesOf(homes)
    this.order = new Uint32Array(Math.ceil(queryCount / queryTileSize) * queryTileSize).fill(NONE)
    const starts = new Uint32Array(tiles.cells.length + 1)
    for (let query = 0; query < queryCount; query++) starts[homes[2 * query] + 1]++
    for (let cell = 1; cell < starts.length; cell++) starts[cell] += starts[cell - 1]
    for (let query = 0; query < queryCount; query++) this.order[starts[homes[2 * query]]++] = query

    for (let position = 0; position < queryCount; position++) {
      const query = this.order[position]
      const tile = (this.queryTiles[Math.floor(position / queryTileSize)] ??= {stretches: [], endRow: 0})
      const last = tile.stretches.at(-1)
      if (last?.cell === homes[2 * query]) last.to++
      else tile.stretches.push({cell: homes[2 * query], from: position, to: position + 1, span: Infinity})
      tile.endRow = Math.max(tile.endRow, endRows?.[query] ?? NONE)
    }
  }

  /** The first tile of each query's own cell, which gives it a limit to start from. */
  seeds(): Uint32Array {
    const pairs = this.queryTiles.flatMap(({stretches}, queryTile) =>
      stretches.flatMap(({cell}) =>
        this.tiles.cells[cell].tileCount > 0 ? [queryTile, this.tiles.cells[cell].firstTile] : [],
      ),
    )
    return Uint32Array.from(pairs)
  }

  /** The pairs of these rounds, but for the seeds and what the limits in `lists` rule out. Pairs that share rows lie together. */
  *pairs(rounds: Tiles['rounds'], lists: List): Generator<Uint32Array> {
    const {queryTiles, rowTileSize} = this
    const {cells, globalRows} = this.tiles
    if (cells.length > 1) this.measureSpans(lists)
    let end = 0
    for (const [cell, rowTiles] of rounds.flatMap((round) => [...round])) {
      const visitors = this.visitorsOf(cell)
      for (const rowTile of rowTiles) {
        if (end + 2 * visitors.length > this.pairWords.length) {
          yield this.pairWords.subarray(0, end)
          end = 0
        }
        const isSeed = rowTile === cells[cell].firstTile
        const firstRow = globalRows[rowTile * rowTileSize]
        for (const visitor of visitors) {
          const {endRow, stretches} = queryTiles[visitor]
          if (firstRow >= endRow || (isSeed && stretches.some((own) => own.cell === cell))) continue
          this.pairWords[end++] = visitor
          this.pairWords[end++] = rowTile
        }
      }
    }
    yield this.pairWords.subarray(0, end)
  }

  private measureSpans(lists: List): void {
    for (const stretch of this.queryTiles.flatMap(({stretches}) => stretches)) {
      stretch.span = 0
      for (let position = stretch.from; position < stretch.to; position++) {
        const limit = valueOf(lists[LIST_WORDS * position + 1])
        stretch.span = Math.max(stretch.span, Math.sqrt(this.squares[2 * this.order[position] + 1]) + Math.sqrt(limit))
      }
    }
  }

  /**
   * A neighbour lies within the span of the query's anchor. It lies no farther from its own anchor than from that one, nor
   * than its cell's radius. So by the triangle inequality the two anchors are at most the sum apart.
   */
  private visitorsOf(cell: number): number[] {
    const {cells, gaps} = this.tiles
    const {radius} = cells[cell]
    const reaches = ({cell: own, span}: Stretch): boolean =>
      gaps[cell * cells.length + own] <= (span + Math.min(span, radius)) * MARGIN + FLOOR
    const visitors: number[] = []
    for (let tile = 0; tile < this.queryTiles.length; tile++)
      if (this.queryTiles[tile].stretches.some(reaches)) visitors.push(tile)
    return visitors
  }
}
