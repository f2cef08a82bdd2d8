// The options that both classifiers take, checked and turned into plain data for the workers.
import {refuseFlag} from '../../core/errors.ts'
import {countOf} from '../../core/terminal-text.ts'
import {quotedNames} from '../../table/columns.ts'
import type {ValidationOptions} from './folds.ts'
import type {Decision, Judge} from './judge.ts'

export interface DecisionOptions {
  /** Of two classes, the one that the threshold and the ranking scores are about. The last by default. */
  positive?: string
  /** Predict the positive class from this probability on. */
  threshold?: number
}

export interface EvaluateOptions extends DecisionOptions {
  /** The column of true answers, where it is not named as in training. */
  label?: string | number
  /** From this table's labels to the model's classes: an object, or a list of `FROM=TO`. */
  labelMap?: Readonly<Record<string, string>> | string[]
}

/** A fold is one byte for each row. */
const MOST_FOLDS = 250

export function checkValidation({holdout, cv}: ValidationOptions): void {
  if (holdout !== undefined && cv !== undefined) refuseFlag('--holdout and --cv are both given.', 'Choose one of them.')
  if (holdout !== undefined && !(holdout >= 1e-9 && holdout <= 1 - 1e-9)) {
    refuseFlag(`--holdout is ${holdout}.`, 'Give the share of the rows to keep aside, between 0 and 1, such as 0.2.')
  }
  if (cv !== undefined && !(Number.isInteger(cv) && cv >= 2 && cv <= MOST_FOLDS)) {
    refuseFlag(`--cv is ${cv}.`, `Give a whole number of folds from 2 to ${MOST_FOLDS}.`)
  }
}

function placeOfClass(name: string, classes: string[], finding: string): number {
  if (classes.includes(name)) return classes.indexOf(name)
  return refuseFlag(`${finding}, which is no class of the model.`, `Its classes are ${quotedNames(classes, 30)}.`)
}

/** Undefined unless there are two classes. A model of numbers has none. */
export function decisionOf(classes: string[], {positive, threshold}: DecisionOptions): Decision | undefined {
  if (classes.length !== 2) {
    if (positive === undefined && threshold === undefined) return undefined
    const flag = threshold === undefined ? '--positive' : '--threshold'
    const finding = classes.length === 0 ? 'predicts a number' : `has ${countOf(classes.length, 'class', 'classes')}`
    refuseFlag(`${flag} is for two classes, and the model ${finding}.`, `Leave ${flag} out.`)
  }
  if (threshold !== undefined && !(threshold >= 0 && threshold <= 1)) {
    refuseFlag(`--threshold is ${threshold}.`, 'Give a probability from 0 to 1.')
  }
  // A program may well give the class 1 or true as it is.
  const name = String(positive ?? classes[1])
  return {positive: placeOfClass(name, classes, `--positive names "${name}"`), threshold}
}

/** Either side may hold `=` too, as in `<=50K.=<=50K`, so the longest class that ends the pair is its right side. */
function splitPair(pair: string, classes: string[]): [from: string, to: string] {
  const [match] = classes.filter((name) => pair.endsWith(`=${name}`)).sort((left, right) => right.length - left.length)
  const to = match ?? pair.slice(pair.lastIndexOf('=') + 1)
  return [pair.slice(0, -to.length - 1), to]
}

export function judgeOf(classes: string[], options: EvaluateOptions = {}): Judge {
  const {labelMap = {}} = options
  const pairs = Array.isArray(labelMap) ? labelMap.map((pair) => splitPair(pair, classes)) : Object.entries(labelMap)
  return {
    classes,
    aliases: pairs.map(([from, to]) => [from, placeOfClass(to, classes, `--label-map turns "${from}" into "${to}"`)]),
    decision: decisionOf(classes, options),
  }
}
