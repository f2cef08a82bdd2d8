import {execFileSync} from 'node:child_process'
import {type BenchOptions, COMMAND, check, median, repositoryPath, table, timeMs} from './harness.ts'

const gpumine = (...args: string[]): string =>
  execFileSync(process.execPath, [COMMAND, ...args], {encoding: 'utf8', stdio: 'pipe'})

/** A small job as a whole process, against the least that the command can take. */
export async function startUp({quick}: BenchOptions): Promise<void> {
  const job = ['kmeans', repositoryPath('datasets/iris.csv'), '-k', '3']
  check(gpumine(...job).includes(',50,5.006,3.428,1.462,0.246'), 'setosa is not a cluster')
  const times: [number[], number[]] = [[], []]
  while (times[0].length < (quick ? 3 : 11)) {
    times[0].push(await timeMs(() => gpumine('--version')))
    times[1].push(await timeMs(() => gpumine(...job)))
  }
  const [versionMs, jobMs] = times.map(median)
  table('Start-up, ms', ['--version', 'kmeans on iris', 'Ratio'])([versionMs, jobMs, jobMs / versionMs])
}
