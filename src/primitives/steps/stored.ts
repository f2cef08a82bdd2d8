// The steps that a model remembers. docs/formats.md describes them.
import type {DoneStep} from '../../core/stages.ts'
import type {Schema} from '../../core/table.ts'
import {allNames} from '../../table/columns.ts'
import type {Components} from '../pca/components.ts'
import type {StoredType} from './stored-types.ts'

/** Names of columns. */
interface Effect {
  reads: string[]
  makes: string[]
}

interface SqlEffect extends Effect {
  /** Of `reads`. */
  types: StoredType[]
}

export interface StoredDerive extends SqlEffect {
  derive: string
}

export interface StoredOneHot extends SqlEffect {
  /** As it was given. `reads` has the names. */
  oneHot: string
  /** By column. */
  values: string[][]
}

export interface StoredPca extends Effect, Components {
  pca: number
  missing: 'error' | 'drop'
}

export type StoredStep = StoredDerive | StoredOneHot | StoredPca

/** A model has both fields or neither. */
export interface Remembered {
  /** Every column before the first of `steps`. */
  sourceColumns?: string[]
  steps?: StoredStep[]
}

/** Those that follow the last step which changes what a row is, or needs another file. */
export function rememberedOf(
  done: readonly DoneStep[],
  fitted: (step: DoneStep, at: number) => StoredStep | undefined,
): Remembered {
  let [steps, source]: [StoredStep[], Schema?] = [[]]
  for (const [at, each] of done.entries()) {
    if ('where' in each.step || 'sample' in each.step) continue
    const stored = fitted(each, at)
    source = stored && (source ?? each.before)
    steps = stored ? [...steps, stored] : []
  }
  return source ? {sourceColumns: allNames(source), steps} : {}
}

/** A model with steps takes `version`, which an older gpumine refuses. One without stays as it is. */
export const withRemembered = <Model extends {version: number}>(
  model: Model,
  remembered: Remembered | undefined,
  version: Model['version'],
): Model => (remembered?.steps ? {...model, version, ...remembered} : model)
