import {describe, expect, it} from 'vitest'
import {seeded} from '../../support/backends.ts'
import {gpumine, scratchFolder, startGpumine} from '../../support/cli.ts'
import {needsBackend} from '../../support/needs.ts'
import {processesWith, signalProcess, until} from '../../support/processes.ts'
import {useSlurm} from '../../support/slurm.ts'
import {useSshHosts} from '../../support/ssh-hosts.ts'

const scratch = scratchFolder()

function blobs(name: string, rowCount: number, width: number) {
  const random = seeded(rowCount)
  const lineOf = (row) => Array.from({length: width}, (_, column) => ((row * (column + 2)) % 31) * 20 + random()).join()
  return scratch.write(name, Array.from({length: rowCount}, (_, row) => `${lineOf(row)}\n`).join(''))
}

const SMALL = blobs('small.csv', 1500, 3)

async function bytesOf(args, options = {}) {
  const {status, stdout, stderr} = await gpumine(args, options)
  expect(status, stderr).toBe(0)
  return stdout
}

describe('the same neighbours and duplicates', () => {
  const ssh = useSshHosts(2)
  const slurm = useSlurm()

  it.each([[['neighbors', '-k', 3, '--keep', 1]], [['dedupe', '--within', 0.2, '--drop']]])(
    'from %j on any fleet',
    async (words) => {
      const args = [words[0], SMALL, ...words.slice(1), '--backend', 'cpu']
      const alone = await bytesOf(args)
      expect(alone.split('\n').length).toBeGreaterThan(500)
      expect(await bytesOf([...args, '--workers', 3])).toBe(alone)
      expect(await bytesOf([...args, '--hosts', ssh().hostsFile()])).toBe(alone)
      expect(await bytesOf([...args, '--slurm', 2], {env: slurm().env})).toBe(alone)
    },
  )

  it('after a worker is killed', async () => {
    const args = ['neighbors', blobs('long.csv', 80_000, 3), '-k', 2, '--backend', 'cpu']
    const {child, output, ended} = startGpumine([...args, '--workers', 2], {
      stdin: '',
      env: {NEIGHBORS_TEST: scratch.folder},
    })
    await until('the first lines', () => output.stdout.length > 100)
    // The combiner waits for its reader, so the worker goes before the last batch is sought.
    child.stdout.pause()
    const [worker] = processesWith('NEIGHBORS_TEST', scratch.folder).filter(({title}) =>
      title.includes('gpumine-worker'),
    )
    signalProcess(worker.pid, 'SIGKILL')
    child.stdout.resume()
    const {stdout, stderr} = await ended
    expect(stderr).toMatch(/worker-\d/)
    expect(stdout === (await bytesOf(args))).toBe(true)
  })
})

describe('rows beyond the memory of the card', () => {
  needsBackend('webgpu')

  it('give the same neighbours, as do two workers', async () => {
    const args = [
      'neighbors',
      blobs('wide.csv', 20_000, 12),
      '--query',
      blobs('queries.csv', 100, 12),
      '--backend',
      'webgpu',
    ]
    const resident = await bytesOf(args)
    expect(await bytesOf([...args, '--gpu-memory', '2MB'])).toBe(resident)
    expect(await bytesOf([...args, '--workers', 2])).toBe(resident)
  })
})
