// What `--set` changes in a user's problem: its settings, and the numbers in its data.
import {refuseFlag} from '../../../core/errors.ts'
import {didYouMean} from '../../../core/suggest.ts'
import type {ProblemData, ProblemSettings} from './user-fitness.ts'

/** Text becomes the type of the default. */
function like(name: string, standard: unknown, value: ProblemSettings[string]): ProblemSettings[string] {
  let typed = value
  if (typeof value === 'string' && typeof standard === 'number' && value.trim() !== '') typed = Number(value)
  if (typeof standard === 'boolean' && (value === 'true' || value === 'false')) typed = value === 'true'
  if (typeof typed === typeof standard && (typeof typed !== 'number' || Number.isFinite(typed))) return typed
  const cure = `For example: --set ${name}=${String(standard)}`
  return refuseFlag(`The setting "${name}" is a ${typeof standard}, but it was given "${value}".`, cure)
}

export function chooseSettings(defaults: ProblemSettings = {}, given: ProblemSettings = {}): ProblemSettings {
  const entries = Object.entries(defaults)
  return Object.fromEntries(
    entries.map(([name, standard]) => [
      name,
      Object.hasOwn(given, name) ? like(name, standard, given[name]) : standard,
    ]),
  )
}

/** WGSL sees only `data`, so settings that are numbers or booleans join it, unless it has their names. */
export function dataWithSettings(
  file: string,
  data: ProblemData,
  settings: ProblemSettings,
  given: ProblemSettings = {},
): ProblemData {
  const joined = {...data}
  for (const [name, value] of Object.entries(settings)) {
    if (typeof value !== 'string' && /^[A-Za-z]\w*$/.test(name)) joined[name] ??= Number(value)
  }
  const names = Object.keys({...settings, ...data}).filter((name) => name in settings || typeof data[name] === 'number')
  for (const [name, value] of Object.entries(given)) {
    if (!names.includes(name)) {
      const cure = names.length > 0 ? `Its settings are ${names.join(', ')}.` : 'Add `settings` to the problem.'
      refuseFlag(`${file} has no setting "${name}".${didYouMean(name, names)}`, cure)
    }
    if (!Object.hasOwn(settings, name)) joined[name] = Number(like(name, data[name], value))
  }
  return joined
}
