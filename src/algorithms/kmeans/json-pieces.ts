// The JSON of a large model, or of its report, would not fit in a string.
import {randomUUID} from 'node:crypto'

const PIECE_VALUES = 2 ** 16

/** The text that `serialize` gives for the document. `matrices` are fields of it, in its own order. */
export function* jsonPieces<Name extends string>(
  document: Record<Name, number[][]>,
  matrices: Name[],
  serialize: (document: object) => string,
): Generator<{text: string; rowCount: number}> {
  const mark = randomUUID()
  const marked = {...document, ...Object.fromEntries(matrices.map((name) => [name, [mark]]))}
  for (const [index, text] of serialize(marked).split(`"${mark}"`).entries()) {
    yield {text, rowCount: 0}
    const rows = document[matrices[index]] ?? []
    const pieceLength = Math.ceil(PIECE_VALUES / (rows[0]?.length ?? 1))
    for (let start = 0; start < rows.length; start += pieceLength) {
      const piece = rows.slice(start, start + pieceLength)
      yield {text: (start > 0 ? ',' : '') + JSON.stringify(piece).slice(1, -1), rowCount: piece.length}
    }
  }
}
