// Whole processes with default flags, from a file to the written answer.
import {rmSync, statSync} from 'node:fs'
import {join} from 'node:path'
import {KDD_FLAG_COLUMNS, timePeer} from '../files/process.ts'
import {type BenchOptions, check, figure, table, withScratchFolder} from '../harness.ts'
import {isAbsent, versus} from '../peer.ts'
import {type Answer, CASES, type Case, K, type Report, type Script} from './cases.ts'
import {attempted, Inputs} from './inputs.ts'
import {checkRowCount, type Measured, measure, rowCountOf, runCountOf, stagesOf} from './measure.ts'

function checkAnswers(title: string, ours: Answer, theirs: Answer): void {
  check(theirs.rows === ours.rows, `${title} read ${theirs.rows} rows and gpumine ${ours.rows}`)
  check(!theirs.classCounts || theirs.classCounts.join() === ours.classCounts?.join(), `${title} has other classes`)
  // The starts are drawn, so the optima differ. One blob of 23 that is missed doubles the inertia.
  check(!theirs.inertia || Number(ours.inertia) < 3 * theirs.inertia, `${title} has a far lower inertia`)
}

function rowsOf(
  name: string,
  {args, output, scripts, checkOutputs}: Case,
  folder: string,
  options: BenchOptions,
): (string | number)[][] {
  const [ourPath, theirPath] = ['ours', 'theirs'].map((stem) => output && join(folder, `${stem}.${output[1]}`))
  const ours = measure<Report>(
    runCountOf(options.quick),
    output ? [...args, output[0], String(ourPath)] : args,
    ourPath,
  )
  const isTable = ourPath !== undefined && output?.[1] !== 'json'
  const answer = ours.answer ?? {rows: rowCountOf(args[1])}
  if (isTable) checkRowCount(ourPath, answer.rows)
  const cellsOf = ({title, target, parameters}: Script): (string | number)[] => {
    const theirs = timePeer<Answer & {peakBytes: number; readMs?: number}>(`commands.${target}`, {
      ...parameters,
      ...(isTable && {output: theirPath}),
    })
    if (isAbsent(theirs)) return [title, theirs.absent, '']
    checkAnswers(title, answer, theirs.answer)
    if (ourPath && theirPath) checkOutputs?.(ourPath, theirPath)
    const {readMs, peakBytes} = theirs.answer
    const label = readMs === undefined ? title : `${title} (${figure(readMs / 1000)} s without Python's start)`
    return [label, versus({ms: theirs.ms / 1000}, ours.ms / 1000), peakBytes / 1e6]
  }
  const own = [name, ours.answer?.workers[0].backend ?? '', ours.ms / 1000, ours.peakBytes / 1e6, stagesOf(ours.answer)]
  const peers = scripts.filter(({peer}) => options.wantsPeer(peer)).map(cellsOf)
  for (const path of [ourPath, theirPath]) if (path) rmSync(path, {force: true})
  return peers.length === 0 ? [own] : peers.map((cells, at) => [...(at === 0 ? own : own.map(() => '')), ...cells])
}

export function wholeCommands(options: BenchOptions): Promise<void> {
  return withScratchFolder(async (folder) => {
    const inputs = new Inputs(folder, options.quick)
    if (runCountOf(options.quick) > 1 && ['torch', 'sklearn'].some(options.wantsPeer)) timePeer('commands.warm_up', {})
    const names = ['Command', 'Backend', 'Seconds', 'Peak MB', 'Stages, s', 'Script', 'Seconds', 'Peak MB']
    const print = table('Whole commands', names)
    for (const [name, caseOf] of Object.entries(CASES).filter(([name]) => options.wants(name))) {
      attempted(name, () => rowsOf(name, caseOf(inputs), folder, options).forEach(print), print)
    }
  })
}

/** Each word that starts with OUT is a file, and the first is the table by row, if there is one. */
const OUTPUT_FLAGS = {
  kmeans: [
    '--assignments OUT.csv',
    '--assignments OUT.npy --output OUT2.parquet --model OUT.json',
    '--assignments OUT.csv --keep x1 --distance --report OUT.html',
    '--assignments OUT.csv --append',
    '--assignments OUT.csv --append --guard-formulas',
    ...['tsv', 'csv.gz', 'jsonl', 'parquet', 'npy'].map((ending) => `--assignments OUT.${ending} --append`),
  ],
  'bayes predict': [
    '--output OUT.csv',
    '--output OUT.csv --proba --append',
    '--output OUT.parquet --proba',
    '--output OUT.npy --proba',
  ],
  convert: ['--output OUT.csv', '--output OUT.jsonl.gz', '--output OUT.parquet --float32', '--output OUT.npy'],
  ga: ['--history OUT.csv', '--history OUT.parquet --report OUT.html'],
}

/** So that no flag can be ten times slower unnoticed. */
export function outputFlags({quick, wants}: BenchOptions): Promise<void> {
  return withScratchFolder(async (folder) => {
    const inputs = new Inputs(folder, quick)
    const starts = {
      kmeans: () => ['kmeans', inputs.blobs('250m'), '-k', String(K)],
      'bayes predict': () => ['bayes', 'predict', inputs.kddModel('250m'), inputs.kdd('250m')],
      convert: () => ['convert', inputs.blobs('250m')],
      ga: () => ['ga', 'hello-world'],
    }
    const print = table('Output flags, on 250 MB of CSV', [
      'Command',
      'Seconds',
      "Times the command's first",
      'MB written',
      'Peak MB',
    ])
    for (const command of Object.keys(starts) as (keyof typeof starts)[]) {
      let first: {ms: number; rows: number} | undefined
      for (const flags of OUTPUT_FLAGS[command].filter((line) => wants(`${command} ${line}`))) {
        const start = attempted(command, starts[command], print)
        if (!start) break
        const words = flags.split(' ').map((word) => (word.startsWith('OUT') ? join(folder, word) : word))
        const {ms, peakBytes, answer} = measure<Report>(runCountOf(quick), [...start, ...words], words[1])
        first ??= {ms, rows: answer?.rows || rowCountOf(command === 'ga' ? words[1] : start[1])}
        checkRowCount(words[1], first.rows)
        print([`${command} ${flags}`, ms / 1000, ms / first.ms, statSync(words[1]).size / 1e6, peakBytes / 1e6])
        rmSync(words[1])
      }
    }
  })
}

/** What the rule of --backend auto rests on. */
export function backendChoice({quick, wants}: BenchOptions): Promise<void> {
  return withScratchFolder(async (folder) => {
    const inputs = new Inputs(folder, quick)
    const [model, output] = [join(folder, 'model.json'), join(folder, 'out.csv')]
    const jobs: Record<string, () => string[]> = {}
    for (const size of ['250m', '1g'] as const)
      jobs[`kmeans ${size}`] = () => ['kmeans', inputs.blobs(size), '-k', String(K)]
    for (const size of ['250m', '2g'] as const) {
      jobs[`bayes train ${size}`] = () => [
        'bayes',
        'train',
        inputs.kdd(size),
        '--categorical',
        KDD_FLAG_COLUMNS,
        '--model',
        model,
      ]
      jobs[`bayes predict ${size}`] = () => [
        'bayes',
        'predict',
        inputs.kddModel(size),
        inputs.kdd(size),
        '--output',
        output,
      ]
    }
    const print = table('Whole commands by backend, seconds', ['Command', 'cpu', 'webgpu', 'auto takes'])
    for (const [name, argsOf] of Object.entries(jobs).filter(([name]) => wants(name))) {
      const args = attempted(name, argsOf, print)
      if (!args) continue
      const timeOn = (backend: string): Measured<Report> =>
        measure<Report>(runCountOf(quick), [...args, '--backend', backend], output)
      const auto = timeOn('auto')
      const taken = String(auto.answer?.workers[0].backend)
      print([
        name,
        ...['cpu', 'webgpu'].map((backend) => (backend === taken ? auto : timeOn(backend)).ms / 1000),
        taken,
      ])
    }
  })
}
