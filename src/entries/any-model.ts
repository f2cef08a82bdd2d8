import {extname} from 'node:path'
import {APPLICABLE} from '../algorithms/index.ts'
import {UserError} from '../core/errors.ts'
import {displayName} from '../core/terminal-text.ts'
import {readJson} from '../output/model-file.ts'
import type {Applicable} from '../primitives/steps/apply-step.ts'

const ANY_MODEL = {title: 'model', madeBy: 'gpumine kmeans FILE --model OUT'}

/** From a path, or from a model that a program holds. */
export async function loadAnyModel(source: string | object): Promise<Applicable> {
  const title = typeof source === 'string' ? displayName(source) : 'The model'
  const ending = typeof source === 'string' ? extname(source).toLowerCase() : ''
  if (Object.hasOwn(APPLICABLE, ending)) return (await APPLICABLE[ending]()).applicable(source, title)
  const document = (typeof source === 'string' ? await readJson(source, ANY_MODEL) : source) as {format?: string} | null
  const format = document?.format ?? ''
  if (document && Object.hasOwn(APPLICABLE, format)) return (await APPLICABLE[format]()).applicable(document, title)
  throw new UserError(`${title} is not a model that --apply can take.`, {
    code: 'foreign-file',
    file: title,
    cure: 'Give one that `gpumine kmeans`, `bayes train` or `boost train` saved with --model.',
  })
}
