// Each job with the files that it writes.
import {withTableOutput} from '../../formats/writing/table-output.ts'
import {type ReportOptions, type TableTarget, withReport} from '../../output/targets.ts'
import type * as pages from './page.ts'
import * as knapsack from './problems/knapsack.ts'
import * as text from './problems/text.ts'
import * as tour from './problems/tour.ts'
import type * as user from './problems/user.ts'
import type {ProblemData, ProblemSettings} from './problems/user-fitness.ts'
import type {ProblemDefinition} from './problems/user-schema.ts'
import type {GeneticOptions, GeneticResult} from './solve.ts'

export interface OutputOptions extends ReportOptions {
  /** Where to write the best and the mean fitness of each generation. */
  history?: TableTarget
}

export interface TextOptions extends text.TextOptions, OutputOptions {}
export interface TspOptions extends tour.TspOptions, OutputOptions {}
export interface KnapsackOptions extends knapsack.KnapsackOptions, OutputOptions {}
export interface ProblemOptions extends user.ProblemOptions, OutputOptions {}

const HISTORY_COLUMNS = [
  {name: 'generation', kind: 'integer'},
  {name: 'best', kind: 'number'},
  {name: 'mean', kind: 'number'},
] as const

function withOutputs<Result extends GeneticResult<unknown>, Options extends GeneticOptions<Result> & OutputOptions>(
  options: Options,
  job: (options: Options) => Promise<Result>,
  draw: (page: typeof pages, result: Result) => string,
): Promise<Result> {
  // It gets no signal, because an interrupted run has a history too.
  const withHistory = (): Promise<Result> =>
    withTableOutput(options.history, {onWarning: options.onWarning}, (output) => {
      const onResult = async (result: Result): Promise<void> => {
        const {best, mean} = result.history
        await output?.writeTable({columns: HISTORY_COLUMNS, rows: best.map((value, at) => [at, value, mean[at]])})
        await options.onResult?.(result)
      }
      return job({...options, onResult})
    })
  return withReport(options, withHistory, async (result) => draw(await import('./page.ts'), result))
}

/** `gpumine ga hello-world` */
export function evolveText(options: TextOptions = {}): Promise<text.TextResult> {
  return withOutputs(options, text.evolveText, (page, result) => page.evolutionPage('Evolving a text', result))
}

/** `gpumine ga tsp` */
export function solveTsp(file: string | undefined, options: TspOptions = {}): Promise<tour.TspResult> {
  return withOutputs(
    options,
    (all) => tour.solveTsp(file, all),
    (page, result) => page.tourPage(result),
  )
}

/** `gpumine ga knapsack` */
export function solveKnapsack(
  file: string | undefined,
  options: KnapsackOptions = {},
): Promise<knapsack.KnapsackResult> {
  return withOutputs(
    options,
    (all) => knapsack.solveKnapsack(file, all),
    (page, result) => page.knapsackPage(result),
  )
}

/** `gpumine ga run` */
export function evolveProblem<Data extends ProblemData, Settings extends ProblemSettings>(
  problem: string | ProblemDefinition<Data, Settings>,
  options: ProblemOptions = {},
): Promise<user.ProblemResult> {
  return withOutputs(
    options,
    async (all) => (await import('./problems/user.ts')).evolveProblem(problem, all),
    (page, result) => page.evolutionPage(typeof problem === 'string' ? problem : 'Evolving a problem', result),
  )
}
