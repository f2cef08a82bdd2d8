import {Flags} from '@oclif/core'
import {GpumineCommand} from '../shared/command.ts'
import {jobFlags, jobOptions} from '../shared/job-flags.ts'
import {standardizeFlag} from '../shared/standardize-flag.ts'
import {fileArgument, formatFlags, formatOptions, modelArgument, outputFlag} from '../shared/table-flags.ts'
import {assignmentFlags, assignmentOptions} from './flags.ts'

export class KMeansPredict extends GpumineCommand {
  static override summary = "Find each row's cluster with a k-means model."
  static override description = "Prints CSV with one line for each input record, in the input's order."
  static override examples = [
    'gpumine kmeans datasets/iris.csv -k 3 --model iris-clusters.json',
    'gpumine kmeans predict iris-clusters.json datasets/iris.csv --keep species --distance',
  ]
  static override args = {model: modelArgument, file: fileArgument}
  static override flags = {
    outliers: Flags.string({
      helpGroup: 'OUTPUT',
      helpValue: 'SHARE',
      summary: 'Mark rows beyond the distance that this share of the training rows exceeded, such as 1%.',
    }),
    ...assignmentFlags,
    output: outputFlag,
    ...jobFlags,
    ...formatFlags,
    standardize: standardizeFlag,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(KMeansPredict)
    const {output = '-'} = flags
    this.requireFileWithJson(flags.json, output, 'the assignments', '--output')
    const {predictKMeans} = await import('../../src/algorithms/kmeans/library-predict.ts')
    const options = {
      ...jobOptions(flags),
      ...formatOptions(flags),
      standardize: flags.standardize,
      ...assignmentOptions(flags),
      ...this.runOptions(flags),
      outliers: flags.outliers,
    }
    const {report} = await predictKMeans(args.model, args.file ?? [], {...options, output: this.csvTarget(output)})
    if (flags.json) await this.printJson(report)
  }
}
