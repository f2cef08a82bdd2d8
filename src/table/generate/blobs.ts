import {UserError} from '../../core/errors.ts'
import {hashKeys} from '../../core/random.ts'
import {Run} from '../../core/run.ts'
import {csvLine} from '../../output/csv.ts'
import {checkGenerateOptions, type GenerateOptions, writeRepeated} from './repeat.ts'
import {COPIED} from './rows.ts'

export interface BlobsOptions extends GenerateOptions {
  features?: number
  k?: number
  /** Add a last column, `blob`, that names each row's blob. */
  labels?: boolean
}

const MAX_CENTRE_CELL_COUNT = 2 ** 22

/** Rows scattered with standard deviation 1 around k centres, which are uniform between −10 and 10. */
export async function generateBlobs(options: BlobsOptions): Promise<void> {
  const {features = 2, k = 3, labels, seed = 0} = options
  checkGenerateOptions(options)
  if (!(Number.isInteger(k * features) && k >= 1 && features >= 1 && k * features <= MAX_CENTRE_CELL_COUNT)) {
    throw new UserError(`-k times --features must be from 1 to the limit of ${MAX_CENTRE_CELL_COUNT}.`, {
      code: 'limit',
      cure: 'Ask for fewer blobs or features.',
    })
  }
  const values = Float64Array.from({length: k * features}, (_, index) => (20 * hashKeys(seed, index)) / 2 ** 32 - 10)
  const names = Array.from({length: features}, (_, feature) => `x${feature + 1}`)
  const blobNames = Array.from({length: labels ? k : 0}, (_, blob) => `b${blob}`)
  let length = 0
  const texts = {
    bytes: Buffer.from(blobNames.join('')),
    ends: Uint32Array.from(blobNames, (name) => (length += name.length)),
  }
  const recipe = {
    header: csvLine(labels ? [...names, 'blob'] : names),
    spreads: Float64Array.from([...names.map(() => 1), ...(labels ? [COPIED] : [])]),
    templates: [{rowCount: k, values, texts: labels ? texts : undefined}],
    drawsTemplates: true,
  }
  await writeRepeated(recipe, options, new Run(options))
}
