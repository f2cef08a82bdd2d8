// The flags that both classifiers take.
import {Errors, Flags, type Interfaces} from '@oclif/core'
import type {EvaluateOptions} from '../../src/primitives/classifiers/options.ts'
import {countFlag, numberFlag} from './flag-values.ts'

const pairFlag = Flags.custom<string>({
  parse: async (text) => {
    if (text.includes('=')) return text
    throw new Errors.CLIError(`Expected FROM=TO, but got "${text}".`)
  },
})

export const labelFlags = {
  label: Flags.string({helpValue: 'COLUMN', summary: 'The column to learn. The last by default.'}),
  weights: Flags.string({helpValue: 'COLUMN', summary: "The column that holds each row's weight."}),
}

export const validationFlags = {
  holdout: numberFlag({helpValue: 'FRACTION', summary: 'Also score a model on this share of the rows, kept aside.'}),
  cv: countFlag({min: 2, summary: 'Also cross-validate, in N folds.'}),
}

export const decisionFlags = {
  positive: Flags.string({helpValue: 'CLASS', summary: 'Of two classes, the one to find. The last by default.'}),
  threshold: numberFlag({
    min: 0,
    max: 1,
    helpValue: 'P',
    summary: 'Predict the positive class from this probability on.',
  }),
}

export const evaluateFlags = {
  label: Flags.string({helpValue: 'COLUMN', summary: 'The column of true answers. As in training by default.'}),
  'label-map': pairFlag({
    multiple: true,
    multipleNonGreedy: true,
    helpValue: 'FROM=TO',
    summary: 'Read the label FROM as the class TO. Repeatable.',
  }),
  ...decisionFlags,
}

export function evaluateOptions(flags: Interfaces.InferredFlags<typeof evaluateFlags>): EvaluateOptions {
  const {label, positive, threshold} = flags
  return {label, labelMap: flags['label-map'], positive, threshold}
}
