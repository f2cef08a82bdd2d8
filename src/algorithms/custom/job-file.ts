import {UserError} from '../../core/errors.ts'
import {didYouMean} from '../../core/suggest.ts'
import type {Job, Settings} from '../../primitives/sweep/types.ts'
import {type LoadedModule, loadUserModule} from '../../primitives/user-code/load.ts'
import {evaluateUserModule, type UserModule, userFault} from '../../primitives/user-code/module.ts'
import {locateWgsl, type UserWgsl} from '../../primitives/user-code/wgsl.ts'

/** A job file that has been read and checked. */
export interface LoadedJob {
  module: UserModule
  job: Job
  /** By kernel. */
  wgsl: Map<string, UserWgsl | undefined>
}

const JOB_KEYS = ['label', 'missing', 'settings', 'kernels', 'run']
const CURE = 'A job file exports `{kernels, run}`. See docs/jobs.md and examples/jobs/.'

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null

/** What is wrong with a job, and a word on the line to blame. */
function findFault(job: unknown): {message: string; word?: string} | undefined {
  if (!isObject(job) || Object.keys(job).length === 0) return {message: 'it exports no job.'}
  const unknown = Object.keys(job).find((key) => !JOB_KEYS.includes(key))
  if (unknown) return {message: `a job has no "${unknown}".${didYouMean(unknown, JOB_KEYS)}`, word: unknown}
  if (typeof job.run !== 'function') return {message: 'the job has no `run` function.'}
  if (!isObject(job.kernels)) return {message: 'the job has no `kernels`.'}
  for (const [word, kernel] of Object.entries(job.kernels)) {
    if (!isObject(kernel) || (kernel.wgsl ?? kernel.row) === undefined) {
      return {message: `the kernel "${word}" has no \`wgsl\` text and no \`row\` function.`, word}
    }
    if (kernel.wgsl !== undefined && typeof kernel.wgsl !== 'string') {
      return {message: `\`wgsl\` of the kernel "${word}" is not text.`, word}
    }
    if (kernel.row !== undefined && typeof kernel.row !== 'function') {
      return {message: `\`row\` of the kernel "${word}" is not a function.`, word}
    }
  }
  if (![undefined, 'error', 'drop', 'keep'].includes(job.missing as string)) {
    return {message: "`missing` must be 'error', 'drop' or 'keep'.", word: 'missing'}
  }
  return undefined
}

export function checkJob(loaded: LoadedModule): LoadedJob {
  const {module, source} = loaded
  const exported = evaluateUserModule(module)
  const fault = findFault(exported)
  if (fault) {
    const isBlamed = (line: string): boolean => line.split(/\W+/).includes(fault.word ?? 'export')
    const line = source.split('\n').findIndex((text) => !text.trim().startsWith('//') && isBlamed(text)) + 1
    throw userFault(module.file, line || undefined, fault.message, CURE)
  }
  const job = exported as Job
  const wgsl = new Map(
    Object.entries(job.kernels).map(([name, kernel]) => [
      name,
      kernel.wgsl === undefined ? undefined : locateWgsl(loaded, kernel.wgsl),
    ]),
  )
  return {module, job, wgsl}
}

export async function loadJob(file: string): Promise<LoadedJob> {
  return checkJob(await loadUserModule(file, 'job file'))
}

function parseSetting(text: string, type: string): Settings[string] {
  if (type === 'number' && text.trim() !== '' && Number.isFinite(Number(text))) return Number(text)
  return type === 'boolean' && (text === 'true' || text === 'false') ? text === 'true' : text
}

/** The job's defaults with the user's values in their place. Text becomes the type of the default. */
export function chooseSettings({job, module}: LoadedJob, given: Settings = {}): Settings {
  const settings = {...job.settings}
  const names = Object.keys(settings)
  for (const [name, value] of Object.entries(given)) {
    if (!names.includes(name)) {
      throw new UserError(`${module.file} has no setting "${name}".${didYouMean(name, names)}`, {
        code: 'bad-flag',
        cure: names.length > 0 ? `Its settings are ${names.join(', ')}.` : 'Leave out --set.',
      })
    }
    const type = typeof settings[name]
    settings[name] = typeof value === 'string' ? parseSetting(value, type) : value
    if (typeof settings[name] === type) continue
    throw new UserError(`The setting "${name}" is a ${type}, but it was given "${value}".`, {
      code: 'bad-flag',
      cure: `For example: --set ${name}=${job.settings?.[name]}`,
    })
  }
  return settings
}
