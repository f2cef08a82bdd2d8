import {Flags} from '@oclif/core'
import {MAX_COLUMN_COUNT} from '../../src/formats/limits.ts'
import {GpumineCommand} from '../shared/command.ts'
import {countFlag} from '../shared/flag-values.ts'
import {generateFlags, generateOptions, wantsNoBar} from './flags.ts'

export class GenerateBlobs extends GpumineCommand {
  static override summary = 'Write seeded test data: Gaussian blobs.'
  static override description =
    'Centres are uniform between -10 and 10, and rows have standard deviation 1 around them.'
  static override examples = [
    'gpumine generate blobs --rows 10k --features 8 -k 5 --output blobs.csv',
    'gpumine generate blobs --size 1MB --labels --seed 7 --output labelled.csv.gz',
  ]
  static override flags = {
    features: countFlag({default: 2, min: 1, max: MAX_COLUMN_COUNT - 1, summary: 'Number of numeric columns.'}),
    clusters: countFlag({char: 'k', default: 3, min: 1, summary: 'Number of blobs.'}),
    labels: Flags.boolean({summary: "Add a last column that names each row's blob."}),
    ...generateFlags,
  }

  async run(): Promise<void> {
    const {flags} = await this.parse(GenerateBlobs)
    const {generateBlobs} = await import('../../src/table/generate/blobs.ts')
    const {features, clusters: k, labels} = flags
    await generateBlobs({...generateOptions(flags), features, k, labels, ...this.runOptions(wantsNoBar(flags))})
  }
}
