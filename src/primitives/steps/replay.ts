// Puts a model's steps among those that the user gave, so that each that is needed runs exactly once.
import {isDeepStrictEqual} from 'node:util'
import {refuseFlag} from '../../core/errors.ts'
import type {Run} from '../../core/run.ts'
import {type Step, stepText} from '../../core/steps.ts'
import {folded, quotedNames} from '../../table/columns.ts'
import type {TrainedLayout} from '../../table/find-columns.ts'
import type {Remembered, StoredStep} from './stored.ts'

export type SteppedModel = TrainedLayout & Remembered & {na?: string[]}

/** The same for two spellings of an expression that differ only in blanks, case or the quotes around plain names. */
const plainly = (text: string): string =>
  text.replace(/'[^']*'|[^']+/g, (part) => (part.startsWith("'") ? part : part.replace(/[\s"]+/g, '').toLowerCase()))

const itemsOf = (list: string | readonly (string | number)[]): string =>
  [list].flat().join().split(',').map(folded).sort().join()

function isSame(given: Step, stored: StoredStep): boolean {
  if ('derive' in given) return 'derive' in stored && plainly(given.derive) === plainly(stored.derive)
  if ('pca' in given) return 'pca' in stored && given.pca === stored.pca
  return (
    'oneHot' in given &&
    'oneHot' in stored &&
    [stored.oneHot, stored.reads].map(itemsOf).includes(itemsOf(given.oneHot))
  )
}

/** By given step: the place of the stored step that it repeats, or −1. Training stores its last ones. */
export function matchSteps(given: readonly Step[], stored: readonly StoredStep[]): number[] {
  const matches = given.map(() => -1)
  for (const [place, step] of [...stored.entries()].reverse()) {
    const at = given.findLastIndex((own, index) => matches[index] < 0 && isSame(own, step))
    if (at >= 0) matches[at] = place
  }
  const [other, own] = [
    given.find((step, at) => 'pca' in step && matches[at] < 0),
    stored.find((step) => 'pca' in step),
  ]
  if (other && own && !matches.includes(stored.indexOf(own))) {
    refuseFlag(
      `The model was trained after ${stepText(own)}, and not ${stepText(other)}.`,
      'Leave --pca out: the model has its components.',
    )
  }
  return matches
}

const isInPlace = ({reads, makes}: StoredStep): boolean => makes.some((name) => reads.includes(name))

/** The steps that give `wanted` or that `decide` asks for, and the columns that they start from. */
function trace(
  stored: readonly StoredStep[],
  wanted: Iterable<string>,
  decide = (_step: StoredStep, isNeeded: boolean): boolean => isNeeded,
): {steps: StoredStep[]; sources: string[]} {
  const needed = new Set(wanted)
  const steps = stored.toReversed().filter((step) => {
    if (
      !decide(
        step,
        step.makes.some((name) => needed.has(name)),
      )
    )
      return false
    for (const name of step.makes) needed.delete(name)
    for (const name of step.reads) needed.add(name)
    return true
  })
  return {steps: steps.reverse(), sources: [...needed]}
}

/** The table before the model's steps. Its label is the one column that only the model's label comes from. */
export function sourceLayoutOf(model: SteppedModel, features: readonly string[]): TrainedLayout {
  const {steps, sourceColumns, label} = model
  if (!steps || !sourceColumns) return model
  const used = new Set(trace(steps, features).sources)
  const own = trace(steps, label === undefined ? [] : [label]).sources.filter((name) => !used.has(name))
  return {inputColumns: sourceColumns, label: own.length === 1 ? own[0] : undefined}
}

export interface Situation {
  /** The table's columns where the model's steps begin. */
  names: string[]
  /** Those of them that the user's own --derive has made. */
  derived: string[]
  wanted: string[]
  /** The stored steps that the user gave again: those still to run, and those that the table has been through. */
  repeated?: (StoredStep | undefined)[]
  done?: (StoredStep | undefined)[]
}

/** Whether the table has the very columns that the steps gave in training, where those tell it from the table before. */
function isPrepared({inputColumns, sourceColumns = [], label}: SteppedModel, names: string[]): boolean {
  const keyOf = (list: readonly string[]): string => JSON.stringify(list.filter((name) => name !== label))
  return keyOf(names) === keyOf(inputColumns) && keyOf(names) !== keyOf(sourceColumns)
}

export function chooseSteps(
  model: SteppedModel,
  {names, derived, wanted, repeated = [], done = []}: Situation,
  run: Run,
): ReturnType<typeof trace> {
  const {steps: stored = []} = model
  const hasAll = (list: string[], among: string[]): boolean => list.every((name) => among.includes(name))
  if (repeated.length === 0 && derived.length === 0 && isPrepared(model, names) && hasAll(wanted, names)) {
    run.note('steps-skipped', "The table has the columns that the model's steps make, so they are not run again.")
    return {steps: [], sources: wanted}
  }
  const {steps, sources} = trace(stored, wanted, (step, isNeeded) => {
    if (!isNeeded || repeated.includes(step) || done.includes(step)) return repeated.includes(step)
    const isOwn = hasAll(step.makes, derived)
    if (isInPlace(step)) {
      if (isOwn)
        run.warn(
          'step-follows',
          `The model's ${stepText(step)} runs after your --derive of that column. If they mean the same, leave yours out.`,
        )
      return true
    }
    if (isOwn) run.note('step-replaced', `Your --derive takes the place of the model's ${stepText(step)}.`)
    const lacksSources = (): boolean => !hasAll(trace(stored.slice(0, stored.indexOf(step)), step.reads).sources, names)
    return !isOwn && !(hasAll(step.makes, names) && lacksSources())
  })
  // In training's order, since a table with no names may hold just these.
  const places = new Map(model.sourceColumns?.map((name, place) => [name, place]))
  return {steps, sources: sources.sort((left, right) => (places.get(left) ?? 0) - (places.get(right) ?? 0))}
}

/** A label that a step made can be read off the column that it was made of. */
export function warnOfLeak(
  {steps = [], label, features}: Remembered & {label: string; features: {name: string}[]},
  run: Run,
): void {
  const used = new Set(
    trace(
      steps,
      features.map(({name}) => name),
    ).sources,
  )
  const shared = trace(steps, [label]).sources.filter((name) => used.has(name))
  if (shared.length === 0) return
  const text = `The label "${label}" and the features both come from ${quotedNames(shared)}, which may give the answer away.`
  run.warn('label-leaks', `${text} Leave that out with --exclude.`)
}

/** Loaded rows cannot be taken through a model's steps, so they must have been through the same. */
export function refuseOtherSteps(
  {steps = [], features}: Remembered & {features: {name: string}[]},
  loaded: Remembered,
): void {
  const names = features.map(({name}) => name)
  const [wanted, found] = [steps, loaded.steps ?? []].map((some) => trace(some, names).steps)
  if (wanted.length === 0 || isDeepStrictEqual(wanted, found)) return
  refuseFlag(
    `The rows were not loaded through the model's steps: ${wanted.map(stepText).join(', ')}.`,
    'Call the function of this name on the input, which replays them.',
  )
}
