import {type ReportOptions, withReport} from '../../output/targets.ts'
import * as knapsack from './problems/knapsack.ts'
import * as text from './problems/text.ts'
import * as tour from './problems/tour.ts'
import type * as user from './problems/user.ts'

export interface TextOptions extends text.TextOptions, ReportOptions {}
export interface TspOptions extends tour.TspOptions, ReportOptions {}
export interface KnapsackOptions extends knapsack.KnapsackOptions, ReportOptions {}
export interface ProblemOptions extends user.ProblemOptions, ReportOptions {}

/** `gpumine ga hello-world` */
export function evolveText(options: TextOptions = {}): Promise<text.TextResult> {
  return withReport(
    options,
    () => text.evolveText(options),
    async (result) => (await import('./page.ts')).evolutionPage('Evolving a text', result),
  )
}

/** `gpumine ga tsp` */
export function solveTsp(file: string | undefined, options: TspOptions = {}): Promise<tour.TspResult> {
  return withReport(
    options,
    () => tour.solveTsp(file, options),
    async (result) => (await import('./page.ts')).tourPage(result),
  )
}

/** `gpumine ga knapsack` */
export function solveKnapsack(
  file: string | undefined,
  options: KnapsackOptions = {},
): Promise<knapsack.KnapsackResult> {
  return withReport(
    options,
    () => knapsack.solveKnapsack(file, options),
    async (result) => (await import('./page.ts')).knapsackPage(result),
  )
}

/** `gpumine ga run` */
export function evolveProblem(file: string, options: ProblemOptions = {}): Promise<user.ProblemResult> {
  return withReport(
    options,
    async () => (await import('./problems/user.ts')).evolveProblem(file, options),
    async (result) => (await import('./page.ts')).evolutionPage(file, result),
  )
}
