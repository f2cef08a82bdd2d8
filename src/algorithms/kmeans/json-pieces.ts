// The JSON of a large model, or of its report, would not fit in a string, and takes one thread longer than the fit.
import {randomUUID} from 'node:crypto'
import {availableParallelism} from 'node:os'
import type {Run} from '../../core/run.ts'
import {Encoders} from '../../formats/writing/encoders.ts'
import type {Write} from '../../output/sink.ts'
import {flattened} from './matrices.ts'

const PIECE_VALUES = 2 ** 15
const MOST_THREADS = 8

interface Options<Name> {
  /** Fields of the document, in its own order. */
  matrices: readonly Name[]
  serialize(this: void, document: object): string
  write: Write
  run: Run
  threads?: number
}

/** Writes the text that `serialize` gives for the document. */
export async function writeInPieces<Name extends string>(
  document: Record<Name, number[][]>,
  {matrices, serialize, write, run, threads}: Options<Name>,
): Promise<void> {
  const [{length: total, 0: first}] = matrices.map((name) => document[name])
  const [width, pieceLength] = [first.length, Math.ceil(PIECE_VALUES / first.length)]
  if (total <= pieceLength) return write(serialize(document))
  const mark = randomUUID()
  const marked = {...document, ...Object.fromEntries(matrices.map((name) => [name, [mark]]))}
  const texts = serialize(marked).split(`"${mark}"`)
  const starts = Array.from({length: Math.ceil(total / pieceLength)}, (_, piece) => piece * pieceLength)
  const encoders = new Encoders(
    'other',
    Math.min(threads ?? Infinity, MOST_THREADS, availableParallelism()),
    run.signal,
  )
  try {
    for (const [index, name] of matrices.entries()) {
      await write(texts[index])
      let done = 0
      const bytesFrom = (start: number): Uint8Array =>
        new Uint8Array(flattened(document[name].slice(start, start + pieceLength), Float64Array).buffer)
      await encoders.each(
        starts,
        (start) => ({to: 'lists', bytes: bytesFrom(start), width}),
        ({bytes}) => {
          run.progress({stage: 'writing', done, total, unit: name})
          done += pieceLength
          return write(bytes.subarray(done > pieceLength ? 0 : 1))
        },
      )
    }
    await write(texts[matrices.length])
  } finally {
    await encoders.close()
  }
}
