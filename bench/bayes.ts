// Gaussian naive Bayes on resident rows: training against one read of the data, and prediction.
import {join} from 'node:path'
import {fitBayes} from '../src/algorithms/bayes/fit.ts'
import {planTraining} from '../src/algorithms/bayes/layout.ts'
import {classifyLoaded} from '../src/algorithms/bayes/loaded.ts'
import type {BayesModel} from '../src/algorithms/bayes/model.ts'
import {settingsOf} from '../src/algorithms/bayes/options.ts'
import {logJoint} from '../src/algorithms/bayes/reference.ts'
import {scorerOf} from '../src/algorithms/bayes/scorer.ts'
import {summarizeBayes} from '../src/algorithms/bayes/train.ts'
import {prepareTraining} from '../src/algorithms/bayes/training.ts'
import type {Gpu} from '../src/backends/webgpu/gpu.ts'
import {Run} from '../src/core/run.ts'
import {type Bench, profile, readRate, withBackend} from './device.ts'
import {type BenchOptions, check, figure, medianMs, table, timeMs, withScratchFolder} from './harness.ts'
import {uniform, writeValues} from './data.ts'
import {type Absent, isAbsent, type Peers, versus, withPeers} from './peer.ts'

const FEATURE_COUNT = 32
const WIDTH = FEATURE_COUNT + 1
const CLASS_COUNT = 23
/** The table is so many copies of its first part, which makes it quick to generate, check and hand to the peers. */
const COPY_COUNT = 16
/** The classes of KDD Cup 1999's 10% training set. */
const KDD_SIZES = [
  280_790, 107_201, 97_278, 2203, 1589, 1247, 1040, 1020, 979, 264, 231, 53, 30, 21, 20, 12, 10, 9, 8, 7, 4, 3, 2,
]
const CASES = {'equal classes': Array<number>(CLASS_COUNT).fill(1), "KDD's skew": KDD_SIZES}
const PEERS = {torch: 'bayes_torch.run', sklearn: 'bayes_sklearn.run'}

type PeerAnswer = {ms: number; rowsPerSecond: number; error: number; differing: number} | Absent

/** Overlapping classes in shuffled order, with the label last. */
function labelledRows(rowCount: number, sizes: number[]): Float32Array {
  const {values} = uniform(rowCount, WIDTH)
  const centres = Float32Array.from({length: CLASS_COUNT * FEATURE_COUNT}, (_, at) => Math.sin(at * at))
  const total = sizes.reduce((sum, size) => sum + size)
  for (let start = 0, row = 0; start < values.length; start += WIDTH, row++) {
    let label = 0
    for (let rest = values[start + FEATURE_COUNT] * total; rest >= sizes[label]; label++) rest -= sizes[label]
    // So that the quick form has every class too.
    if (row < 10 * CLASS_COUNT) label = row % CLASS_COUNT
    values[start + FEATURE_COUNT] = label
    for (let column = 0; column < FEATURE_COUNT; column++) {
      values[start + column] = 6 * values[start + column] - 3 + centres[label * FEATURE_COUNT + column]
    }
  }
  return values
}

/** Against sums in f64 over every row of one copy. */
function checkModel(model: BayesModel, values: Float32Array): void {
  const [sums, squares] = [0, 1].map(() => new Float64Array(CLASS_COUNT * WIDTH))
  const counts = new Float64Array(CLASS_COUNT)
  for (let start = 0; start < values.length; start += WIDTH) {
    const label = values[start + FEATURE_COUNT]
    counts[label]++
    for (let column = 0; column < FEATURE_COUNT; column++) {
      sums[label * WIDTH + column] += values[start + column]
      squares[label * WIDTH + column] += values[start + column] * values[start + column]
    }
  }
  const {means = [], variances = []} = summarizeBayes(model)
  check(model.classes.length === CLASS_COUNT, 'a class is missing')
  for (const [place, label] of model.classes.map(Number).entries()) {
    check(model.classCounts[place] === COPY_COUNT * counts[label], 'a count differs')
    for (let column = 0; column < FEATURE_COUNT; column++) {
      const mean = sums[label * WIDTH + column] / counts[label]
      const variance = squares[label * WIDTH + column] / counts[label] - mean * mean + model.epsilon
      check(Math.abs(means[place][column] - mean) <= 1e-6 * Math.sqrt(variance), 'a mean differs')
      check(Math.abs(variances[place][column] / variance - 1) <= 1e-5, 'a variance differs')
    }
  }
}

/** A sample of rows against the reference. */
function checkPredictions(model: BayesModel, values: Float32Array, classes: Uint8Array): void {
  for (let row = classes.length - 1; row >= 0; row -= Math.ceil(classes.length / 2000)) {
    const cells = values.subarray(row * WIDTH, row * WIDTH + FEATURE_COUNT)
    const [scores] = logJoint({cells, rowCount: 1, dictionaries: Array(FEATURE_COUNT).fill(null)}, model)
    check(scores[classes[row]] === Math.max(...scores), `row ${row} has a likelier class`)
  }
}

function askPeers(
  peers: Peers,
  options: BenchOptions,
  model: BayesModel,
  values: Float32Array,
  classes: Uint8Array,
): Promise<PeerAnswer[]> {
  return withScratchFolder(async (folder) => {
    const labels = model.classes.map(Number)
    const {variances = []} = summarizeBayes(model)
    let files: object | undefined
    const answers: PeerAnswer[] = []
    for (const [name, target] of Object.entries(PEERS)) {
      if (!options.wantsPeer(name)) {
        answers.push({absent: 'not run'})
        continue
      }
      files ??= {
        rows: writeValues(join(folder, 'rows'), values),
        predictions: writeValues(
          join(folder, 'predictions'),
          new Float32Array(
            Uint32Array.from(classes.subarray(0, values.length / WIDTH), (place) => labels[place]).buffer,
          ),
        ),
        width: FEATURE_COUNT,
        copies: COPY_COUNT,
        variances: labels.map((_, label) => variances[labels.indexOf(label)]),
      }
      answers.push(await peers.ask(target, files))
    }
    return answers
  })
}

/** The cells of a training row and of a prediction row. */
async function measure(
  {fleet, gpu}: Bench,
  peers: Peers,
  options: BenchOptions,
  {sizes, bytesPerMs}: {sizes: number[]; bytesPerMs: number},
): Promise<(string | number)[][]> {
  const rowCount = options.quick ? 16_000 : 16e6
  const part = labelledRows(rowCount / COPY_COUNT, sizes)
  const values = new Float32Array(rowCount * WIDTH)
  for (let start = 0; start < values.length; start += part.length) values.set(part, start)
  const run = new Run()
  const input = await fleet.openTable({values, columnCount: WIDTH}, {}, run)
  const {plan, layout} = planTraining(input.schema, {}, run)
  const dataset = await input.load(plan, {operationsPerRow: 1e6})
  const fit = async (): Promise<BayesModel> =>
    (await fitBayes(await prepareTraining(dataset, layout, settingsOf({}), () => {}))).model
  const classes = new Uint8Array(rowCount)
  const firstMs = await timeMs(fit)
  const model = await fit()
  const predict = (): Promise<void> => classifyLoaded(dataset, scorerOf(model), classes, () => {})
  await predict()
  checkModel(model, part)
  checkPredictions(model, values, classes)

  const readMs = (4 * FEATURE_COUNT * rowCount) / bytesPerMs
  const fitMs = await medianMs(options.quick ? 3 : 301, fit)
  const predictMs = await medianMs(21, predict)
  const shaders = [await profile(gpu as Gpu, 1, fit), await profile(gpu as Gpu, 1, predict)]
  await dataset.release()
  await input.close()

  const answers = await askPeers(peers, options, model, part, classes)
  const trained = answers.map(
    (answer) => versus(answer, fitMs) + (isAbsent(answer) ? '' : `, variances off by ${answer.error.toExponential(0)}`),
  )
  const rate = (rowsPerSecond: number): string => `${figure(rowsPerSecond / 1e6)}M rows/s`
  const predicted = answers.map((answer) =>
    isAbsent(answer)
      ? answer.absent
      : `${rate(answer.rowsPerSecond)}, ${figure(100 * answer.differing)}% of rows differ`,
  )
  return [
    ['train, ms', `${figure(fitMs)} (first ${figure(firstMs)})`, fitMs / readMs, ...trained, shaders[0]],
    ['predict', rate((1000 * rowCount) / predictMs), predictMs / readMs, ...predicted, shaders[1]],
  ]
}

export function naiveBayes(options: BenchOptions): Promise<void> {
  return withBackend({backend: 'webgpu'}, (bench) =>
    withPeers(async (peers) => {
      const shape = `${options.quick ? '16k' : '16M'} × ${FEATURE_COUNT} in ${CLASS_COUNT} classes on ${bench.backend.info.device}`
      // Before any load, because once gigabytes are resident the same read measures 1.6 to 2.4 times slower.
      const bytesPerMs = await readRate(bench.gpu as Gpu)
      const names = ['Rows', 'Step', 'gpumine', '× read', 'PyTorch f32', 'scikit-learn', 'On the device']
      const print = table(`Naive Bayes, ${shape} (reads ${figure(bytesPerMs / 1e9)} TB/s)`, names)
      for (const [name, sizes] of Object.entries(CASES).filter(([name]) => options.wants(name))) {
        for (const cells of await measure(bench, peers, options, {sizes, bytesPerMs})) print([name, ...cells])
      }
    }),
  )
}
