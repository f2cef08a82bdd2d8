// --apply. The models' code lies above this layer, so each entry point hands down the way to load one.
import type {ComputeStep} from '../../core/stages.ts'
import type {LoadPlan, Schema} from '../../core/table.ts'
import {freeNames, type KernelCall, type Kept} from './kernel-call.ts'
import type {SteppedModel} from './replay.ts'

/** A model of any algorithm, as a step. */
export interface Applicable {
  model: SteppedModel
  features: string[]
  /** The new column. */
  name: string
  /** Its values, where the map gives positions among them. Without them it gives numbers. */
  classes?: string[]
  /** Reads the features of a table that has been through the model's own steps. */
  planOf(schema: Schema): LoadPlan
  map: string
  call: Omit<KernelCall, 'classes'>
}

/** One algorithm's: from a path, or from a document that messages call `title`. */
export type ModelLoader = (source: string | object, title: string) => Promise<Applicable>

type Loader = (model: string | object) => Promise<Applicable>

let registered: Loader | undefined

export function useModels(loader: Loader): void {
  registered = loader
}

export const loadApplicable: Loader = (model) => {
  if (!registered) throw new Error('Nothing here loads models.')
  return registered(model)
}

/** `schema` is what the model sees, and `keeps` what goes on beside its column. */
export function applying(applicable: Applicable, text: string, schema: Schema, keeps: Kept): ComputeStep {
  const {model, name, classes: texts, map, call} = applicable
  const areWhole = texts?.every((each) => /^(0|-?[1-9]\d{0,8})$/.test(each))
  const classes = texts && (areWhole ? {numbers: texts.map(Number)} : {texts})
  const type = !texts ? 'DOUBLE' : areWhole ? 'INTEGER' : 'VARCHAR'
  return {
    compute: map,
    text,
    plan: applicable.planOf(model.steps ? {...schema, hasHeader: true} : schema),
    parameters: {...call, classes} satisfies KernelCall,
    keeps,
    adds: [{name: freeNames(keeps, [name])[0], type}],
  }
}
