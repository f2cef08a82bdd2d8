// The files that whole commands are timed on, each made on first need.
import {existsSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {messageOf} from '../../src/core/errors.ts'
import {KDD_FLAG_COLUMNS, KDD_PATH, timeGpumine, timePeer, writeBlobs, writeKdd} from '../files/process.ts'
import {isAbsent} from '../peer.ts'

/** Thrown for an input that this machine cannot make. */
class AbsentInput extends Error {}

/** Undefined, with a row that says why, where an input cannot be made or an answer is wrong. The other rows go on. */
export function attempted<Value>(name: string, work: () => Value, print: (cells: string[]) => void): Value | undefined {
  try {
    return work()
  } catch (error) {
    if (!(error instanceof AbsentInput)) process.exitCode = 1
    print([name, messageOf(error).replaceAll('\n', ' ')])
  }
}

export class Inputs {
  private readonly folder: string
  /** Of the sizes that the names say. */
  private readonly share: number

  /** GPUMINE_BENCH_DATA names a folder in which the files are kept from run to run. */
  constructor(scratch: string, quick: boolean) {
    this.folder = (!quick && process.env.GPUMINE_BENCH_DATA) || scratch
    this.share = quick ? 0.005 : 1
  }

  blobs(size: '1g' | '250m'): string {
    return this.made(`blobs-${size}.csv`, (path) => writeBlobs(path, this.share * (size === '1g' ? 1e9 : 2.5e8)))
  }

  kdd(size: '250m' | '2g' | '7g'): string {
    if (!existsSync(KDD_PATH)) throw new AbsentInput(`absent: no ${KDD_PATH}`)
    const sizeBytes = this.share * {'250m': 2.5e8, '2g': 2e9, '7g': 7.2e9}[size]
    return this.made(`kdd-${size}.csv`, (path) => writeKdd(path, sizeBytes))
  }

  kddModel(size: '250m' | '2g'): string {
    const training = ['bayes', 'train', this.kdd(size), '--categorical', KDD_FLAG_COLUMNS]
    return this.made(`kdd-${size}-model.json`, (path) => timeGpumine(...training, '--model', path))
  }

  /** A model of 1,000 classes, and rows of its one column. */
  manyClasses(): [model: string, rows: string] {
    const lines = (count: number, lineOf: (row: number) => string): string =>
      Array.from({length: count}, (_, row) => lineOf(row)).join('\n')
    const labelled = `x,y\n${lines(2000, (row) => `${(row % 1000) + (row < 1000 ? 0 : 300)},c${row % 1000}`)}`
    const training = this.made('classes.csv', (path) => writeFileSync(path, labelled))
    return [
      this.made('classes-model.json', (path) => timeGpumine('bayes', 'train', training, '--model', path)),
      this.made('classes-rows.csv', (path) =>
        writeFileSync(path, `x\n${lines(this.share * 3e5, (row) => String(row % 1000))}`),
      ),
    ]
  }

  parquet(compression: 'snappy' | 'zstd'): string {
    return this.typed(`floats-${compression}.parquet`, 'write_floats', 8e6, {compression})
  }

  npy(type: 'f32' | 'f16'): string {
    return this.typed(`vectors-${type}.npy`, 'write_embeddings', 2e6, {dtype: `float${type.slice(1)}`})
  }

  vectorColumn(): string {
    return this.typed('vectors.parquet', 'write_vectors', 2e5)
  }

  jsonLines(): string {
    return this.typed('numbers.jsonl', 'write_json_lines', 1e6)
  }

  /** `writer` is a function of bench/peers/files_typed.py. */
  private typed(name: string, writer: string, rowCount: number, more: object = {}): string {
    return this.made(name, (path) => {
      const answer = timePeer(`files_typed.${writer}`, {...more, path, rows: this.share * rowCount})
      if (isAbsent(answer)) throw new AbsentInput(answer.absent)
    })
  }

  private made(name: string, write: (path: string) => unknown): string {
    const path = join(this.folder, name)
    if (!existsSync(path)) write(path)
    return path
  }
}
