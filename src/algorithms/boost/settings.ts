// The options of a fit, checked and with their defaults.
import {refuseFlag} from '../../core/errors.ts'
import type {ValidationOptions} from '../../primitives/classifiers/folds.ts'
import {checkValidation} from '../../primitives/classifiers/options.ts'
import {DEFAULTS, MOST_ROUNDS} from './defaults.ts'
import type {FitSettings} from './fit.ts'
import {MOST_DEPTH} from './model.ts'

export interface FitOptions extends Partial<FitSettings>, ValidationOptions {
  /** The most bins of a numeric column. */
  bins?: number
}

export type Settings = FitSettings & ValidationOptions & {bins: number}

/** Kept aside for --early-stop, unless the user says which rows are. */
const STOPPING_HOLDOUT = 0.1

function whole(flag: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value
  return refuseFlag(`${flag} is ${value}.`, `Give a whole number from ${least} to ${most}.`)
}

const share = (flag: string, value: number): number =>
  value > 0 && value <= 1 ? value : refuseFlag(`${flag} is ${value}.`, 'Give a number above 0 and at most 1.')

const amount = (flag: string, value: number): number =>
  value >= 0 && value <= 1e30 ? value : refuseFlag(`${flag} is ${value}.`, 'Give a number from 0 to 1e30.')

export function settingsOf(options: FitOptions): Settings {
  checkValidation(options)
  const given = (name: keyof typeof DEFAULTS): number => options[name] ?? DEFAULTS[name]
  const {earlyStop, holdout, cv, seed = 0} = options
  return {
    trees: whole('--trees', given('trees'), 1, MOST_ROUNDS),
    depth: whole('--depth', given('depth'), 1, MOST_DEPTH),
    learningRate: share('--learning-rate', given('learningRate')),
    l2: amount('--l2', given('l2')),
    minChildWeight: amount('--min-child-weight', given('minChildWeight')),
    bins: whole('--bins', given('bins'), 2, 256),
    subsample: share('--subsample', given('subsample')),
    columnSample: share('--column-sample', given('columnSample')),
    earlyStop: earlyStop === undefined ? undefined : whole('--early-stop', earlyStop, 1, MOST_ROUNDS),
    holdout: holdout ?? (earlyStop !== undefined && cv === undefined ? STOPPING_HOLDOUT : undefined),
    cv,
    seed,
  }
}

/** By flag, as a checkpoint names them. */
export const flagsOf = (settings: Settings): Record<string, unknown> =>
  Object.fromEntries(
    Object.entries(settings).map(([name, value]) => [`--${name.replace(/[A-Z]/, '-$&').toLowerCase()}`, value]),
  )
