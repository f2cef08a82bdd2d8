// The library's options that both classifiers take. commands/shared/classifier-flags.ts has their flags.
import {COLUMN, either, kind, NUMBER, parsing, RECORD, STRINGS} from '../../core/option-kinds.ts'

export const VALIDATION_OPTIONS = {holdout: NUMBER, cv: NUMBER}

export const DECISION_OPTIONS = {
  positive: kind('a class', (value) => ['string', 'number', 'boolean'].includes(typeof value)),
  threshold: NUMBER,
}

export const EVALUATE_OPTIONS = {
  ...DECISION_OPTIONS,
  label: COLUMN,
  labelMap: either(
    RECORD,
    parsing(STRINGS, (pair) => [pair]),
  ),
}
