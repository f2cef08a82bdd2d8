// Whole `ga tsp` commands with default flags. Each printed tour is measured again here.
import {spawnSync} from 'node:child_process'
import {readFileSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {hashKeys} from '../../src/core/random.ts'
import {type BenchOptions, COMMAND, check, median, sharedPath, table, withScratchFolder} from '../harness.ts'

interface Instance {
  name: string
  path: string
  /** The optimum, or for random cities 0.7124 × √(cities × area). */
  target: number
}

const SIDE = 1e6
const REPORT_MEMORY =
  'data:text/javascript,import fs from "fs";process.on("exit",()=>fs.writeFileSync(process.env.PEAK,String(process.resourceUsage().maxRSS)))'

const published = (name: string, target: number): Instance => ({
  name,
  path: sharedPath(`data/tsplib/${name}.tsp`),
  target,
})

function random(folder: string, count: number): Instance {
  const path = join(folder, `${count}.tsp`)
  const lines = Array.from(
    {length: count},
    (_, at) => `${at + 1} ${hashKeys(at, 0) % SIDE} ${hashKeys(at, 1) % SIDE}\n`,
  )
  writeFileSync(path, `DIMENSION: ${count}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n${lines.join('')}`)
  return {name: `random ${count}`, path, target: 0.7124 * Math.sqrt(count) * SIDE}
}

function solve(
  {path}: Instance,
  flags: string[],
  peakFile: string,
): {length: number; seconds: number; megabytes: number} {
  const startedMs = performance.now()
  const args = ['--import', REPORT_MEMORY, COMMAND, 'ga', 'tsp', path, ...flags]
  const {status, stdout, stderr} = spawnSync(process.execPath, args, {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    env: {...process.env, PEAK: peakFile},
  })
  const seconds = (performance.now() - startedMs) / 1000
  check(status === 0, stderr)
  const rows = stdout.trim().split('\n').slice(1)
  const tour = rows.map((row) => row.split(',').map(Number))
  const length = tour.reduce((sum, [, x, y], at) => {
    const [, nextX, nextY] = tour[(at + 1) % tour.length]
    return sum + Math.round(Math.hypot(x - nextX, y - nextY))
  }, 0)
  const count = Number(/DIMENSION\s*:\s*(\d+)/.exec(readFileSync(path, 'utf8'))?.[1])
  check(tour.length === count && new Set(tour.map(([city]) => city)).size === count, 'the tour is no permutation')
  check(stderr.includes(`Length ${length} `), `the tour's length is ${length}, but: ${stderr}`)
  return {length, seconds, megabytes: Number(readFileSync(peakFile, 'utf8')) / 1024}
}

export function tours({quick, wants}: BenchOptions): Promise<void> {
  return withScratchFolder(async (folder) => {
    const small = [published('berlin52', 7542), published('kroA100', 21_282)]
    const [pr1002, pcb3038] = [published('pr1002', 259_045), published('pcb3038', 137_694)]
    const cases: [Instance, seedCount: number, flags: string][] = quick
      ? small.map((instance) => [instance, 1, ''])
      : [
          ...[...small, pr1002, pcb3038].map((instance): [Instance, number, string] => [instance, 5, '']),
          [pcb3038, 1, '--crossover order --time-limit 5s'],
          [random(folder, 10_000), 1, ''],
          [random(folder, 100_000), 1, '--time-limit 60s'],
        ]
    const names = ['Cities', 'Flags', 'Median seconds', 'Median % above', 'Worst % above', 'Optimal', 'Peak MB']
    const row = table('Tours', names)
    for (const [instance, seedCount, flags] of cases.filter(([{name}, , flags]) => wants(`tours ${name} ${flags}`))) {
      const runs = Array.from({length: seedCount}, (_, seed) =>
        solve(instance, `--seed ${seed} ${flags}`.trim().split(' '), join(folder, 'peak')),
      )
      const excesses = runs.map(({length}) => 100 * (length / instance.target - 1))
      row([
        instance.name,
        flags,
        median(runs.map(({seconds}) => seconds)),
        median(excesses),
        Math.max(...excesses),
        instance.name.startsWith('random') ? '' : `${excesses.filter((excess) => excess === 0).length} of ${seedCount}`,
        Math.max(...runs.map(({megabytes}) => megabytes)),
      ])
    }
  })
}
