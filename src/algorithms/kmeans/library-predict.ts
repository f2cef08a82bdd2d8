import {type JobReport, jobReport} from '../../core/job.ts'
import type {Input} from '../../core/table.ts'
import {withFleet} from '../../fleet/job.ts'
import {
  collectBlocks,
  counting,
  type ReportOptions,
  type Target,
  withCsvTarget,
  withReport,
} from '../../output/targets.ts'
import {writeAssignments} from './assignments.ts'
import {KMEANS_KERNELS} from './kernel-sources.ts'
import {type Assignments, assignmentsOf} from './library.ts'
import type * as prediction from './predict.ts'
import {openPrediction} from './predict.ts'
import type {KMeansModel} from './types.ts'

export interface KMeansPredictOptions extends prediction.KMeansPredictOptions, ReportOptions {
  /** Write CSV here, in bounded memory, in place of returning arrays. */
  output?: Target
}

export interface KMeansPrediction extends Assignments {
  report: JobReport
}

/** `gpumine kmeans predict`. The model is a path or a model. */
export function predictKMeans(
  modelOrPath: string | KMeansModel,
  input: Input,
  options: KMeansPredictOptions = {},
): Promise<KMeansPrediction> {
  let sizes: number[]
  const job = (): Promise<KMeansPrediction> =>
    withCsvTarget(options.output, options, (write) =>
      withFleet(KMEANS_KERNELS, options, async (fleet, run) => {
        const {model, layout, stream} = await openPrediction(fleet, run, modelOrPath, input, options)
        sizes = model.sizes.map(() => 0)
        const counted = options.report === undefined ? stream : counting(stream, ({indices}) => indices, sizes)
        const blocks = await run.stage('predict', async () => {
          if (!write) return collectBlocks(counted)
          await writeAssignments(counted, model, layout, write)
          return []
        })
        return {report: jobReport(fleet, run, stream.extent), ...assignmentsOf(blocks, model, options.distance)}
      }),
    )
  return withReport(options, job, async ({report}) =>
    (await import('../../output/report/groups.ts')).predictionPage(
      'k-means predictions',
      [...sizes.keys()].map(String),
      sizes,
      report,
    ),
  )
}
