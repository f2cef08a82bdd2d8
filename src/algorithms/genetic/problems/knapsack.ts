import {refuseFlag} from '../../../core/errors.ts'
import type {Run} from '../../../core/run.ts'
import type {FormatOptions} from '../../../core/table.ts'
import {withFleet} from '../../../fleet/job.ts'
import {GENETIC_KERNELS} from '../kernel-sources.ts'
import {type GeneticOptions, type GeneticResult, solve, type Task} from '../solve.ts'
import {type ItemColumns, readItems} from './knapsack-file.ts'
import {decimalSum, type Items, knapsackOf} from './knapsack-items.ts'
import {type ProblemTable, pickRows} from './table.ts'

interface Packing {
  /** The chosen items, counted from 1. */
  best: number[]
  /** Their value. */
  fitness: number
  weight: number
  capacity: number
}

export interface KnapsackResult extends GeneticResult<number[]>, Packing {
  /** The chosen rows. */
  table: ProblemTable
}

export interface KnapsackOptions extends GeneticOptions<KnapsackResult>, FormatOptions, ItemColumns {
  /** A table needs it. It overrules one in the file. */
  capacity?: number
}

export function knapsackTask(items: Items): Task<Packing> {
  const {values, weights, capacity} = items
  const {objective, order, greedyCount, exactDecimals} = knapsackOf(items)
  return {
    job: 'ga knapsack',
    identity: {'--capacity': capacity, 'the list of items': Float64Array.from([...values, ...weights])},
    genome: {type: 'bits', length: values.length},
    direction: 'maximize',
    objective,
    exactDecimals,
    defaults: {
      population: 16 * 128,
      // Repair undoes most additions, so the rate is set to drop about one packed item.
      mutationRate: 1 / Math.max(8, greedyCount),
      stall: 40 + Math.ceil(2 * Math.sqrt(values.length)),
    },
    operationCount: 4 * values.length,
    answer(genes) {
      const chosen = order.filter((_, gene) => genes[gene] === 1).sort((left, right) => left - right)
      const total = (numbers: number[]): number => decimalSum(chosen.map((item) => numbers[item]))
      return {best: chosen.map((item) => item + 1), fitness: total(values), weight: total(weights), capacity}
    },
  }
}

async function readTask(
  file: string | undefined,
  options: KnapsackOptions,
  run: Run,
): Promise<Task<Packing & {table: ProblemTable}>> {
  const {capacity = 0} = options
  if (!(capacity >= 0 && Number.isFinite(capacity))) {
    refuseFlag(`--capacity cannot be ${capacity}.`, 'Give a number of at least 0.')
  }
  const {items, table, path, droppedCount} = await readItems(file, options, run)
  const task = knapsackTask(items)
  return {
    ...task,
    input: {path, rows: table.rows.length, droppedCount},
    answer(genes, fitness) {
      const packing = task.answer(genes, fitness)
      if (packing.best.length === 0)
        run.warn('nothing-fits', `No item of any value fits a capacity of ${items.capacity}.`)
      return {...packing, table: pickRows(table, packing.best)}
    },
  }
}

/** Chooses the items of most value that fit the capacity together. Without a file it reads stdin. */
export function solveKnapsack(file: string | undefined, options: KnapsackOptions = {}): Promise<KnapsackResult> {
  return withFleet(GENETIC_KERNELS, options, async (fleet, run) =>
    solve(await run.stage('read', () => readTask(file, options, run)), options, fleet, run),
  )
}
