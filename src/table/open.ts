import {UserError} from '../core/errors.ts'
import type {Run} from '../core/run.ts'
import type {FormatOptions, Input, Schema} from '../core/table.ts'
import {countOf, displayName} from '../core/terminal-text.ts'
import {type ByteSource, openBytes} from '../formats/bytes.ts'
import {openTableFile} from '../formats/detect.ts'
import {fileError} from '../formats/faults.ts'
import {HEAD_ROW_COUNT} from '../formats/limits.ts'
import type {Source, SourceDescription, SourceOptions} from '../formats/source.ts'
import type {FileContext, TableFile} from '../formats/table-file.ts'
import {columnHeads, type Layout, positionsIn} from './matching.ts'
import {Parsers, STREAM_THREAD_COUNT} from './parsers.ts'
import {expandPaths} from './paths.ts'
import {type MatchedFile, Reading} from './reading.ts'
import {describeColumn, distinctNames} from './schema.ts'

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
  private headRowCount = 0
  private closing?: Promise<void>

  constructor(format: FormatOptions, run: Run, options: SourceOptions) {
    this.format = format
    this.run = run
    this.options = options
    this.parsers = new Parsers(options)
    const {schema} = options
    if (schema && !format.names) {
      const names = schema.columns.map(({name}) => name)
      this.layout = {names: schema.hasHeader ? names : undefined, columnCount: names.length}
    }
  }

  get context(): FileContext {
    const earlier = {names: this.layout?.names, decimal: this.files[0]?.file.format.decimal}
    return {format: this.format, run: this.run, earlier}
  }

  async addFiles(paths: readonly string[]): Promise<void> {
    for (const path of paths) this.bytes.push(await openBytes(path, this.options.reads))
    // The threads start while the heads are read.
    const sizeOf = (sources: ByteSource[]): number =>
      sources.reduce((sum, {stored}) => sum + (stored?.sizeBytes ?? 0), 0)
    this.parsers.expect(sizeOf(this.bytes.filter(({seekable}) => seekable)))
    this.parsers.expect(16 * sizeOf(this.bytes.filter(({compression}) => compression)), STREAM_THREAD_COUNT)
    for (const source of this.bytes) this.add(source.path, await openTableFile(source, this.context))
  }

  add(path: string, file: TableFile | undefined): void {
    const fileIndex = this.paths.push(path) - 1
    this.formats.push(file?.format ?? {format: 'csv'})
    if (!file) return
    this.layout ??= {names: file.names && distinctNames(file.names), columnCount: file.columnCount}
    this.files.push({fileIndex, file, positions: positionsIn(file, this.layout, this.run)})
    file.head = file.head.slice(0, HEAD_ROW_COUNT - this.headRowCount)
    this.headRowCount += file.head.length
  }

  finish(): Source {
    const {files, format, parsers, paths, formats, bytes, run} = this
    const estimatedRowCount = files.reduce((sum, {file}) => sum + file.estimatedRowCount, 0)
    if (estimatedRowCount === 0 && !this.options.schema) throw this.noRows()
    const heads = files.length > 0 ? columnHeads(files, format.names) : []
    const schema: Schema = {
      ...(this.options.schema ?? {
        columns: heads.map((head) => describeColumn(head, run)),
        hasHeader: files[0].file.names !== undefined,
        headRowCount: heads[0].cells.length,
      }),
      estimatedRowCount,
    }
    const stored = bytes.flatMap(({stored}) =>
      stored ? [{path: String(stored.handle), sizeBytes: stored.sizeBytes}] : [],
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

export async function openSource(
  input: Input,
  format: FormatOptions,
  run: Run,
  options: SourceOptions,
): Promise<Source> {
  const opening = new Opening(format, run, options)
  try {
    if (typeof input === 'object' && 'columnCount' in input) {
      const file = (await import('../formats/npy/matrix.ts')).openMatrix(input, opening.context)
      opening.add(file.path, file)
    } else await opening.addFiles(await expandPaths(input))
    return opening.finish()
  } catch (error) {
    await opening.close()
    throw error
  }
}

export async function reopenSource(
  description: SourceDescription,
  run: Run,
  {threads}: {threads?: number} = {},
): Promise<Source> {
  const {files, format, schema} = description
  const source = await openSource(
    files.map(({path}) => path),
    format,
    run,
    {reads: 'many', threads, schema},
  )
  const changed = files.find(({sizeBytes}, index) => source.description?.files[index]?.sizeBytes !== sizeBytes)
  if (!changed) return source
  await source.close()
  const text = `is not the file of ${countOf(changed.sizeBytes, 'byte')} that the job started with.`
  throw fileError(changed.path, 'file-changed', text, 'Run again when every host sees the same file.')
}
