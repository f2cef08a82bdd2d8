import {Flags} from '@oclif/core'
import {MAX_EXAMPLES, METRICS, MISSING_RULES} from '../../src/algorithms/kmeans/types.ts'
import {refuseFlag, UserError} from '../../src/core/errors.ts'
import {Run} from '../../src/core/run.ts'
import {GpumineCommand} from '../shared/command.ts'
import {countFlag, numberFlag} from '../shared/flag-values.ts'
import {checkpointFlags, checkpointOptions, jobFlags, jobOptions} from '../shared/job-flags.ts'
import {columnFlags, fileArgument, formatFlags, formatOptions, outputFlag} from '../shared/table-flags.ts'
import {assignmentFlags, assignmentOptions} from './flags.ts'
import {clustersFlag} from './range.ts'

const outFlag = Flags.custom({helpGroup: 'OUTPUT', helpValue: 'OUT'})

export class KMeans extends GpumineCommand {
  static override summary = 'Group the rows of a table into k clusters.'
  static override description = "Prints the centroids as CSV, in the file's own units. Clusters count from 0."
  static override examples = [
    'gpumine kmeans datasets/iris.csv -k 3',
    'gpumine kmeans datasets/wine.csv -k 2..8 --standardize --report wine.html',
    'gpumine kmeans datasets/wine.csv -k 3 --exclude cultivar --standardize --restarts 10 --model wine-clusters.json',
    'gpumine kmeans datasets/iris.csv -k 3 --assignments - --keep species --workers 2',
  ]
  static override args = {file: fileArgument}
  static override flags = {
    clusters: clustersFlag({
      char: 'k',
      summary:
        'How many clusters: 8, or as many as --init gives. A range such as 2..20 scores each k and suggests one.',
    }),
    init: Flags.string({
      default: 'kmeans++',
      helpValue: 'kmeans++|random|FILE',
      summary: 'How to start. A file holds k rows of the chosen columns, or earlier centroids or a model.',
    }),
    'max-iter': countFlag({default: 300, min: 1, summary: 'The most iterations of one start.'}),
    tol: numberFlag({
      default: 1e-4,
      min: 0,
      helpValue: 'X',
      summary: "Stop once the centroids' summed squared shift is within this share of the mean column variance.",
    }),
    restarts: countFlag({default: 1, min: 1, summary: 'Starts in all. The lowest inertia wins.'}),
    standardize: Flags.boolean({summary: 'Give every column the variance 1.'}),
    weights: Flags.string({helpValue: 'COLUMN', summary: 'The column that says how much each row counts.'}),
    metric: Flags.option({options: METRICS})({default: 'euclidean', summary: 'cosine clusters directions alone.'}),
    missing: Flags.option({options: MISSING_RULES})({
      default: 'error',
      summary: "What a missing cell does: stop the job, drop its row, or take its column's mean.",
    }),
    ...columnFlags,
    model: outFlag({
      summary: 'Save the model, as JSON or .safetensors. - puts it on stdout in place of the centroids.',
    }),
    assignments: outFlag({summary: "Write each row's cluster. - puts them on stdout in place of the centroids."}),
    examples: countFlag({
      helpGroup: 'OUTPUT',
      min: 1,
      max: MAX_EXAMPLES,
      summary: 'Add to --json and --report so many rows nearest to each centroid.',
    }),
    ...assignmentFlags,
    output: outputFlag,
    ...jobFlags,
    ...checkpointFlags,
    ...formatFlags,
  }

  async run(): Promise<void> {
    const {args, flags} = await this.parse(KMeans)
    this.checkOutputs(flags)
    if (flags.examples !== undefined && !flags.json && flags.report === undefined) {
      refuseFlag('--examples adds to the reports, but none is written.', 'Pass --json, or --report OUT.html.')
    }
    const {init, tol, restarts, standardize, weights, metric, missing, columns, exclude} = flags
    const options = {
      ...assignmentOptions(flags),
      ...jobOptions(flags),
      ...formatOptions(flags),
      ...checkpointOptions(flags),
      ...this.runOptions(flags),
      init,
      tol,
      restarts,
      standardize,
      weights,
      metric,
      missing,
      columns,
      exclude,
      examples: flags.examples,
      maxIter: flags['max-iter'],
    }
    const {clusters: k, output = '-'} = flags
    const isStdoutTaken = flags.json || flags.model === '-' || flags.assignments === '-'
    const common = {
      ...options,
      output: output === '-' && isStdoutTaken ? undefined : this.csvTarget(output),
      model: flags.model === '-' ? this.print : flags.model,
      assignments: this.csvTarget(flags.assignments),
    }

    if (typeof k === 'object') {
      const {chooseK} = await import('../../src/algorithms/kmeans/library-range.ts')
      const report = await chooseK(args.file ?? [], {...common, k})
      const verb = flags.model === undefined && flags.assignments === undefined ? 'Try' : 'Used'
      options.onNote?.({code: 'suggestion', message: `${verb} -k ${report.suggestion.k}. ${report.suggestion.reason}`})
      if (flags.json) await this.printJson(report)
      return
    }
    const {kmeansReport} = await import('../../src/algorithms/kmeans/library.ts')
    const report = await kmeansReport(args.file ?? [], {...common, k})
    if (!flags.json) return
    const {writeInPieces} = await import('../../src/algorithms/kmeans/json-pieces.ts')
    await writeInPieces(report, {
      matrices: ['centroids'],
      serialize: (all) => `${JSON.stringify(all)}\n`,
      write: this.print,
      run: new Run(),
      threads: flags.threads,
    })
  }

  private checkOutputs(
    flags: Partial<Record<'model' | 'assignments', string> & Record<'json' | 'append' | 'distance', boolean>>,
  ): void {
    const {json = false, model, assignments} = flags
    if (model !== undefined) this.requireFileWithJson(json, model, 'the model', '--model')
    if (assignments !== undefined) this.requireFileWithJson(json, assignments, 'the assignments', '--assignments')
    if (assignments === undefined && (flags.append || flags.distance)) {
      throw new UserError(
        `${flags.append ? '--append' : '--distance'} adds to the assignments, but none are written.`,
        {
          code: 'bad-flag',
          cure: 'Pass --assignments OUT, or --assignments - for stdout.',
        },
      )
    }
  }
}
