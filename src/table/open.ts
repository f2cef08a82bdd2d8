import {UserError} from '../core/errors.ts'
import type {Run} from '../core/run.ts'
import {type FormatOptions, type Input, isPaths, type Schema} from '../core/table.ts'
import {countOf, displayName} from '../core/terminal-text.ts'
import {type ByteSource, openBytes} from '../formats/bytes.ts'
import {openTableFile} from '../formats/detect.ts'
import {fileError} from '../formats/faults.ts'
import {HEAD_ROW_COUNT} from '../formats/limits.ts'
import type {Source, SourceDescription, SourceOptions} from '../formats/source.ts'
import type {FileContext, TableFile} from '../formats/table-file.ts'
import {quotedNames} from './columns.ts'
import {positionsOfNames} from './find-columns.ts'
import {columnHeads, columnOf, type Layout, type MatchedFile, positionsIn} from './matching.ts'
import {Parsers, STREAM_THREAD_COUNT} from './parsers.ts'
import {findFiles, type InputFile} from './paths.ts'
import {Reading} from './reading.ts'
import {distinctNames} from './schema.ts'
import {describeEmptyColumns} from './schema-empty.ts'

const FOOTERS_AT_ONCE = 16

/** Gathers an input's files, and owns what must be closed. */
class Opening {
  readonly parsers: Parsers
  private readonly format: FormatOptions
  private readonly run: Run
  private readonly options: SourceOptions
  private readonly paths: string[] = []
  private readonly formats: Source['formats'] = []
  private readonly bytes: ByteSource[] = []
  private readonly files: MatchedFile[] = []
  private readonly readings: Reading[] = []
  private layout?: Layout
  /** The columns that folders name. */
  private pathNames?: string[]
  private headRowCount = 0
  private closing?: Promise<void>

  constructor(format: FormatOptions, run: Run, options: SourceOptions) {
    this.format = format
    this.run = run
    this.options = options
    this.parsers = new Parsers(options)
    const {schema} = options
    this.pathNames = schema?.columns.filter(({isInPath}) => isInPath).map(({name}) => name)
    if (schema && !format.names) {
      const names = schema.columns
        .filter(({isInPath, placeOf}) => !isInPath && placeOf === undefined)
        .map(({name}) => name)
      this.layout = {names: schema.hasHeader ? names : undefined, columnCount: names.length}
    }
  }

  private get context(): FileContext {
    const lackingHeadRowCount = HEAD_ROW_COUNT - this.headRowCount
    const earlier = {names: this.layout?.names, decimal: this.files[0]?.file.format.decimal, lackingHeadRowCount}
    return {format: this.format, run: this.run, earlier}
  }

  async addValues(input: unknown): Promise<void> {
    const values = (await import('./values.ts')).valuesOf(input)
    if ('matrix' in values) {
      const file = (await import('../formats/npy/matrix.ts')).openMatrix(values.matrix, this.context)
      return this.add(file.path, file)
    }
    this.bytes.push(await openBytes(values.name, this.options.reads, values.stream))
    this.add(values.name, await openTableFile(this.bytes[0], this.context))
  }

  async addOpened(file: TableFile): Promise<void> {
    // Its rows need no decoding, so it takes more of them to pay for a thread.
    this.parsers.expect(file.sizeBytes / 4)
    this.add(file.path, file)
  }

  async addFiles(files: readonly InputFile[]): Promise<void> {
    for (const {path} of files) this.bytes.push(await openBytes(path, this.options.reads))
    // The threads start while the heads are read.
    const sizeOf = (sources: ByteSource[]): number =>
      sources.reduce((sum, {stored}) => sum + (stored?.sizeBytes ?? 0), 0)
    this.parsers.expect(sizeOf(this.bytes.filter(({seekable}) => seekable)))
    this.parsers.expect(16 * sizeOf(this.bytes.filter(({compression}) => compression)), STREAM_THREAD_COUNT)
    for (let next = 0; next < files.length; ) {
      // Once the head is whole, a Parquet file needs nothing of those before it, and DuckDB reads footers side by side.
      const isIndependent =
        this.headRowCount === HEAD_ROW_COUNT && this.formats.every(({format}) => format === 'parquet')
      const sources = this.bytes.slice(next, next + (isIndependent ? FOOTERS_AT_ONCE : 1))
      for (const opening of await Promise.allSettled(sources.map((source) => openTableFile(source, this.context)))) {
        if (opening.status === 'rejected') throw opening.reason
        this.add(files[next].path, opening.value, files[next++].pathCells)
      }
    }
  }

  private add(path: string, file: TableFile | undefined, cellsByKey = new Map<string, string>()): void {
    const fileIndex = this.paths.push(path) - 1
    this.formats.push(file?.format ?? {format: 'csv'})
    if (!file) return
    this.layout ??= {names: file.names && distinctNames(file.names), columnCount: file.columnCount}
    this.pathNames ??= this.pathNamesBeside(this.layout, [...cellsByKey.keys()])
    const pathCells = this.pathNames.map((name) => cellsByKey.get(name) ?? '')
    this.files.push({fileIndex, file, positions: positionsIn(file, this.layout, this.run), pathCells})
    file.head = file.head.slice(0, HEAD_ROW_COUNT - this.headRowCount)
    this.headRowCount += file.head.length
  }

  /** Some writers keep the key in the files too. */
  private pathNamesBeside({names = []}: Layout, keys: string[]): string[] {
    const positions = positionsOfNames(keys, this.format.names ?? names)
    const added = keys.filter((_, index) => positions[index] < 0)
    if (added.length > 0) this.run.note('folder-columns', `The names of the folders add ${quotedNames(added)}.`)
    return added
  }

  /** A pipe that is read once has no rows to spare, and another machine's schema stands. */
  async describe(): Promise<Source> {
    const source = this.finish()
    const {reads, schema} = this.options
    if (reads === 'many' && !schema) await describeEmptyColumns(source, this.format.na, this.run)
    return source
  }

  private finish(): Source {
    const {files, format, parsers, paths, formats, bytes, run} = this
    const estimatedRowCount = files.reduce((sum, {file}) => sum + file.estimatedRowCount, 0)
    if (estimatedRowCount === 0 && !this.options.schema) throw this.noRows()
    const heads = files.length > 0 ? columnHeads(files, format.names, this.pathNames ?? []) : []
    const schema: Schema = {
      ...(this.options.schema ?? {
        columns: heads.map((head) => columnOf(head, run)),
        hasHeader: files[0].file.names !== undefined,
        headRowCount: heads[0].cells.length,
      }),
      estimatedRowCount,
    }
    // Another machine's types need not be these files'.
    schema.columns = schema.columns.map((column, at) =>
      heads[at] && heads[at].type !== column.type ? {...column, type: undefined} : column,
    )
    const pathCells = new Map(files.map((file) => [file.fileIndex, file.pathCells]))
    const stored = bytes.flatMap(({stored}, index) =>
      stored ? [{path: String(stored.handle), sizeBytes: stored.sizeBytes, pathCells: pathCells.get(index)}] : [],
    )
    return {
      heads,
      schema,
      paths,
      formats,
      description: stored.length === paths.length ? {files: stored, format, schema} : undefined,
      read: (plan, options = {}) => {
        const reading = new Reading({files, schema, format, parsers}, plan, options, options.run ?? run)
        this.readings.push(reading)
        return reading
      },
      close: () => this.close(),
    }
  }

  close(): Promise<void> {
    for (const reading of this.readings.splice(0)) reading.stop()
    this.closing ??= this.parsers.close().then(() => this.bytes.forEach((source) => source.close()))
    return this.closing
  }

  private noRows(): UserError {
    const [path, ...others] = this.paths
    const hasHeader = this.files[0]?.file.format.header
    const subject =
      others.length > 0
        ? `${displayName(path)} and ${countOf(others.length, 'other file')} have`
        : `${displayName(path)} has`
    const cure = hasHeader
      ? 'If its only line is data, pass --no-header.'
      : 'Give a table with at least one row, such as a sheet saved as CSV.'
    return new UserError(`${subject} ${hasHeader ? 'a header but ' : ''}no rows.`, {code: 'no-rows', file: path, cure})
  }
}

async function opened(opening: Opening, add: () => Promise<void>): Promise<Source> {
  try {
    await add()
    return await opening.describe()
  } catch (error) {
    await opening.close()
    throw error
  }
}

export function openSource(input: Input, format: FormatOptions, run: Run, options: SourceOptions): Promise<Source> {
  const opening = new Opening(format, run, options)
  return opened(opening, async () =>
    isPaths(input) ? opening.addFiles(await findFiles(input, run)) : opening.addValues(input),
  )
}

export function sourceOfFile(file: TableFile, run: Run, options: SourceOptions): Promise<Source> {
  const opening = new Opening({}, run, options)
  return opened(opening, () => opening.addOpened(file))
}

export async function reopenSource(
  description: SourceDescription,
  run: Run,
  {threads}: {threads?: number} = {},
): Promise<Source> {
  const {files, format, schema} = description
  const keys = schema.columns.filter(({isInPath}) => isInPath).map(({name}) => name)
  const inputs = files.map(({path, pathCells = []}) => ({
    path,
    pathCells: new Map(keys.map((key, at) => [key, pathCells[at]])),
  }))
  const opening = new Opening(format, run, {reads: 'many', threads, schema})
  const source = await opened(opening, () => opening.addFiles(inputs))
  const changed = files.find(({sizeBytes}, index) => source.description?.files[index]?.sizeBytes !== sizeBytes)
  if (!changed) return source
  await source.close()
  const text = `is not the file of ${countOf(changed.sizeBytes, 'byte')} that the job started with.`
  throw fileError(changed.path, 'file-changed', text, 'Run again when every host sees the same file.')
}
