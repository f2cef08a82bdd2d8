import {existsSync} from 'node:fs'
import {describe, expect, it, onTestFinished} from 'vitest'
import {repositoryPath, scratchFolder, startGpumine} from '../support/cli.ts'
import {processesWith, until} from '../support/processes.ts'

const scratch = scratchFolder()
const problemWith = (loop: string) => `export default {
  genome: {type: 'reals', length: 4, min: 0, max: 1},
  direction: 'maximize',
  fitness() { ${loop} },
}`
const JOB = ['run', '--backend', 'cpu']
const GA = ['ga', 'run', '--backend', 'cpu']

/** The command, and the user's file around an endless loop. */
const CASES = {
  'a fitness on the main thread': [[...GA, '--population', 32, '--generations', 2], problemWith],
  'a fitness on compute threads': [[...GA, '--population', '100K', '--generations', 1000], problemWith],
  'a fitness on a worker': [
    [...GA, '--population', 32, '--generations', 2, '--workers', 1],
    (loop) => problemWith(`if (process.title === 'gpumine-worker') { ${loop} } return 0`),
  ],
  "a job's own loop": [JOB, (loop) => `export default {kernels: {}, async run() { ${loop} }}`],
  "a job's file as it loads": [JOB, (loop) => loop],
}

describe("a user's code that never returns", () => {
  it.each([
    ['a fitness on the main thread', 'SIGINT', 130],
    ['a fitness on compute threads', 'SIGTERM', 143],
    ['a fitness on a worker', 'SIGINT', 130],
    ["a job's own loop", 'SIGTERM', 143],
    ["a job's file as it loads", 'SIGHUP', 129],
  ])('in %s ends on one %s', async (name, signal, status) => {
    const [command, sourceAround] = CASES[name]
    const begun = scratch.path(`begun in ${name.replace("'", '')}`)
    const isThread = name.includes('threads')
      ? "if (process.getBuiltinModule('worker_threads').isMainThread) return 0;"
      : ''
    const file = scratch.write(
      'endless.js',
      sourceAround(`${isThread} process.getBuiltinModule('fs').writeFileSync('${begun}', ''); for (;;);`),
    )
    const input = command === JOB ? [repositoryPath('datasets/iris.csv')] : []
    const {child, ended, output} = startGpumine([...command, file, ...input, '--quiet'], {
      env: {GPUMINE_TEST_SIGNALS: begun},
    })
    onTestFinished(() => void child.kill('SIGKILL'))
    await until('the loop', () => existsSync(begun) || child.exitCode !== null)
    expect(child.exitCode, output.stderr).toBeNull()
    const struckMs = performance.now()
    child.kill(signal)
    expect(await ended).toMatchObject({status, stderr: expect.not.stringMatching(/debugger|error/)})
    if (process.env.GPUMINE_FAULT_RUNS) expect(performance.now() - struckMs).toBeLessThan(2000)
    await until('the end of every process', () => processesWith('GPUMINE_TEST_SIGNALS', begun).length === 0)
  })
})
