import {dirname, isAbsolute, join} from 'node:path'
import {refuseFlag} from '../../../core/errors.ts'
import type {Run} from '../../../core/run.ts'
import type {FormatOptions} from '../../../core/table.ts'
import {withFleetFor} from '../../../primitives/user-code/backend.ts'
import {type LoadedModule, loadUserModule} from '../../../primitives/user-code/load.ts'
import {blameUser, callUser, evaluateUserModule, userFault} from '../../../primitives/user-code/module.ts'
import {locateWgsl} from '../../../primitives/user-code/wgsl.ts'
import type {Genome} from '../genome.ts'
import {GENETIC_KERNELS} from '../kernel-sources.ts'
import {shortestF32} from '../ranking.ts'
import {type GeneticOptions, type GeneticResult, solve, type Task} from '../solve.ts'
import {readProblemText, TextTable} from './table.ts'
import type {ProblemData} from './user-fitness.ts'
import {DefinitionChecker, type DefinitionTable, type ProblemDefinition} from './user-schema.ts'

/** `best` is a text for a genome of symbols, and otherwise the genes as the fitness function saw them. */
export type ProblemResult = GeneticResult<string | number[]>

export interface ProblemOptions extends GeneticOptions<ProblemResult>, FormatOptions {
  /** A table to read in place of the one that the problem names. */
  table?: string
}

type UserTask = Task<{best: string | number[]; fitness: number}>

interface Opened extends LoadedModule {
  definition: ProblemDefinition
  checker: DefinitionChecker
}

async function openProblem(file: string): Promise<Opened> {
  const loaded = await loadUserModule(file, 'problem file')
  const checker = new DefinitionChecker(file, loaded.source)
  return {...loaded, checker, definition: checker.definition(evaluateUserModule(loaded.module))}
}

async function openTable(
  {module, definition}: Opened,
  options: ProblemOptions,
  run: Run,
): Promise<TextTable | undefined> {
  if (options.table !== undefined && typeof definition.data !== 'function') {
    throw userFault(
      module.file,
      undefined,
      `it reads no table, so ${options.table} would not be used.`,
      'Make `data` a function of the table, or leave the table out.',
    )
  }
  const own =
    definition.table === undefined || isAbsolute(definition.table)
      ? definition.table
      : join(dirname(module.file), definition.table)
  const path = options.table ?? own
  return path === undefined
    ? undefined
    : TextTable.of(await readProblemText(path, options), {...options, onBadRow: 'error'}, run)
}

function viewOf(table: TextTable | undefined, file: string): DefinitionTable {
  const present = (): TextTable => {
    if (table) return table
    refuseFlag(`${file} reads a table, and none was given.`, 'Name one after the problem file, or as its `table`.')
  }
  return {
    get names(): string[] {
      return present().names
    },
    get rowCount(): number {
      return present().cells.rows.length
    },
    numbers: (name) => present().numbers([{column: present().column(name, file)}])[0],
    texts(name) {
      const column = present().column(name, file)
      return present().cells.rows.map((cells) => cells[column])
    },
  }
}

async function dataOf({module, definition: {data = {}}, checker}: Opened, table?: TextTable): Promise<ProblemData> {
  try {
    return checker.data(typeof data === 'function' ? await data(viewOf(table, module.file)) : data)
  } catch (error) {
    throw blameUser(module, error)
  }
}

function inUserTerms(genome: Genome, genes: number[]): string | number[] {
  if (genome.type === 'symbols') return genes.map((gene) => genome.alphabet[gene]).join('')
  return genome.type === 'reals' ? genes.map(shortestF32) : genes
}

async function readTask(problem: Opened, options: ProblemOptions, run: Run): Promise<UserTask> {
  const {module, definition, checker} = problem
  const table = await openTable(problem, options, run)
  const data = await dataOf(problem, table)
  const shape = definition.genome
  const genome = checker.genome(typeof shape === 'function' ? callUser(module, () => shape(data)) : shape)
  const wgsl = definition.wgsl === undefined ? undefined : locateWgsl(problem, definition.wgsl)
  const constantCount = Object.values(data).reduce(
    (sum: number, value) =>
      sum + (typeof value === 'number' ? 1 : Array.isArray(value) ? value.flat().length : value.length),
    0,
  )
  return {
    job: 'ga run',
    identity: {
      'the problem file': new TextEncoder().encode(module.code),
      "the problem's data": data,
      'the genome': genome,
    },
    input: table && {path: table.path, rows: table.cells.rows.length},
    genome,
    direction: definition.direction,
    objective: {kind: 'user', module, wgsl, data},
    // A device gives f32.
    exactDecimals: wgsl ? undefined : 0,
    defaults: definition.defaults ?? {},
    operationCount: definition.fitness ? 20 * genome.length + 4 * constantCount : Infinity,
    answer: (genes, fitness) => ({best: inUserTerms(genome, genes), fitness}),
  }
}

/** Evolves the problem that a JavaScript or TypeScript file defines. The file travels to the workers by itself. */
export async function evolveProblem(file: string, options: ProblemOptions = {}): Promise<ProblemResult> {
  const problem = await openProblem(file)
  const lacks = problem.definition.wgsl === undefined ? 'WGSL fitness' : undefined
  return withFleetFor({file, lacks}, GENETIC_KERNELS, options, async (fleet, run) => {
    return solve(await run.stage('read', () => readTask(problem, options, run)), options, fleet, run)
  })
}
