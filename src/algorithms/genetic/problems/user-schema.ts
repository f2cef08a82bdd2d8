// What a user's problem file may say, and the checks that turn it into a genome and constants.
import * as z from 'zod/mini'
import {userFault} from '../../../primitives/user-code/module.ts'
import type {Genome} from '../genome.ts'
import type {Direction} from '../ranking.ts'
import {TUNING_NAMES, type Tuning} from '../settings.ts'
import type {FitnessDefinition, ProblemData, ProblemSettings} from './user-fitness.ts'

/** One bound for all genes, or one for each. */
type Bounds = number | ArrayLike<number>

export type GenomeDefinition =
  | {type: 'symbols'; length: number; alphabet: string | string[]}
  | {type: 'bits' | 'permutation'; length: number}
  | {type: 'integers' | 'reals'; length: number; min: Bounds; max: Bounds}

/** A table's columns, by name or 1-based position. */
export interface DefinitionTable {
  names: string[]
  rowCount: number
  numbers(column: string | number): number[]
  texts(column: string | number): string[]
}

/** The default export of a problem file, or the library's argument. */
export interface ProblemDefinition<
  Data extends ProblemData = ProblemData,
  Settings extends ProblemSettings = ProblemSettings,
> extends FitnessDefinition<Data, Settings> {
  /** Parameters and their defaults, which `--set` changes. */
  settings?: Settings
  genome: GenomeDefinition | ((data: Data, settings: Settings) => GenomeDefinition)
  direction: Direction
  /** A table for `data` to read, relative to the problem file. */
  table?: string
  /** A function runs once, on the machine that starts the job. */
  data?: Data | ((table: DefinitionTable, settings: Settings) => Data | Promise<Data>)
  /** Declares `fn fitness() -> f32`. */
  wgsl?: string
  /** How many commands or promises one worker waits for at once. */
  concurrency?: number
  /** In place of gpumine's own. Flags overrule them. */
  defaults?: Omit<Tuning, 'seed'>
}

const MOST_GENES = 2 ** 20
/** So that a range's width, and a step within it, stay within 32 bits. */
const MOST_INTEGER = 2 ** 30 - 1
const MOST_REAL = 1e37

const isFunction = (value: unknown): boolean => typeof value === 'function'
const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null && !Array.isArray(value)
const isNumber = (value: unknown): value is number => typeof value === 'number' && Number.isFinite(Math.fround(value))
const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value)
const isNumberList = (value: unknown): value is ArrayLike<number> =>
  isList(value) && value.length > 0 && Array.from(value).every(isNumber)

const isCommand = (value: unknown): boolean =>
  isFunction(value) || ((typeof value === 'string' || Array.isArray(value)) && value.length > 0)
const areSettings = (value: unknown): boolean =>
  isObject(value) && Object.values(value as object).every((one) => ['number', 'string', 'boolean'].includes(typeof one))

function isGrid(value: unknown): boolean {
  if (!Array.isArray(value) || value.length === 0) return false
  return Array.from(value).every((row) => Array.isArray(row) && isNumberList(row) && row.length === value[0].length)
}

const strictObject = <Shape extends z.core.$ZodLooseShape>(shape: Shape): z.ZodMiniObject<Shape, z.core.$strict> =>
  z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `has "${issue.keys[0]}", which is none of ${Object.keys(shape).join(', ')}`
        : 'must be an object',
  })

const definitionSchema = strictObject({
  genome: z.custom(
    (value) => isObject(value) || isFunction(value),
    'must be an object, or a function that returns one',
  ),
  direction: z.enum(['maximize', 'minimize'], 'must be "maximize" or "minimize"'),
  table: z.optional(z.string('must be a path')),
  data: z.optional(
    z.custom((value) => isObject(value) || isFunction(value), 'must be an object, or a function that returns one'),
  ),
  wgsl: z.optional(z.string('must be a string')),
  fitness: z.optional(z.custom(isFunction, 'must be a function')),
  command: z.optional(
    z.custom(isCommand, 'must be a line for the shell, a list of words, or a function that gives one'),
  ),
  concurrency: z.optional(
    z.custom((value) => Number.isInteger(value) && Number(value) >= 1, 'must be a whole number of at least 1'),
  ),
  settings: z.optional(z.custom(areSettings, 'must be an object of numbers, strings and booleans')),
  defaults: z.optional(
    strictObject(
      Object.fromEntries(TUNING_NAMES.filter((name) => name !== 'seed').map((name) => [name, z.optional(z.unknown())])),
    ),
  ),
})

const length = z.custom<number>(
  (value) => isNumber(value) && Number.isInteger(value) && value >= 1 && value <= MOST_GENES,
  `must be a whole number from 1 to ${MOST_GENES}`,
)
const bounds = z.custom<Bounds>(
  (value) => isNumber(value) || isNumberList(value),
  'must be a number, or a list with one for each gene',
)
const alphabet = z.union([z.string(), z.array(z.string())], 'must be a string or a list of strings')

const genomeSchema = z.discriminatedUnion(
  'type',
  [
    strictObject({type: z.literal('symbols'), length, alphabet}),
    strictObject({type: z.enum(['bits', 'permutation']), length}),
    strictObject({type: z.enum(['integers', 'reals']), length, min: bounds, max: bounds}),
  ],
  'must be one of symbols, bits, integers, reals, permutation',
)

const CURE = 'Correct the file. `gpumine ga run --help` shows what it holds.'

export class DefinitionChecker {
  private readonly file: string
  private readonly sourceLines: string[]

  constructor(file: string, source: string) {
    this.file = file
    this.sourceLines = source.split(/\r\n?|\n/)
  }

  definition(exported: unknown): ProblemDefinition {
    const definition = this.parse(definitionSchema, exported, []) as ProblemDefinition
    if (definition.wgsl === undefined && !definition.fitness && !definition.command)
      this.refuse([], 'has no fitness: give `wgsl`, `fitness` or `command`')
    if (definition.fitness && definition.command) this.refuse(['command'], 'takes the place of `fitness`: give one')
    if (definition.table !== undefined && !isFunction(definition.data))
      this.refuse(['table'], 'is read only where `data` is a function')
    return definition
  }

  data(value: unknown): ProblemData {
    if (!isObject(value)) this.refuse(['data'], 'must return an object')
    const entries = Object.entries(value as object).map(([name, constant]) => {
      if (!/^[A-Za-z]\w*$/.test(name))
        this.refuse(['data', name], 'needs a name of letters, digits and _ that starts with a letter')
      if (!isNumber(constant) && !isNumberList(constant) && !isGrid(constant)) {
        this.refuse(
          ['data', name],
          'must be a finite number, a list of them that is not empty, or a list of equally long lists',
        )
      }
      // WGSL has no integers narrower than 32 bits.
      const isNarrow = ArrayBuffer.isView(constant) && (constant as Int8Array).BYTES_PER_ELEMENT < 4
      return [name, isNarrow ? Int32Array.from(constant as Int8Array) : constant]
    })
    return Object.fromEntries(entries)
  }

  genome(value: unknown): Genome {
    const genome: GenomeDefinition = this.parse(genomeSchema, value, ['genome'])
    if (genome.type === 'symbols') {
      const symbols = Array.from(genome.alphabet)
      if (symbols.length < 2 || new Set(symbols).size < symbols.length)
        this.refuse(['genome', 'alphabet'], 'must hold at least two symbols, each once')
      return {...genome, alphabet: symbols}
    }
    if (!('min' in genome)) return genome
    const [min, max] = (['min', 'max'] as const).map((side) => this.bounds(genome, side))
    const crossed = min.findIndex((least, gene) => least > max[gene])
    if (crossed >= 0) this.refuse(['genome', 'min'], `is above the max for gene ${crossed}`)
    const {length} = genome
    if (genome.type === 'integers')
      return {type: 'integers', length, min: Int32Array.from(min), max: Int32Array.from(max)}
    return {type: 'reals', length, min: Float32Array.from(min), max: Float32Array.from(max)}
  }

  private bounds(genome: Extract<GenomeDefinition, {min: Bounds}>, side: 'min' | 'max'): number[] {
    const given = genome[side]
    const list = typeof given === 'number' ? Array.from({length: genome.length}, () => given) : Array.from(given)
    if (list.length !== genome.length)
      this.refuse(['genome', side], `has ${list.length} bounds for ${genome.length} genes`)
    const isWhole = genome.type === 'integers'
    const most = isWhole ? MOST_INTEGER : MOST_REAL
    if (list.some((bound) => Math.abs(bound) > most || (isWhole && !Number.isInteger(bound)))) {
      this.refuse(['genome', side], `must hold ${isWhole ? 'whole ' : ''}numbers within ±${most}`)
    }
    return list
  }

  private parse<Value>(schema: z.ZodMiniType<Value>, value: unknown, path: string[]): Value {
    const parsed = schema.safeParse(value)
    if (parsed.success) return parsed.data
    // A misspelt name also leaves the right one missing, and says more.
    const {issues} = parsed.error
    const issue = issues.find(({code}) => code === 'unrecognized_keys') ?? issues[0]
    const place = [...path, ...issue.path.map(String)]
    return this.refuse(place, issue.message, issue.code === 'unrecognized_keys' ? [...place, issue.keys[0]] : place)
  }

  /** The line is that of the deepest key on the way that the text spells out. */
  private refuse(path: string[], fault: string, keys = path): never {
    let at = -1
    for (const key of keys.filter((name) => /^\w+$/.test(name))) {
      const pattern = new RegExp(`^(?!\\s*(?://|/?\\*)).*\\b${key}['"]?\\s*[:(=]`)
      at = Math.max(
        at,
        this.sourceLines.findIndex((line, index) => index >= at && pattern.test(line)),
      )
    }
    throw userFault(this.file, at + 1 || undefined, `${path.join('.') || 'the problem'} ${fault}.`, CURE)
  }
}
