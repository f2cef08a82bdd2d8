import {existsSync} from 'node:fs'
import {UserError} from '../../src/core/errors.ts'
import {didYouMean} from '../../src/core/suggest.ts'

export const commandName = (id: string): string => id.replaceAll(':', ' ')

const FIRST_WORDS = [
  'kmeans',
  'neighbors',
  'dedupe',
  'boost train',
  'boost',
  'bayes train',
  'bayes',
  'ga',
  'run',
  'inspect',
  'convert',
  'generate',
  'doctor',
]

/** The jobs, then the tools around them. */
export function inManualOrder<Entry extends {id: string}>(commands: readonly Entry[]): Entry[] {
  const rankOf = ({id}: Entry): number => [...FIRST_WORDS, ''].findIndex((words) => commandName(id).startsWith(words))
  return commands.toSorted((left, right) => rankOf(left) - rankOf(right))
}

/** Refuses a command that does not exist, with the likeliest one, and turns `help X` into `X --help`. */
export function checkCommandWords(typed: readonly string[], ids: readonly string[]): string[] {
  const argv = typed[0] === 'help' ? [...typed.slice(1), '--help'] : [...typed]
  const [first = '--help', second = '--help'] = argv
  const names = ids.map(commandName)
  const topics = [...new Set(names.map((name) => name.split(' ')[0]))]
  const isHelp = (word: string): boolean => word === '--help' || word === '-h'
  // By likeness with `bayes train`.
  if (first === 'kmeans' && second === 'train' && !existsSync(second)) return argv.toSpliced(1, 1)
  if (isHelp(first) || first === '--version' || ids.includes(first) || names.includes(`${first} ${second}`)) return argv

  const refuse = (message: string, cure: string): never => {
    throw new UserError(message, {code: 'unknown-command', cure})
  }
  if (topics.includes(first)) {
    if (isHelp(second)) return argv
    const own = names.filter((name) => name.startsWith(`${first} `))
    const steps = own.map((name) => name.slice(first.length + 1))
    refuse(`gpumine ${first} has no command "${second}".${didYouMean(second, steps)}`, `Use ${own.join(', ')}.`)
  }
  const cure = 'gpumine --help lists the commands.'
  if (first.startsWith('-')) refuse(`The command must come before ${first}.`, cure)
  const asStep = names.filter((name) => name.endsWith(` ${first}`)).map((name) => `"${name}"`)
  const suggestion = asStep.length > 0 ? ` Did you mean ${asStep.join(' or ')}?` : didYouMean(first, topics)
  return refuse(`gpumine has no command "${first}".${suggestion}`, cure)
}
