import type {Run} from '../../core/run.ts'
import {serializeDocument} from '../../output/model-file.ts'
import type {Write} from '../../output/sink.ts'
import type {Target} from '../../output/targets.ts'
import {isSafetensors, writeSafetensors} from './safetensors.ts'
import type {KMeansModel} from './types.ts'

/** Values in one piece of JSON. */
const PIECE_VALUES = 2 ** 16
/** From this many values on, JSON passes 100 MB. */
const MANY_VALUES = 2.5e6

/** The bytes of `serializeDocument`, in pieces, since a large model would not fit in a string. */
async function writeJson(model: KMeansModel, write: Write): Promise<void> {
  const pieceLength = Math.ceil(PIECE_VALUES / model.columns.length)
  if (model.sizes.length <= pieceLength) return write(serializeDocument(model))
  // No other line can start so, because strings are written without line ends.
  const texts = serializeDocument({...model, centroids: [], points: []}).split(/(?<=\n {2}"(?:centroids|points)": \[)/)
  for (const [index, rows] of [model.centroids, model.points, []].entries()) {
    await write(texts[index])
    for (let start = 0; start < rows.length; start += pieceLength) {
      await write((start > 0 ? ',' : '') + JSON.stringify(rows.slice(start, start + pieceLength)).slice(1, -1))
    }
  }
}

export function saveModel(model: KMeansModel, target: Target, write: Write, run: Run): Promise<void> {
  if (isSafetensors(target)) return writeSafetensors(model, write)
  if (model.sizes.length * model.columns.length >= MANY_VALUES) {
    run.note('large-model', 'A model of this size is five times smaller, and far quicker, as --model NAME.safetensors.')
  }
  return writeJson(model, write)
}
