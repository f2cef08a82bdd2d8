// The files that whole commands are timed on, each made on first need.
import {existsSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {KDD_FLAG_COLUMNS, KDD_PATH, timeGpumine, timePeer, writeBlobs, writeKdd} from '../files/process.ts'
import {isAbsent} from '../peer.ts'

/** Thrown for an input that this machine cannot make. */
export class AbsentInput extends Error {}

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

  parquet(codec: 'snappy' | 'zstd'): string {
    return this.floats(`floats-${codec}.parquet`, ['floats-snappy.parquet', 'floats-zstd.parquet'], 8e6, 32)
  }

  npy(type: 'f32' | 'f16'): string {
    return this.floats(`vectors-${type}.npy`, ['vectors-f32.npy', 'vectors-f16.npy'], 2e6, 768)
  }

  private floats(name: string, names: string[], rows: number, width: number): string {
    return this.made(name, () => {
      const paths = names.map((each) => join(this.folder, each))
      const answer = timePeer('commands.write_floats', {paths, rows: this.share * rows, width})
      if (isAbsent(answer)) throw new AbsentInput(answer.absent)
    })
  }

  private made(name: string, write: (path: string) => unknown): string {
    const path = join(this.folder, name)
    if (!existsSync(path)) write(path)
    return path
  }
}
