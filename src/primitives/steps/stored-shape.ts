// Checks the steps of a model file. Only these three kinds pass, and whatever else a step holds is left out.
import * as z from 'zod/mini'
import type {Remembered, StoredOneHot, StoredPca} from './stored.ts'
import {STORED_TYPES} from './stored-types.ts'

const names = z.array(z.string())
const numbers = z.array(z.number())
const positive = z.number().check(z.positive())
const effect = {reads: names, makes: names.check(z.minLength(1))}
const types = z.array(z.enum(STORED_TYPES))

const hasAllValues = ({reads, values, makes}: StoredOneHot): boolean =>
  values.length === reads.length && values.flat().length === makes.length

const hasOneShape = ({pca, reads, makes, narrowing, means, scales, axes, shares}: StoredPca): boolean =>
  pca <= reads.length &&
  [makes, axes, shares].every(({length}) => length === pca) &&
  [narrowing, means, scales, ...axes].every(({length}) => length === reads.length)

const step = z.union([
  z.object({derive: z.string(), ...effect, types}),
  z.object({oneHot: z.string(), ...effect, types, values: z.array(names)}).check(z.refine(hasAllValues)),
  z
    .object({
      pca: z.int(),
      ...effect,
      missing: z.enum(['error', 'drop']),
      narrowing: z.array(z.object({offset: z.number(), scale: positive})),
      means: numbers,
      scales: z.array(positive),
      axes: z.array(z.array(z.number().check(z.gte(-1.001), z.lte(1.001)))),
      shares: numbers,
    })
    .check(z.refine(hasOneShape)),
])

export const REMEMBERED_FIELDS = {
  sourceColumns: z.optional(names),
  steps: z.optional(z.array(step).check(z.minLength(1))),
}

/** A model has steps if and only if it is of this version. */
export const hasStepsAt = (stepsVersion: number): z.core.$ZodCheck<Remembered & {version: number}> =>
  z.refine<Remembered & {version: number}>(
    ({version, steps, sourceColumns}) =>
      [steps, sourceColumns].every((field) => !!field === (version === stepsVersion)),
    {path: ['steps']},
  )
