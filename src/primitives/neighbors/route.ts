// Chooses the pairs of tiles that a batch of queries must visit.
import {valueOf} from '../quantiles/keys.ts'
import {type Engine, type Homes, LIST_WORDS, type List, MAX_TILE_PAIRS, type Strips} from './engine.ts'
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
  /** From the cell's anchor to the nearest and the farthest place where one of them can still find a neighbour. */
  innerSpan: number
  span: number
}

interface QueryTile {
  stretches: Stretch[]
  /** Rows from this one on are no neighbours. */
  endRow: number
}

/** [first, count] for each stretch of consecutive numbers. */
function runsOf(rising: number[]): [number, number][] {
  const runs: [number, number][] = []
  for (const value of rising) {
    const last = runs.at(-1)
    if (last && last[0] + last[1] === value) last[1]++
    else runs.push([value, 1])
  }
  return runs
}

export class Route {
  /** By position, the query. They are sorted by cell, so that those of one tile skip the same cells. */
  readonly order: Uint32Array
  private readonly tiles: Tiles
  private readonly rowTileSize: number
  private readonly squares: Float32Array
  private readonly firstRow: number
  private readonly queryTiles: QueryTile[] = []

  /** No query wants the rows before `firstRow`. With `endRows`, each wants only those before its own. */
  constructor(
    tiles: Tiles,
    {rowTileSize, queryTileSize}: Engine,
    homes: Homes,
    firstRow: number,
    endRows?: Uint32Array,
  ) {
    const queryCount = homes.length / 2
    this.tiles = tiles
    this.firstRow = firstRow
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
      else tile.stretches.push({cell: homes[2 * query], from: position, to: position + 1, innerSpan: 0, span: Infinity})
      tile.endRow = Math.max(tile.endRow, endRows?.[query] ?? NONE)
    }
  }

  /** The first tile of each query's own cell, which gives it a limit to start from. */
  seeds(): Strips {
    return this.queryTiles.flatMap(({stretches}, queryTile) =>
      stretches.flatMap(({cell}) => {
        const {firstTile, tileCount} = this.tiles.cells[cell]
        return tileCount > 0 && this.isWanted(firstTile) ? [firstTile, queryTile, 1] : []
      }),
    )
  }

  /** The pairs of these rounds, but for the seeds and what the limits in `lists` rule out. */
  *strips(rounds: Tiles['rounds'], lists: List): Generator<Strips> {
    const {queryTiles, rowTileSize} = this
    const {cells, globalRows} = this.tiles
    if (cells.length > 1) this.measureSpans(lists)
    const visitorsByCell: number[][] = []
    let [strips, pairCount] = [[] as Strips, 0]
    for (const [cell, rowTiles] of rounds.flatMap((round) => [...round])) {
      const visitors = (visitorsByCell[cell] ??= this.visitorsOf(cell))
      const usualRuns = runsOf(visitors)
      const endRows = visitors.map((visitor) => queryTiles[visitor].endRow)
      const [leastEnd, lastEnd] = [Math.min(...endRows), Math.max(...endRows)]
      for (const rowTile of rowTiles) {
        const firstRow = globalRows[rowTile * rowTileSize]
        if (firstRow >= lastEnd || !this.isWanted(rowTile)) continue
        if (pairCount + visitors.length > MAX_TILE_PAIRS) {
          yield strips
          ;[strips, pairCount] = [[], 0]
        }
        const isSeed = rowTile === cells[cell].firstTile
        const wants = ({endRow, stretches}: QueryTile): boolean =>
          firstRow < endRow && !(isSeed && stretches.some((own) => own.cell === cell))
        const runs =
          firstRow < leastEnd && !isSeed ? usualRuns : runsOf(visitors.filter((tile) => wants(queryTiles[tile])))
        for (const [first, count] of runs) strips.push(rowTile, first, count)
        pairCount += visitors.length
      }
    }
    yield strips
  }

  private isWanted(rowTile: number): boolean {
    return this.tiles.globalRows[(rowTile + 1) * this.rowTileSize - 1] >= this.firstRow
  }

  private measureSpans(lists: List): void {
    // Twice what rounding can do to the distances of a query and a row from an anchor.
    const margin = 1 + (this.tiles.centre.length + 16) * 2 ** -23
    for (const stretch of this.queryTiles.flatMap(({stretches}) => stretches)) {
      ;[stretch.innerSpan, stretch.span] = [Infinity, 0]
      for (let position = stretch.from; position < stretch.to; position++) {
        const reach = Math.sqrt(valueOf(lists[LIST_WORDS * position + 1])) * margin + FLOOR
        const distance = Math.sqrt(this.squares[2 * this.order[position] + 1])
        stretch.innerSpan = Math.min(stretch.innerSpan, distance / margin - reach)
        stretch.span = Math.max(stretch.span, distance * margin + reach)
      }
    }
  }

  /**
   * A neighbour lies within the span of the query's anchor. It lies no farther from its own anchor than from that one, nor
   * than its cell's radius. So by the triangle inequality the two anchors are at most the sum apart. Shells share
   * their anchor, so there the spans alone decide.
   */
  private visitorsOf(cell: number): number[] {
    const {cells, gaps, edges} = this.tiles
    const {innerRadius, radius} = cells[cell]
    const reaches = ({cell: own, innerSpan, span}: Stretch): boolean =>
      edges
        ? innerRadius <= span && radius >= innerSpan
        : gaps[cell * cells.length + own] <= (span + Math.min(span, radius)) * MARGIN + FLOOR
    const visitors: number[] = []
    for (let tile = 0; tile < this.queryTiles.length; tile++)
      if (this.queryTiles[tile].stretches.some(reaches)) visitors.push(tile)
    return visitors
  }
}
