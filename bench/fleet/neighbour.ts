// Runs beside another program that holds nearly all of the card's memory.
import {execFile, spawn} from 'node:child_process'
import {once} from 'node:events'
import {linkSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {createInterface} from 'node:readline'
import {promisify} from 'node:util'
import {reachableCards} from '../../src/backends/cards/list.ts'
import {type BenchOptions, COMMAND, check, repositoryPath, table, withScratchFolder} from '../harness.ts'

interface Outcome {
  centroids?: number[][]
  workers?: {device: string}[]
  warnings?: {code: string}[]
  error?: {code: string}
  status: number
  wallMs: number
}

const run = (...args: (string | number)[]): Promise<{stdout: string}> =>
  promisify(execFile)(process.execPath, [COMMAND, ...args.map(String)])

async function gpumine(...args: (string | number)[]): Promise<Outcome> {
  const startedMs = performance.now()
  const {stdout, code} = await run(...args, '--json').then(
    ({stdout}) => ({stdout, code: 0}),
    (error: {stdout: string; code: number}) => error,
  )
  return {...JSON.parse(stdout), status: code, wallMs: performance.now() - startedMs}
}

export async function besideNeighbour({quick}: BenchOptions): Promise<void> {
  if (reachableCards().length !== 1) return console.log('\nThe neighbour needs a machine with one NVIDIA card.')
  await withScratchFolder(async (folder) => {
    const [text, file, small] = ['rows.csv', 'rows.npy', 'small.csv'].map((name) => join(folder, name))
    await run('generate', 'blobs', '--features', 32, '-k', 23, '--rows', quick ? '50K' : '500K', '--output', text)
    await run('convert', text, '--output', file)
    writeFileSync(small, 'x\n0\n1\n10\n11\n')
    const copies = Array.from({length: 28}, (_, index) => join(folder, `copy-${index}.npy`))
    for (const copy of copies) linkSync(file, copy)
    const job = ['kmeans', ...copies, '-k', 23, '--init', 'random', '--max-iter', 3]
    const print = table('k-means on 14M × 32 (1.8 GB) beside a neighbour', [
      'Free',
      'Flags',
      'Outcome',
      'Warnings',
      'ms',
    ])
    const show = (free: string, flags: string, {workers, warnings = [], error, status, wallMs}: Outcome): void =>
      print([
        free,
        flags,
        workers?.[0].device ?? `${status}, ${error?.code}`,
        warnings.map(({code}) => code).join(),
        wallMs,
      ])

    const alone = await gpumine(...job, '--require-gpu')
    show('all', '--require-gpu', alone)
    const neighbour = spawn('python3', [repositoryPath('bench/fleet/neighbour.py')], {
      stdio: ['pipe', 'pipe', 'inherit'],
    })
    const answers = createInterface(neighbour.stdout)
    const leave = async (bytes: number): Promise<string> => {
      neighbour.stdin.write(`${bytes}\n`)
      const [free] = await Promise.race([once(answers, 'line'), once(neighbour, 'exit')])
      return `${Math.round(Number(free) / 1e6)} MB`
    }
    try {
      let free = await leave(1.5e9)
      const squeezed = await gpumine(...job, '--require-gpu')
      show(free, '--require-gpu', squeezed)
      check(JSON.stringify(squeezed.centroids) === JSON.stringify(alone.centroids), 'a nearly full card changes it')
      free = await leave(20e6)
      show(free, '--gpus 1', await gpumine(...job, '--gpus', 1))
      show(free, '--require-gpu', await gpumine('kmeans', small, '-k', 2, '--require-gpu'))
    } finally {
      neighbour.stdin.end()
    }
  })
}
