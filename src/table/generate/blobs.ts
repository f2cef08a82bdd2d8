import {UserError} from '../../core/errors.ts'
import {hashKeys} from '../../core/random.ts'
import {Run} from '../../core/run.ts'
import {packed} from '../../formats/writing/cells.ts'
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
  const numbers = Array.from({length: features}, (_, at) => ({name: `x${at + 1}`, isNumeric: true, type: 'DOUBLE'}))
  const columns = labels ? [...numbers, {name: 'blob', isNumeric: false}] : numbers
  const texts = labels ? packed(Array.from({length: k}, (_, blob) => `b${blob}`)) : undefined
  const recipe = {
    columns,
    hasHeader: true,
    spreads: Float64Array.from(columns, ({isNumeric}) => (isNumeric ? 1 : COPIED)),
    templates: [{rowCount: k, values, texts}],
    drawsTemplates: true,
  }
  await writeRepeated(recipe, options, new Run(options))
}
