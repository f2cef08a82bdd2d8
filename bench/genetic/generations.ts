// Generations of "HELLO WORLD": against JAX and PyTorch, by population size, and on the wire.
import type {ChildProcess} from 'node:child_process'
import {subscribe, unsubscribe} from 'node:diagnostics_channel'
import {Socket} from 'node:net'
import {runLengthOf} from '../../src/algorithms/genetic/kernel.ts'
import {evolveText, type TextOptions, type TextResult} from '../../src/algorithms/genetic/problems/text.ts'
import {abbreviated} from '../../src/core/terminal-text.ts'
import {type BenchOptions, check, table, timeMs} from '../harness.ts'
import {isAbsent, versus, withPeers} from '../peer.ts'
import {PlainLoop, type Workload} from './plain-loop.ts'
import {tours} from './tours.ts'

const TARGET = 'HELLO WORLD'
const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ '
/** One migration interval. */
const PEER_GENERATIONS = 20

const PEERS = [
  ['jax', 'JAX jit, individual-major, threefry', {gene_axis: 1, generator: 'threefry2x32'}],
  ['jax', 'JAX jit, individual-major, rbg', {gene_axis: 1, generator: 'unsafe_rbg'}],
  ['jax', 'JAX jit, gene-major, threefry', {gene_axis: 0, generator: 'threefry2x32'}],
  ['torch', 'PyTorch eager', {compiled: false}],
  ['torch', 'PyTorch compiled', {compiled: true}],
] as const

interface Measured {
  result: TextResult
  /** For one generation, once the run is warm. */
  cost: number
}

/** Runs the whole job, and reads `meter` between passes. The first third of the generations is the warm-up. */
async function measure(
  options: TextOptions & {generations: number},
  meter = () => performance.now(),
): Promise<Measured> {
  const readings: {generation: number; value: number}[] = []
  const result = await evolveText({
    ...options,
    crossover: 'one-point',
    stopFitness: TARGET.length + 1,
    onProgress: ({stage, done}) => stage === 'evolving' && readings.push({generation: done, value: meter()}),
  })
  const matchCount = Array.from(TARGET).filter((letter, at) => result.best[at] === letter).length
  check(matchCount === result.fitness, `"${result.best}" does not score ${result.fitness}`)
  const first = readings.findLast(({generation}) => generation <= options.generations / 3) ?? readings[0]
  const last = readings[readings.length - 1]
  return {result, cost: (last.value - first.value) / (last.generation - first.generation)}
}

function workloadOf({settings}: TextResult): Workload {
  const {population, islands, crossoverRate, mutationRate} = settings
  const target = Array.from(TARGET, (letter) => ALPHABET.indexOf(letter))
  return {population, islands, crossoverRate, mutationRate, target, symbolCount: ALPHABET.length}
}

/** The same operators raise the mean fitness alike. Between seeds it varies by about 6 ÷ √population. */
function checkCourse(name: string, mean: number, generation: number, {history, settings}: TextResult): void {
  const ours = history.mean[generation]
  check(
    Math.abs(mean - ours) < 50 / Math.sqrt(settings.population),
    `${name} reaches a mean of ${mean}, and gpumine ${ours}`,
  )
}

async function againstPeers({quick, wants, wantsPeer}: BenchOptions): Promise<void> {
  const wanted = PEERS.filter(([, name]) => wants(`peers ${name}`))
  if (wanted.length === 0) return
  const population = quick ? 80_000 : 1e7
  const {result, cost} = await measure({backend: 'webgpu', population, generations: quick ? 30 : 1500})
  const row = table(`A generation of ${abbreviated(population)} × 11 genes, ms`, [
    'Engine',
    'Time',
    'Mean fitness at 20',
    'Device',
  ])
  row(['gpumine', cost, result.history.mean[PEER_GENERATIONS].toFixed(3), result.workers[0].device])
  const work = {
    ...workloadOf(result),
    runLength: runLengthOf(result.settings),
    generations: PEER_GENERATIONS,
    repeats: quick ? 1 : 5,
  }
  await withPeers(async (peers) => {
    for (const [library, name, variant] of wanted.filter(([peer]) => wantsPeer(peer))) {
      const answer = await peers.ask<{ms: number; mean: number; device: string}>(`genetic_${library}.generations`, {
        work,
        ...variant,
      })
      if (!isAbsent(answer)) checkCourse(name, answer.mean, PEER_GENERATIONS, result)
      row([name, versus(answer, cost), ...(isAbsent(answer) ? ['', ''] : [answer.mean.toFixed(3), answer.device])])
    }
  })
}

async function plainLoopMs(result: TextResult, generationCount: number): Promise<number> {
  const loop = new PlainLoop(workloadOf(result))
  checkCourse('The plain loop', loop.step(), 1, result)
  const ms = await timeMs(() => {
    for (let made = 0; made < generationCount; made++) loop.step()
  })
  return ms / generationCount
}

async function bySize({quick, wants}: BenchOptions): Promise<void> {
  const sizes = quick ? [1e3, 1e4] : [1e3, 1e4, 1e5, 1e6, 1e7]
  const populations = sizes.filter((size) => wants(`sizes ${abbreviated(size)}`))
  if (populations.length === 0) return
  const row = table('Millions of evaluations a second', [
    'Population',
    'webgpu',
    'cpu',
    'cpu, one thread',
    'Plain loop',
  ])
  for (const population of populations) {
    const generationsFor = (individuals: number): number =>
      Math.max(2, Math.min(quick ? 30 : 3000, Math.round(individuals / population)))
    const runs = [
      await measure({backend: 'webgpu', population, generations: generationsFor(3e9)}),
      await measure({backend: 'cpu', population, generations: generationsFor(6e7)}),
      await measure({backend: 'cpu', threads: 1, population, generations: generationsFor(4e6)}),
    ]
    const {result} = runs[0]
    const childCount = population - result.settings.islands * result.settings.elite
    const times = [...runs.map(({cost}) => cost), await plainLoopMs(result, Math.ceil(generationsFor(4e6) / 2))]
    row([abbreviated(population), ...times.map((ms) => childCount / ms / 1000)])
  }
}

/** Counts what passes through the workers' pipes, both ways, frames and heartbeats included. */
async function onTheWire({quick}: BenchOptions): Promise<void> {
  const row = table('Bytes a generation on four workers', ['Population', 'Sent and received', 'The population'])
  for (const population of quick ? [1e4] : [1e4, 1e7]) {
    const children: ChildProcess[] = []
    const watch = (message: unknown): unknown => children.push((message as {process: ChildProcess}).process)
    const pipes = (): Socket[] => children.flatMap(({stdio}) => stdio).filter((pipe) => pipe instanceof Socket)
    const byteCount = (): number => pipes().reduce((sum, pipe) => sum + pipe.bytesRead + pipe.bytesWritten, 0)
    subscribe('child_process', watch)
    const {cost} = await measure({backend: 'webgpu', workers: 4, population, generations: 120}, byteCount).finally(() =>
      unsubscribe('child_process', watch),
    )
    check(children.length === 4 && cost > 0, "the workers' pipes were not all counted")
    row([abbreviated(population), cost, abbreviated(12 * population)])
  }
}

export async function geneticGenerations(options: BenchOptions): Promise<void> {
  await againstPeers(options)
  await bySize(options)
  if (options.wants('wire')) await onTheWire(options)
  await tours(options)
}
