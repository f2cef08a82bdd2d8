import type {Run} from '../../core/run.ts'
import {serializeDocument} from '../../output/model-file.ts'
import type {Write} from '../../output/sink.ts'
import type {Target} from '../../output/targets.ts'
import {jsonPieces} from './json-pieces.ts'
import {isSafetensors, writeSafetensors} from './safetensors.ts'
import type {KMeansModel} from './types.ts'

/** From this many values on, JSON passes 100 MB. */
const MANY_VALUES = 2.5e6

async function writeJson(model: KMeansModel, write: Write, run: Run): Promise<void> {
  let done = 0
  for (const {text, rowCount} of jsonPieces(model, ['centroids', 'points'], serializeDocument)) {
    await write(text)
    done += rowCount / 2
    run.progress({stage: 'saving', done: Math.floor(done), total: model.sizes.length, unit: 'centroids'})
  }
}

export function saveModel(model: KMeansModel, target: Target, write: Write, run: Run): Promise<void> {
  if (isSafetensors(target)) return writeSafetensors(model, write)
  if (model.sizes.length * model.columns.length >= MANY_VALUES) {
    run.note('large-model', 'A model of this size is five times smaller, and far quicker, as --model NAME.safetensors.')
  }
  return writeJson(model, write, run)
}
