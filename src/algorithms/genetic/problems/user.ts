import {randomUUID} from 'node:crypto'
import {dirname, isAbsolute, join, resolve} from 'node:path'
import {refuseFlag} from '../../../core/errors.ts'
import type {Run} from '../../../core/run.ts'
import type {FormatOptions} from '../../../core/table.ts'
import {withFleetFor} from '../../../primitives/user-code/backend.ts'
import {type LoadedModule, loadUserModule} from '../../../primitives/user-code/load.ts'
import {blameUser, callUser, evaluateUserModule, userFault} from '../../../primitives/user-code/module.ts'
import {locateWgsl} from '../../../primitives/user-code/wgsl.ts'
import {inUserTerms} from '../genome.ts'
import {GENETIC_KERNELS} from '../kernel-sources.ts'
import type {Tuning} from '../settings.ts'
import {type GeneticOptions, type GeneticResult, solve, type Task} from '../solve.ts'
import {readProblemText, TextTable} from './table.ts'
import {localProblems, type ProblemData, type ProblemSettings} from './user-fitness.ts'
import {DefinitionChecker, type DefinitionTable, type ProblemDefinition} from './user-schema.ts'
import {chooseSettings, dataWithSettings} from './user-settings.ts'

/** `best` is a text for a genome of symbols, and otherwise the genes as the fitness function saw them. */
export type ProblemResult = GeneticResult<string | number[]>

export interface ProblemOptions extends GeneticOptions<ProblemResult>, FormatOptions {
  /** A table to read in place of the one that the problem names. */
  table?: string
  /** Values for the problem's `settings`, or for numbers in its `data`. */
  settings?: ProblemSettings
}

type UserTask = Task<{best: string | number[]; fitness: number}>

interface Opened extends LoadedModule {
  definition: ProblemDefinition
  checker: DefinitionChecker
}

const OBJECT_NAME = 'The problem'

/** A function as an expression. A method's text is none. */
function functionText(value: unknown): string {
  if (typeof value !== 'function') return JSON.stringify(value)
  const text = String(value)
  return /^(async\s*)?(function\b|\(|[\w$]+\s*=>)/.test(text) ? text : `Object.values({${text}})[0]`
}

/** Other processes get the text of an object's functions, without the variables around them. */
function openObject(object: unknown): Opened {
  const checker = new DefinitionChecker(OBJECT_NAME, '')
  const {fitness, command} = checker.definition(object) as Record<'fitness' | 'command', unknown>
  const code = `exports.fitness = ${functionText(fitness)}; exports.command = ${functionText(command)}`
  return {module: {file: OBJECT_NAME, code}, source: '', checker, definition: object as ProblemDefinition}
}

async function openFile(file: string): Promise<Opened> {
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
    : TextTable.of(await readProblemText(path, options, run), {...options, onBadRow: 'error'}, run)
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

async function dataOf(
  {module, definition: {data = {}}, checker}: Opened,
  settings: ProblemSettings,
  table?: TextTable,
): Promise<ProblemData> {
  try {
    return checker.data(typeof data === 'function' ? await data(viewOf(table, module.file), settings) : data)
  } catch (error) {
    throw blameUser(module, error)
  }
}

/** A score that is waited for takes thousands of times as long, so the search is smaller. */
function slowDefaults({population = 64}: Tuning, geneCount: number): Tuning {
  return {population, islands: Math.max(1, Math.min(16, population >> 4)), migrationInterval: 5, stall: 20 + geneCount}
}

async function readTask(problem: Opened, id: string, options: ProblemOptions, run: Run): Promise<UserTask> {
  const {module, definition, checker} = problem
  const table = await openTable(problem, options, run)
  const settings = chooseSettings(definition.settings, options.settings)
  const data = dataWithSettings(module.file, await dataOf(problem, settings, table), settings, options.settings)
  const shape = definition.genome
  const genome = checker.genome(typeof shape === 'function' ? callUser(module, () => shape(data, settings)) : shape)
  const wgsl = definition.wgsl === undefined ? undefined : locateWgsl(problem, definition.wgsl)
  const constantCount = Object.values(data).reduce(
    (sum: number, value) =>
      sum + (typeof value === 'number' ? 1 : Array.isArray(value) ? value.flat().length : value.length),
    0,
  )
  const {command, concurrency = command ? options.threads : undefined} = definition
  const isAwaited =
    Boolean(command ?? definition.concurrency) || definition.fitness?.constructor.name === 'AsyncFunction'
  const {defaults = {}} = definition
  const base =
    isAwaited && !wgsl ? slowDefaults({population: options.population ?? defaults.population}, genome.length) : {}
  if ((defaults.generations ?? defaults.timeLimitMs) !== undefined) delete base.stall
  const codes = [module, ...(module.imported ?? [])].map(({code}) => code)
  const isObject = module.file === OBJECT_NAME
  return {
    job: 'ga run',
    identity: {
      'the problem file': new TextEncoder().encode(codes.join('\n') + (isObject ? definition.wgsl : '')),
      '--set': definition.settings && settings,
      "the problem's data": data,
      'the genome': genome,
    },
    input: table && {path: table.path, rows: table.cells.rows.length},
    genome,
    direction: definition.direction,
    objective: {kind: 'user', module, wgsl, data, settings, concurrency, id, folder: resolve(dirname(module.file))},
    needsCallingThread: isAwaited || isObject,
    // A device gives f32.
    exactDecimals: wgsl ? undefined : 0,
    defaults: {...base, ...defaults},
    operationCount: (definition.fitness ?? command) ? 20 * genome.length + 4 * constantCount : Infinity,
    answer: (genes, fitness) => ({best: inUserTerms(genome, genes), fitness}),
  }
}

/** Evolves a problem, or the one that a JavaScript or TypeScript file defines. It travels to the workers by itself. */
export async function evolveProblem(given: string | object, options: ProblemOptions = {}): Promise<ProblemResult> {
  const problem = typeof given === 'string' ? await openFile(given) : openObject(given)
  const {module, definition} = problem
  const lacks = definition.wgsl === undefined ? 'WGSL fitness' : undefined
  return withFleetFor({file: module.file, lacks}, GENETIC_KERNELS, options, async (fleet, run) => {
    const id = randomUUID()
    localProblems.set(id, {definition: typeof given === 'string' ? undefined : definition, signal: run.signal})
    try {
      return await solve(await run.stage('read', () => readTask(problem, id, options, run)), options, fleet, run)
    } finally {
      localProblems.delete(id)
    }
  })
}
