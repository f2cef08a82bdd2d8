import {spawnSync} from 'node:child_process'
import {existsSync, openSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {repositoryPath, scratchFolder, startGpumine} from '../support/cli.ts'

const scratch = scratchFolder()
const KMEANS = ['kmeans', repositoryPath('datasets/iris.csv'), '--quiet']

describe('stdout', () => {
  it('closed by its reader ends the job quietly, but for the files that it costs', async () => {
    const flags = ['--assignments', '-', '--model', 'model.json', '--report', 'page.html']
    const {child, ended} = startGpumine([...KMEANS, ...flags], {stdin: '', cwd: scratch.folder})
    child.stdout.destroy()
    const stderr = 'warning: stdout was closed early, so page.html was not written.\n'
    expect(await ended).toMatchObject({status: 0, stderr})
    expect(existsSync(scratch.path('model.json'))).toBe(true)
  })

  it.runIf(existsSync('/dev/full'))('on a full disk is reported once', () => {
    const {status, stderr} = spawnSync(process.execPath, [repositoryPath('bin/run.js'), ...KMEANS], {
      stdio: ['ignore', openSync('/dev/full', 'w'), 'pipe'],
      encoding: 'utf8',
    })
    expect([status, stderr.match(/The disk is full/g)?.length]).toEqual([1, 1])
  })
})
