// One read of a source: hands pieces to the parsers ahead of need, and checks and yields their blocks in order.
import {discard} from '../core/discard.ts'
import type {Run} from '../core/run.ts'
import type {StagedPlan} from '../core/stages.ts'
import type {FormatOptions, LoadPlan, Schema} from '../core/table.ts'
import type {ParsedBlock, ParseJob} from '../formats/block-builder.ts'
import type {Place as VectorPlace, TypedJob} from '../formats/columnar.ts'
import {shareCodes} from '../formats/dictionary.ts'
import {BrokenStream, errorAt, type Fault} from '../formats/faults.ts'
import {duckDbFolder} from '../formats/duckdb/library.ts'
import {needsDuckDb, ownBytesOf} from '../formats/pieces.ts'
import {NarrowingError, type ReadOptions, type SourceBlock} from '../formats/source.ts'
import type {Piece, TableFile} from '../formats/table-file.ts'
import {placesByVector} from './columns.ts'
import type {MatchedFile} from './matching.ts'
import {type Parsers, STREAM_THREAD_COUNT} from './parsers.ts'
import {needsOf, needsRowNumbers, rawPlanOf} from './steps/needs.ts'
import {RowNumbering} from './steps/numbering.ts'
import type {Staged, StagedTask} from './steps/task.ts'
import {tell, warnOfSkipped} from './traces.ts'

/** A thread that runs DuckDB takes about 150 MB, and a stream must stay small. So many pieces need no more threads. */
const DUCKDB_STREAM_PIECE_COUNT = 6

export interface Readable {
  files: MatchedFile[]
  schema: Schema
  format: FormatOptions
  parsers: Parsers
}

interface Pending {
  matched: MatchedFile
  firstId: number
  sizeBytes: number
  /** Absent for a piece that nobody wants, and where the file's pieces ended with a failure. */
  task?: StagedTask
  parsed: Promise<ParsedBlock[]>
}

/** Where the file that is being yielded has got to. Unknown after a piece that was passed over. */
interface Place {
  end?: number
  line?: number
}

/** About the memory that a piece takes while it waits: its cells, or its own bytes if it holds more of those. */
function sizeOf(piece: Piece, file: TableFile, {plan}: ParseJob): number {
  if (piece.format !== 'csv') return piece.sizeBytes
  const textBytes = piece.limit - piece.start
  if (piece.text instanceof Uint8Array || plan.carry?.length) return textBytes
  return (4 * plan.fields.length * textBytes * file.estimatedRowCount) / file.sizeBytes
}

/** The size of a pipe is not known, so its cells are taken to be as short as can be. */
const rowBytesOf = (file: TableFile): number => file.sizeBytes / file.estimatedRowCount || 2 * file.columnCount

export class Reading implements AsyncIterable<SourceBlock> {
  private readonly source: Readable
  private readonly plan: StagedPlan
  private readonly options: ReadOptions
  private readonly run: Run
  private readonly queue: Pending[] = []
  private readonly toldCodes = new Set<string>()
  private readonly seenTexts: (string[] | undefined)[] = []
  private queuedTaskCount = 0
  private queuedBytes = 0
  private unweighedCount = 0
  private hasAllPieces = false
  private isOver = false
  private waiters: (() => void)[] = []
  private skipped: {count: number; first?: string} = {count: 0}

  constructor(source: Readable, plan: StagedPlan, options: ReadOptions, run: Run) {
    this.source = source
    this.plan = plan
    this.options = options
    this.run = run
    source.parsers.beginRead()
    void this.issuePieces()
  }

  /** Issues no more pieces. */
  readonly stop = (): void => {
    this.isOver = true
    this.notify()
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<SourceBlock> {
    const {run, options} = this
    const {estimatedRowCount} = this.source.schema
    let place: Place = {}
    let current: MatchedFile | undefined
    let done = 0
    run.signal.addEventListener('abort', this.stop)
    try {
      for (let pending = await this.nextPending(); pending; pending = await this.nextPending()) {
        if (pending.matched !== current) place = {line: await pending.matched.file.lineAt(0)}
        current = pending.matched
        const blocks = await this.blocksOf(pending, place)
        if (blocks.length === 0) place = {}
        for (const [index, parsed] of blocks.entries()) {
          const block = await this.check(parsed, pending.firstId + index, pending, place)
          place = {end: parsed.end, line: place.line === undefined ? undefined : place.line + parsed.lineCount}
          if (!block) continue
          done += block.trace.stepCounts?.[0].rowsIn ?? block.rowCount + block.dropped.length
          const total = Number.isFinite(estimatedRowCount) ? Math.max(done, estimatedRowCount) : undefined
          run.progress({stage: 'reading', done, total, unit: 'rows'})
          yield block
        }
      }
      if (!options.wanted) warnOfSkipped(this.skipped.count, this.skipped.first, run)
    } finally {
      run.signal.removeEventListener('abort', this.stop)
      this.stop()
      this.source.parsers.endRead(this.hasAllPieces && this.queue.length === 0)
      const free = (blocks: ParsedBlock[]): void => blocks.forEach(({cells}) => discard(cells.buffer))
      for (const {parsed} of this.queue.splice(0)) parsed.then(free, () => {})
    }
  }

  private notify(): void {
    for (const wake of this.waiters.splice(0)) wake()
  }

  private change(): Promise<void> {
    return new Promise((wake) => this.waiters.push(wake))
  }

  private hasRoom(piece: Piece): boolean {
    const {threadCount} = this.source.parsers
    if (threadCount === 0) return this.queue.length === 0
    const {queuedTaskCount: count, queuedBytes} = this
    const isStream = this.options.readAheadBytes === undefined
    if (isStream && needsDuckDb(piece) && count >= DUCKDB_STREAM_PIECE_COUNT) return false
    if (this.unweighedCount >= 2 * threadCount) return false
    // Two pieces a thread keep it busy, unless they are as large as those of a wide Parquet file.
    if (count < 2 * threadCount + 2 && queuedBytes < (count < threadCount ? 2 ** 31 : 2 ** 28)) return true
    return count < 1024 && queuedBytes < (this.options.readAheadBytes ?? 0)
  }

  private enqueue(pending: Pending): void {
    pending.parsed.catch(() => {})
    this.queue.push(pending)
    if (pending.task) this.queuedTaskCount++
    this.queuedBytes += pending.sizeBytes
    if (pending.task?.piece.format === 'array' && pending.task.piece.home) this.weighLater(pending)
    this.notify()
  }

  /** Rows that stay in their file take no room, but only parsing shows which can. */
  private weighLater(pending: Pending): void {
    this.unweighedCount++
    const weigh = (blocks: ParsedBlock[]): void => {
      const cellBytes = blocks.reduce((sum, {cells}) => sum + cells.byteLength, 0)
      if (this.queue.includes(pending)) this.queuedBytes += cellBytes
      pending.sizeBytes += cellBytes
      this.unweighedCount--
      this.notify()
    }
    pending.parsed.then(weigh, () => weigh([]))
  }

  private async nextPending(): Promise<Pending | undefined> {
    while (this.queue.length === 0 && !this.hasAllPieces && !this.isOver) await this.change()
    this.run.signal.throwIfAborted()
    if (this.isOver) throw new Error('The input was closed while it was read.')
    const pending = this.queue.shift()
    if (pending?.task) this.queuedTaskCount--
    this.queuedBytes -= pending?.sizeBytes ?? 0
    this.notify()
    return pending
  }

  /** With stages, the file is read for what they need, and the plan applies to the rows that leave them. */
  private jobsOf(matched: MatchedFile): {job: TypedJob; staged?: Staged} {
    const {staging, ...plan} = this.plan
    if (!staging) return {job: this.jobOf(matched, plan)}
    const raw = this.jobOf(matched, rawPlanOf(needsOf(staging, plan)[0], plan))
    const job = {...raw, plan, names: plan.fields.map(({column}) => staging.columns[column].name)}
    return {
      job: {...raw, exact: 'strict', tracksRows: true},
      staged: {staging, job, firstRow: 0, duckDbFolder: duckDbFolder()},
    }
  }

  private jobOf({file, positions: ownPositions, pathCells}: MatchedFile, plan: LoadPlan): TypedJob {
    const {options} = this
    const {schema, format} = this.source
    const positions = [...ownPositions, ...pathCells.map((_, index) => file.columnCount + index)]
    const used = new Set([...plan.fields.map(({column}) => column), ...(plan.carry ?? [])])
    const places = new Map<number, VectorPlace>()
    for (const [vector, columns] of placesByVector(schema)) {
      for (const [index, column] of columns.entries()) {
        positions[column] = positions[vector]
        if (used.has(column)) places.set(column, {index, vectorLength: columns.length})
      }
    }
    const names = plan.fields.map(({column}) => schema.columns[column].name)
    const carriesNumbers = (plan.carry ?? []).map((column) => schema.columns[column].kind === 'number')
    return {
      plan,
      positions,
      places,
      constants: pathCells,
      names,
      carriesNumbers,
      na: format.na,
      skipsBadRows: format.onBadRow === 'skip',
      exact: options.exact,
      seenTexts: this.seenTexts,
    }
  }

  private async issuePieces(): Promise<void> {
    const {files, parsers} = this.source
    const {minBlockCount = 1, maxBlockBytes, wanted = () => true, verifiesCuts, leavesRowsInFile = false} = this.options
    const totalBytes = files.reduce((sum, {file}) => sum + file.sizeBytes, 0)
    const {staging} = this.plan
    const numbering =
      staging && needsRowNumbers(staging)
        ? new RowNumbering((task) => parsers.parse(task), staging.firstRow)
        : undefined
    let [id, issuedBytes] = [0, 0]
    for (const matched of files) {
      try {
        const {job, staged} = this.jobsOf(matched)
        for await (const piece of matched.file.pieces({
          blockCount: minBlockCount,
          maxBlockBytes: Math.min(
            maxBlockBytes ?? Infinity,
            (this.plan.maxBlockRowCount ?? Infinity) * rowBytesOf(matched.file),
          ),
          totalBytes,
          job,
          leavesRowsInFile,
          wantsAll: !this.options.wanted,
        })) {
          const firstId = id
          id += piece.blockCount
          const isWanted = Array.from({length: piece.blockCount}, (_, index) => firstId + index).some(wanted)
          const skims = !isWanted && !!verifiesCuts && piece.format === 'csv'
          const task = isWanted || skims ? {piece, job, skims, staged: staged && {...staged}} : undefined
          const sizeBytes = task ? Math.ceil(sizeOf(piece, matched.file, job)) : 0
          issuedBytes += sizeBytes
          while (!this.hasRoom(piece) && !this.isOver) await this.change()
          if (this.isOver) return
          // Pipes and compressed formats show their size only now.
          if (piece.format === 'parquet') parsers.expect(totalBytes)
          else if (ownBytesOf(piece).length > 0 && issuedBytes > 1 << 24) parsers.expect(Infinity, STREAM_THREAD_COUNT)
          const parse = async (firstRow = 0): Promise<ParsedBlock[]> => {
            if (task?.staged) task.staged.firstRow = firstRow
            return task && !this.isOver ? parsers.parse(task) : []
          }
          const numbered = numbering?.firstRowOf({piece, job: {...job, plan: {fields: []}}, skims: false})
          this.enqueue({matched, firstId, sizeBytes, task, parsed: numbered?.then(parse) ?? parse()})
        }
      } catch (error) {
        this.enqueue({matched, firstId: id, sizeBytes: 0, parsed: Promise.reject(error)})
        break
      }
    }
    this.hasAllPieces = true
    this.notify()
  }

  /** A block that guessed its first record wrongly is parsed again, from the end of the one before. */
  private async blocksOf({matched, task, parsed}: Pending, {end, line}: Place): Promise<ParsedBlock[]> {
    const blocks = await parsed.catch((error) => {
      throw error instanceof BrokenStream ? errorAt(matched.file.path, line ?? 1, error.complaint) : error
    })
    if (task?.piece.format !== 'csv' || end === undefined || blocks[0].start === end) return blocks
    return this.source.parsers.parse({...task, piece: {...task.piece, start: end, isStartKnown: true}}, true)
  }

  private async check(
    parsed: ParsedBlock,
    id: number,
    {matched}: Pending,
    place: Place,
  ): Promise<SourceBlock | undefined> {
    const {file, fileIndex} = matched
    const {start, end, lineCount: _, skippedCount, firstSkipped, fault, betterNarrowings, remarks, ...rest} = parsed
    const {stepCounts, spooled, ...rows} = rest
    const errorOf = async (found: Fault): Promise<Error> => {
      const line = (place.line ?? (await file.lineAt(start))) + found.lineOffset
      return errorAt(file.path, line, found, !['csv', 'jsonl'].includes(file.format.format))
    }
    if (fault) throw await errorOf(fault)
    if (this.options.wanted?.(id) === false) return undefined
    if (betterNarrowings.size > 0) {
      const fields = this.plan.fields.map((field, slot) => ({...field, ...betterNarrowings.get(slot)}))
      throw new NarrowingError({...this.plan, fields, staging: undefined} as LoadPlan)
    }
    for (const remark of remarks.filter(({code}) => !this.toldCodes.has(code))) {
      this.toldCodes.add(remark.code)
      tell(remark, file.path, place.line ?? (await file.lineAt(start)), this.run)
    }
    if (!this.options.exact) shareCodes(rows, this.plan.fields, this.seenTexts)
    this.skipped.count += skippedCount
    if (firstSkipped) this.skipped.first ??= (await errorOf(firstSkipped)).message
    const trace = {id, fileIndex, start, end, skippedCount, firstSkipped: firstSkipped && this.skipped.first}
    return {...rows, id, fileIndex, trace: stepCounts ? {...trace, stepCounts, spooled} : trace}
  }
}
