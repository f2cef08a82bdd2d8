// One table and one job of each kind, each giving all its results as text, for tests that compare bytes.

import {predictBayes} from '../../src/algorithms/bayes/library.ts'
import {trainBayesOn} from '../../src/algorithms/bayes/train.ts'
import {evolveText} from '../../src/algorithms/genetic/problems/text.ts'
import {ALL_KERNELS} from '../../src/algorithms/index.ts'
import {deliverKMeans} from '../../src/algorithms/kmeans/library.ts'
import {openJob} from '../../src/algorithms/kmeans/prepare.ts'
import {withFleet} from '../../src/fleet/job.ts'
import {seeded} from '../support/backends.ts'

export const HEADER = 'x,y,time,colour,note,kind\n'

/** Overlapping groups, so that k-means takes many iterations, with timestamps, categories, gaps and quoted newlines. */
export function tableLines(rowCount: number, seed = 1) {
  const random = seeded(seed)
  return Array.from({length: rowCount}, (_, row) => {
    const kind = Math.floor(random() * 4)
    const x = row % 97 === 50 ? '' : (kind + 3 * random()).toFixed(5)
    const colour = `c${Math.floor(random() * (2 + kind + (8 * row) / rowCount))}`
    const note = row % 11 === 0 ? `"line ${row}\n1,2,3,c0,no,k0\nend"` : `n${row}`
    return `${x},${(random() * 1e3 - 500).toFixed(3)},${1_700_000_000 + Math.floor(random() * 9000)},${colour},${note},k${kind}\n`
  })
}

function collector() {
  const pieces: Buffer[] = []
  return {write: async (data) => void pieces.push(Buffer.from(data)), text: () => Buffer.concat(pieces).toString()}
}

const KMEANS_OPTIONS = {
  k: 7,
  columns: ['x', 'y', 'time'],
  standardize: true,
  missing: 'drop',
  tol: 0,
  maxIter: 12,
}

export async function kmeansOn(fleet, run, input, options = {}) {
  const {write, text} = collector()
  const all = {...KMEANS_OPTIONS, keep: ['note'], distance: true, ...options, assignments: write}
  const {model, report} = await deliverKMeans(() => openJob(fleet, run, input, all), all)
  return {bytes: JSON.stringify(model) + text(), report}
}

export async function bayesOn(fleet, run, input, options: object = {exclude: ['note']}) {
  const {model, report} = await trainBayesOn(fleet, input, {label: 'kind', ...options}, run)
  return {bytes: JSON.stringify([model, report.validation]), report, model}
}

export const kmeans = (input, options) =>
  withFleet(ALL_KERNELS, options, (fleet, run) => kmeansOn(fleet, run, input, options))

export const bayes = (input, options) =>
  withFleet(ALL_KERNELS, options, (fleet, run) => bayesOn(fleet, run, input, {text: 'note', cv: 2}))

export async function predictions(model, input, options) {
  const {write, text} = collector()
  const {report} = await predictBayes(model, input, {proba: true, keep: ['note'], ...options, output: write})
  return {bytes: text(), report}
}

export async function genetic(options) {
  const settings = {
    target: 'A LONG TEXT THAT IS NOT REACHED SO SOON',
    population: 256,
    generations: 45,
    migrationInterval: 5,
  }
  const report = await evolveText({...settings, ...options})
  return {bytes: JSON.stringify([report.best, report.fitness, report.evaluations, report.history]), report}
}
