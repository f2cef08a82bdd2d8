import type {Run} from '../../core/run.ts'
import {serializeDocument} from '../../output/model-file.ts'
import type {Write} from '../../output/sink.ts'
import type {Target} from '../../output/targets.ts'
import {writeInPieces} from './json-pieces.ts'
import {isSafetensors, writeSafetensors} from './safetensors.ts'
import type {KMeansModel} from './types.ts'

/** From this many values on, JSON passes 100 MB. */
const MANY_VALUES = 2.5e6

export function saveModel(model: KMeansModel, target: Target, write: Write, run: Run): Promise<void> {
  if (isSafetensors(target)) return writeSafetensors(model, write)
  if (model.sizes.length * model.columns.length >= MANY_VALUES) {
    run.note('large-model', 'A model of this size is five times smaller, and far quicker, as --model NAME.safetensors.')
  }
  // A caller's function gets text, which it may keep.
  const asText: Write = (data) => write(typeof data === 'string' ? data : new TextDecoder().decode(data))
  const matrices = ['centroids', 'points'] as const
  return writeInPieces(model, {
    matrices,
    serialize: serializeDocument,
    write: typeof target === 'string' ? write : asText,
    run,
  })
}
