import {parse} from 'csv-parse/sync'
import {expect} from 'vitest'
import {predictBayes, trainBayes} from '../../../src/algorithms/bayes/library.ts'
import type {BayesModel} from '../../../src/algorithms/bayes/model.ts'
import type {BayesPredictOptions} from '../../../src/algorithms/bayes/predict.ts'
import type {BayesTrainOptions} from '../../../src/algorithms/bayes/train.ts'
import {scratchFolder} from '../../support/cli.ts'

export async function predictFile(model: BayesModel, path: string, options: BayesPredictOptions = {}) {
  let csv = ''
  const output = async (data: string | Uint8Array) => {
    csv += Buffer.from(data).toString()
  }
  const {report} = await predictBayes(model, path, {...options, output})
  const [header, ...rows]: string[][] = parse(csv)
  return {
    header,
    rows,
    report,
    classes: rows.map(([name]) => name),
    probabilities: rows.map((row) => row.slice(1).map(Number)),
  }
}

/** Call at the top of a test file. Trains and predicts on CSV that is given as text. */
export function tablesAsText() {
  const scratch = scratchFolder()
  let fileCount = 0
  const file = (csv: string) => scratch.write(`${fileCount++}.csv`, csv)
  return {
    scratch,
    file,
    train: (csv: string, options: BayesTrainOptions = {}) => trainBayes(file(csv), options),
    predict: (model: BayesModel, csv: string, options: BayesPredictOptions = {}) =>
      predictFile(model, file(csv), {proba: true, header: true, ...options}),
  }
}

/** NaN fails. */
export function expectWithin(
  found: number[][],
  expected: number[][],
  tolerance: (expected: number, column: number) => number,
) {
  expect(found.map(({length}) => length)).toEqual(expected.map(({length}) => length))
  const misses = expected.flatMap((line, row) =>
    line.flatMap((value, column) =>
      Math.abs(found[row][column] - value) <= tolerance(value, column)
        ? []
        : [{row, column, value, found: found[row][column]}],
    ),
  )
  expect(misses).toEqual([])
}
