// Boosted trees on loaded rows, binning included, beside scikit-learn and XGBoost.
import {existsSync, readFileSync} from 'node:fs'
import {join} from 'node:path'
import {loadTraining} from '../src/algorithms/boost/load.ts'
import type {BoostModel} from '../src/algorithms/boost/model.ts'
import {predictRow} from '../src/algorithms/boost/reference.ts'
import {settingsOf} from '../src/algorithms/boost/settings.ts'
import {trainLoaded} from '../src/algorithms/boost/train.ts'
import {type Gpu, USAGE} from '../src/backends/webgpu/gpu.ts'
import {Run} from '../src/core/run.ts'
import {type Bench, profile, withBackend} from './device.ts'
import {type BenchOptions, check, figure, median, table, timeMs, withScratchFolder} from './harness.ts'
import {uniform, writeValues} from './data.ts'
import {type Absent, isAbsent, withPeers} from './peer.ts'

const FEATURE_COUNT = 28
const WIDTH = FEATURE_COUNT + 1
const TEST_ROWS = 10_000
const FACTORS = Float64Array.from({length: FEATURE_COUNT}, (_, column) => (column % 2 ? -4 : 4) / (4 + column))
const PEERS = {sklearn: 'scikit-learn HistGradientBoostingClassifier', xgboost: 'XGBoost hist, CPU'}

interface Measured {
  ms: number
  /** Of all threads together. */
  cpuMs: number
  /** On the rows that follow the training rows. */
  logLoss: number
  detail?: string
}

/** Bell-shaped and skewed columns, and a noisy class that depends on sums, products and steps of them. */
function labelledRows(rowCount: number): Float32Array {
  const {values} = uniform(rowCount, WIDTH)
  for (let start = 0; start < values.length; start += WIDTH) {
    let logOdds = 0
    for (let column = 0, last = 0; column < FEATURE_COUNT; column++) {
      const even = 2 * values[start + column] - 1
      const value = column % 4 === 3 ? (0.5 * even) / (1.1 - even) : (0.5 * even) / (1.15 - Math.abs(even))
      const term = column % 3 === 0 ? value : column % 3 === 1 ? value * last : 2 * Number(value > 0.5) - 1
      logOdds += FACTORS[column] * term
      values[start + column] = last = value
    }
    values[start + FEATURE_COUNT] = Number(values[start + FEATURE_COUNT] * (1 + Math.exp(-logOdds)) < 1)
  }
  return values
}

/** By the reference. */
function logLossOf(model: BoostModel, values: Float32Array): number {
  let total = 0
  for (let start = 0; start < values.length; start += WIDTH) {
    total -= Math.log(predictRow(model, values.subarray(start, start + FEATURE_COUNT))[values[start + FEATURE_COUNT]])
  }
  return (total * WIDTH) / values.length
}

/** Counts the bytes of the device's buffers from now on, and returns the way to ask for the most so far. */
function watchBuffers({device}: Gpu): () => number {
  const create = device.createBuffer.bind(device)
  let [bytes, mostBytes] = [0, 0]
  device.createBuffer = (descriptor) => {
    const buffer = create(descriptor)
    const destroy = buffer.destroy.bind(buffer)
    // Buffers that can be mapped lie in the host's memory, and the headroom is only a question to the driver.
    const size =
      descriptor.usage & (USAGE.mapRead | USAGE.mapWrite) || descriptor.label === 'headroom' ? 0 : buffer.size
    mostBytes = Math.max(mostBytes, (bytes += size))
    buffer.destroy = () => {
      bytes -= size
      buffer.destroy = destroy
      return destroy()
    }
    return buffer
  }
  return () => mostBytes
}

async function measure(
  {fleet, gpu}: Bench,
  values: Float32Array,
  testValues: Float32Array,
  trees: number,
): Promise<Measured> {
  const mostBytes = gpu && watchBuffers(gpu)
  const settings = settingsOf({trees})
  const input = await fleet.openTable({values, columnCount: WIDTH}, {}, new Run())
  const {dataset, layout} = await loadTraining(input, {}, settings, new Run())
  const fits: {ms: number; cpuMs: number; binMs: number; model: BoostModel}[] = []
  const fit = async (): Promise<void> => {
    const run = new Run()
    const before = process.cpuUsage()
    let model!: BoostModel
    const ms = await timeMs(async () => ({model} = await trainLoaded(dataset, layout, settings, {}, run)))
    const {user, system} = process.cpuUsage(before)
    fits.push({ms, cpuMs: (user + system) / 1000, binMs: run.timings().binMs, model})
  }
  while (fits.length < (gpu && !gpu.isSoftware ? 3 : 1)) await fit()
  const [{model, ms: firstMs}] = fits
  const [ms, binMs] = [median(fits.map(({ms}) => ms)), median(fits.map(({binMs}) => binMs))]
  const details = [`first ${figure(firstMs / 1000)} s`, `edges ${figure(binMs / 1000)} s`]
  if (gpu && mostBytes) {
    details.push(`buffers ${figure(mostBytes() / 1e6)} MB for ${figure(values.byteLength / 1e6)} MB of f32 rows`)
    details.push(`ms on the device: ${await profile(gpu, 1, fit)}`)
  }
  const text = JSON.stringify(model)
  check(
    fits.every((again) => JSON.stringify(again.model) === text),
    'two fits differ',
  )
  await dataset.release()
  return {ms, cpuMs: fits[0].cpuMs, logLoss: logLossOf(model, testValues), detail: details.join('; ')}
}

async function compare(options: BenchOptions, folder: string): Promise<void> {
  const sizes = options.quick ? {'20k': 20_000} : {'1M': 1e6, '10M': 1e7}
  const trees = options.quick ? 5 : 100
  for (const [size, rowCount] of Object.entries(sizes)) {
    const backends = (['webgpu', 'cpu'] as const).filter((backend) => options.wants(`${size} ${backend}`))
    if (backends.length === 0 && !options.wants(`${size} rows`)) continue
    const path = join(folder, `boost-${size}.f32`)
    if (!existsSync(path)) writeValues(path, labelledRows(rowCount + TEST_ROWS))
    if (backends.length === 0) continue
    const all = new Float32Array(readFileSync(path).buffer)
    const [values, testValues] = [all.subarray(0, rowCount * WIDTH), all.subarray(rowCount * WIDTH)]
    const print = table(`${trees} trees of depth 6 on ${size} × ${FEATURE_COUNT}`, [
      'Trainer',
      's',
      '× the first',
      'CPU-s',
      'Test log loss',
      'Detail',
    ])
    let first: Measured | undefined
    const report = (name: string, {ms, cpuMs, logLoss, detail = ''}: Measured): void => {
      first ??= {ms, cpuMs, logLoss}
      print([name, ms / 1000, ms / first.ms, cpuMs / 1000, logLoss.toFixed(4), detail])
      check(Math.abs(logLoss / first.logLoss - 1) < 0.03, `${name} learned something else`)
    }
    for (const backend of backends) {
      await withBackend({backend}, async (bench) =>
        report(`gpumine, ${bench.backend.info.device}`, await measure(bench, values, testValues, trees)),
      )
    }
    const peers = Object.entries(PEERS).filter(([peer]) => options.wantsPeer(peer))
    if (peers.length === 0) continue
    await withPeers(async (python) => {
      const given = {path, width: WIDTH, row_count: rowCount, trees}
      for (const [peer, name] of peers) {
        const answer: Measured | Absent = await python.ask(`boost_peers.run_${peer}`, given)
        if (isAbsent(answer)) print([name, answer.absent, '', '', '', ''])
        else report(name, answer)
      }
    })
  }
}

export const boostedTrees = (options: BenchOptions): Promise<void> =>
  withScratchFolder((scratch) => compare(options, (!options.quick && process.env.GPUMINE_BENCH_DATA) || scratch))
