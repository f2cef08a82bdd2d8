import {evolveText} from '../../src/algorithms/genetic/problems/text.ts'
import {gpumine} from '../support/cli.ts'

export const SMALL_JOB = ['ga', 'hello-world', '--population', '512', '--backend', 'cpu']
export const ENDLESS_JOB = [...SMALL_JOB, '--generations', '1000M', '--stall', '1000M', '--stop-fitness', '99']

/** So small that a worker runs the fitness on its main thread. The problem's file comes last. */
export const OWN_PROBLEM = ['ga', 'run', '--population', 32, '--generations', 2, '--backend', 'cpu']

/** A problem whose fitness runs these statements on a worker. */
export const problemWith = (statements: string) => `export default {
  genome: {type: 'reals', length: 1, min: 0, max: 1},
  direction: 'maximize',
  fitness(genes) {
    if (process.title === 'gpumine-worker') { ${statements} }
    return genes[0]
  },
}`

/** Prints, and holds its thread for three seconds. */
export const SLOW_PROBLEM = problemWith(
  "console.log('a word'); for (globalThis.endMs ??= Date.now() + 3000; Date.now() < globalThis.endMs; );",
)

/** Runs the cheapest job that needs every worker. Returns its exit status with its report, which may be an error's. */
export async function smallJob(flags: (string | number)[], options = {}) {
  const {status, stdout, stderr} = await gpumine([...SMALL_JOB, ...flags, '--json'], options)
  if (!stdout) throw new Error(`Status ${status} and no report: ${stderr}`)
  return {status, stderr, ...JSON.parse(stdout)}
}

/** The same with the combiner in this process, which costs half as much. */
export function smallJobHere(options: object) {
  return evolveText({target: 'HELLO WORLD', population: 512, backend: 'cpu', ...options}).then(
    (report) => ({status: 0, ...report}),
    ({exitCode, code, message, cure, host}) => ({status: exitCode, error: {code, message, cure, host}}),
  )
}
