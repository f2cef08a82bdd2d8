// The commands that are timed, each with the scripts that a user would write in its place.
import type {JobReport} from '../../src/core/job.ts'
import {KDD_FLAG_COLUMNS} from '../files/process.ts'
import {check} from '../harness.ts'
import type {Inputs} from './inputs.ts'
import {firstRowsOf} from './measure.ts'

export const K = 23

/** The fields of a report, or of a script's answer, that are compared. */
export interface Answer {
  rows: number
  inertia?: number
  classCounts?: number[]
}

export interface Script {
  /** As --peers names it. */
  peer: string
  title: string
  /** A function of bench/peers/commands.py, which also gets `output`. */
  target: string
  parameters: object
}

export interface Case {
  args: string[]
  /** The flag that names the table which the command writes, and that file's ending. */
  output?: [flag: string, ending: string]
  scripts: Script[]
  /** Compares the two tables. */
  checkOutputs?(this: void, ours: string, theirs: string): void
}

export type Report = JobReport & Answer

const torch = (target: string, parameters: object): Script => ({
  peer: 'torch',
  title: 'pyarrow, PyTorch',
  target,
  parameters,
})
const arrow = (target: string, parameters: object, title = 'pyarrow'): Script => ({
  peer: 'pyarrow',
  title,
  target,
  parameters,
})

function assigning(path: string, append: boolean): Case {
  const parameters = {path, header: true, k: K}
  const sklearn = {peer: 'sklearn', title: 'pyarrow, scikit-learn', target: 'kmeans_sklearn', parameters}
  return {
    args: ['kmeans', path, '-k', String(K), ...(append ? ['--append', '--distance'] : [])],
    output: ['--assignments', 'csv'],
    scripts: [torch('kmeans_torch', {...parameters, append}), ...(append ? [] : [sklearn])],
  }
}

function checkPredictions(ours: string, theirs: string): void {
  const [left, right] = [firstRowsOf(ours), firstRowsOf(theirs)]
  const rows = left.slice(0, right.length)
  const isNear = (cell: string, other: string): boolean =>
    cell === other || Math.abs(Number(cell) - Number(other)) < 1e-3
  const likeCount = rows.filter((cells, row) => cells.every((cell, at) => isNear(cell, right[row][at]))).length
  check(likeCount > 0.999 * rows.length, `only ${likeCount} of ${rows.length} predictions are the script's`)
}

function predicting(inputs: Inputs, proba: boolean): Case {
  const [path, model] = [inputs.kdd('2g'), inputs.kddModel('2g')]
  return {
    args: ['bayes', 'predict', model, path, ...(proba ? ['--proba'] : [])],
    output: ['--output', 'csv'],
    scripts: [torch('bayes_predict', {path, model, proba})],
    checkOutputs: checkPredictions,
  }
}

/** The least job that takes every row to the device. The script only reads them into the host's memory. */
const loading = (path: string, ...flags: string[]): Case => ({
  args: ['kmeans', path, '-k', '2', '--init', 'random', '--max-iter', '1', ...flags],
  scripts: [arrow('read', {path}, `${path.endsWith('.npy') ? 'NumPy' : 'pyarrow'}, reading alone`)],
})

export const CASES: Record<string, (inputs: Inputs) => Case> = {
  'kmeans --assignments, 1 GB of CSV': (inputs) => assigning(inputs.blobs('1g'), false),
  'kmeans --assignments --append --distance, 1 GB of CSV': (inputs) => assigning(inputs.blobs('1g'), true),
  'convert to Parquet, 1 GB of CSV': (inputs) => ({
    args: ['convert', inputs.blobs('1g')],
    output: ['--output', 'parquet'],
    scripts: [arrow('convert', {path: inputs.blobs('1g')})],
  }),
  'bayes predict, 2 GB of KDD': (inputs) => predicting(inputs, false),
  'bayes predict --proba, 2 GB of KDD': (inputs) => predicting(inputs, true),
  'bayes predict --proba, 1,000 classes on 300,000 rows, to /dev/null': (inputs) => ({
    args: ['bayes', 'predict', ...inputs.manyClasses(), '--proba', '--output', '/dev/null'],
    scripts: [],
  }),
  'bayes train, 7.2 GB of KDD': (inputs) => ({
    args: ['bayes', 'train', inputs.kdd('7g'), '--categorical', KDD_FLAG_COLUMNS],
    output: ['--model', 'json'],
    scripts: [arrow('bayes_train', {path: inputs.kdd('7g'), categorical: KDD_FLAG_COLUMNS.split(',')})],
  }),
  'kmeans, 7.2 GB of KDD': (inputs) => ({
    args: ['kmeans', inputs.kdd('7g'), '-k', String(K)],
    scripts: [torch('kmeans_torch', {path: inputs.kdd('7g'), header: false, k: K})],
  }),
  'load 8M × 32 floats, Parquet with Snappy': (inputs) => loading(inputs.parquet('snappy')),
  'load 8M × 32 floats, Parquet with zstd': (inputs) => loading(inputs.parquet('zstd')),
  'load 2M × 768 for cosine, .npy of f32': (inputs) => loading(inputs.npy('f32'), '--metric', 'cosine'),
  'load 2M × 768 for cosine, .npy of f16': (inputs) => loading(inputs.npy('f16'), '--metric', 'cosine'),
}
