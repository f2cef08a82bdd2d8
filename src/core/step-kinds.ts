// Checks the library's `steps`, and those that flags and model files give.
import {inspect} from 'node:util'
import {refuseFlag} from './errors.ts'
import {
  COLUMNS,
  either,
  type Kind,
  type Kinds,
  kind,
  MODEL,
  NUMBER,
  PATH,
  SETTINGS,
  STRINGS,
  TEXT,
} from './option-kinds.ts'
import type {Step} from './steps.ts'
import {didYouMean} from './suggest.ts'

const bounded = (expected: string, fits: (value: number) => boolean): Kind => ({
  expected,
  read: (value) => [NUMBER.read(value) as number].find((number) => number !== undefined && fits(number)),
})

const COUNT = bounded('a whole number from 1', (value) => Number.isSafeInteger(value) && value >= 1)
const TEXTS = either(TEXT, STRINGS)
const LISTS = kind(
  'a list of lists of strings',
  (value) => Array.isArray(value) && value.every((list) => STRINGS.read(list)),
)

/** A step is known by any of its members but those that are only `with` another. */
const FORMS: {members: Kinds; with?: Kinds; required?: string}[] = [
  {members: {where: TEXT}},
  {members: {derive: TEXT}},
  {members: {join: PATH}, with: {on: TEXTS}, required: 'on'},
  {members: {sample: bounded('a fraction above 0 and at most 1', (value) => value > 0 && value <= 1)}},
  {members: {oneHot: COLUMNS}, with: {values: LISTS}},
  {members: {pca: COUNT}},
  {members: {apply: MODEL}},
  {members: {groupBy: COLUMNS, aggregate: TEXTS}},
  {members: {sort: TEXT}},
  {members: {limit: COUNT}},
  {members: {sql: TEXT}, with: {tables: SETTINGS}},
]

const NAMES = FORMS.flatMap(({members}) => Object.keys(members))
const CURE = "Give each step as an object, such as {where: 'x > 0'}. See docs/steps.md."

export function checkedStep(given: unknown): Step {
  const entries =
    typeof given === 'object' ? Object.entries(given ?? {}).filter(([, value]) => value !== undefined) : []
  const shown = inspect(given, {maxStringLength: 40, breakLength: Infinity})
  const form = FORMS.find(({members}) => entries.some(([key]) => Object.hasOwn(members, key)))
  if (!form) return refuseFlag(`${shown} is no step.${didYouMean(entries[0]?.[0] ?? '', NAMES)}`, CURE)
  const kinds = {...form.members, ...form.with}
  const read = entries.map(([key, value]) => {
    if (!Object.hasOwn(kinds, key)) refuseFlag(`In the step ${shown}, "${key}" has no place.`, CURE)
    return [
      key,
      kinds[key].read(value) ?? refuseFlag(`In the step ${shown}, "${key}" must be ${kinds[key].expected}.`, CURE),
    ]
  })
  const step = Object.fromEntries(read)
  if (form.required && !(form.required in step)) refuseFlag(`The step ${shown} needs "${form.required}".`, CURE)
  return step as Step
}

export const STEPS: Kind = {
  expected: 'a list of steps',
  read: (value) => (Array.isArray(value) ? value.map(checkedStep) : undefined),
}
