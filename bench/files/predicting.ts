// Naive Bayes as whole processes on a CSV file, and the memory that predicting ten times the rows takes.
import {join} from 'node:path'
import type {JobReport} from '../../src/core/job.ts'
import {type BenchOptions, check, table, withScratchFolder} from '../harness.ts'
import {hasKdd} from '../kmeans/data.ts'
import {KDD_FLAG_COLUMNS, timeGpumine, writeKdd} from './process.ts'

export async function bayesFromFiles({quick}: BenchOptions): Promise<void> {
  if (!hasKdd()) return console.log('\nNaive Bayes from a file needs KDD Cup 1999 in ../shared (or GPUMINE_SHARED).')
  await withScratchFolder(async (folder) => {
    const sizeBytes = quick ? 1e7 : 1e9
    const [file, model] = [writeKdd(join(folder, 'kdd.csv'), sizeBytes), join(folder, 'model.json')]
    const names = ['Command', 'Backend', 'Million rows', 'Seconds', 'Million rows a second', 'Peak MB']
    const print = table(`Naive Bayes on ${sizeBytes / 1e6} MB of inflated KDD, whole processes`, names)
    const measure = <Report extends JobReport>(title: string, ...args: string[]): Report => {
      const {ms, answer, peakBytes} = timeGpumine<Report>('bayes', ...args)
      print([title, answer.workers[0].backend, answer.rows / 1e6, ms / 1000, answer.rows / ms / 1000, peakBytes / 1e6])
      return answer
    }
    const {rows} = measure(
      'train --bins 16',
      'train',
      file,
      '--categorical',
      KDD_FLAG_COLUMNS,
      '--bins',
      '16',
      '--model',
      model,
    )
    const {accuracy} = measure<JobReport & {accuracy: number}>('evaluate', 'evaluate', model, file)
    check(accuracy >= 0.9, `the accuracy on the training rows is ${accuracy}`)
    for (const backend of ['auto', 'cpu']) {
      for (const times of [1, 10]) {
        const files = Array<string>(times).fill(file)
        const title = times === 1 ? 'predict' : 'predict, the file ten times'
        const report = measure(title, 'predict', model, ...files, '--backend', backend, '--output', '/dev/null')
        check(report.rows === times * rows, 'rows were lost')
      }
    }
  })
}
