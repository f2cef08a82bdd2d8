// The number of each piece's first row. Text must be scanned for that, once more and in front of the parsing.
import type {ParsedBlock} from '../../formats/block-builder.ts'
import type {Task} from '../../formats/pieces.ts'

interface Count {
  rowCount: number
  /** Of the file's latest piece. */
  end?: number
}

export class RowNumbering {
  private readonly parse: (task: Task) => Promise<ParsedBlock[]>
  private latest: Promise<Count>

  constructor(parse: (task: Task) => Promise<ParsedBlock[]>, firstRow = 0) {
    this.parse = parse
    this.latest = Promise.resolve({rowCount: firstRow})
  }

  /** Takes every piece in turn. Its job must ask for no cell. */
  firstRowOf(task: Task): Promise<number> {
    const {piece} = task
    const before = this.latest
    if ('bounds' in piece) {
      const count = piece.bounds[piece.blockCount] - piece.bounds[0]
      this.latest = before.then(({rowCount}) => ({rowCount: rowCount + count}))
    } else {
      // A piece's own bytes would move away to the thread.
      const copy = piece.text instanceof Uint8Array ? {...piece, text: new Uint8Array(piece.text)} : piece
      this.latest = Promise.all([before, this.parse({...task, piece: copy})]).then(
        async ([{rowCount, end}, [guess]]) => {
          const isRight = piece.format !== 'csv' || piece.isStartKnown || end === undefined || guess.start === end
          const [block] = isRight
            ? [guess]
            : await this.parse({...task, piece: {...piece, start: end, isStartKnown: true}})
          return {rowCount: rowCount + block.rowCount, end: block.end}
        },
      )
    }
    this.latest.catch(() => {})
    return before.then(({rowCount}) => rowCount)
  }
}
