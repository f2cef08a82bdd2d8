// This thread's instance of assembly/csv.ts. Work on it is synchronous, so one serves every reader in the thread.
import {PAGE_BYTES, wasmModule} from '../core/wasm.ts'
import {MAX_COLUMN_COUNT} from './limits.ts'

interface Global {
  value: number
}

export interface ScannerExports {
  cellCount: Global
  cellEnds: Global
  lineCount: Global
  position: Global
  splitState: Global
  setDelimiter(first: number, second: number, mergesRuns: boolean): void
  setQuote(quote: number, escape: number): void
  setDecimalMark(mark: number): void
  setText(end: number, isFinal: boolean, cellEnds: number, maxCellCount: number, maxRecordBytes: number): void
  setRecords(cellsPerRecord: number, commentMarks: bigint, header: bigint, headerLength: number): void
  setBatch(slots: number, count: number, values: number, rowBytes: number, places: number): void
  setCarry(cells: number, count: number, out: number, isUtf8: boolean): void
  resetCache(table: number): void
  splitRecord(start: number): number
  nextRecord(start: number): number
  skimRecords(start: number, limit: number): number
  scanRecords(start: number, limit: number, maxRowCount: number): number
  hasWidth(): number
  firstIrregularRow(values: number, rowCount: number, width: number, rules: number): number
  normalizeRows(values: number, rowCount: number, width: number, count: number): void
  narrowRows(values: number, rowCount: number, width: number, rules: number, out: number): void
  transposeColumns(
    from: number,
    columnCount: number,
    rowCount: number,
    itemBytes: number,
    to: number,
    strideBytes: number,
  ): void
  summarizeRows(cells: number, rowCount: number, width: number, summaries: number): void
}

/** What the module asks of the scan that is under way. */
export interface CellHandlers {
  valueOfCell(slot: number, start: number, end: number): number
  carryCell(start: number, end: number, out: number, index: number): number
}

export const CACHE_ADDRESS = PAGE_BYTES
export const CELL_ENDS_ADDRESS = CACHE_ADDRESS + 2 ** 20
/** Room for the cell ends of three of the widest records. */
const FREE_ADDRESS = CELL_ENDS_ADDRESS + 12 * MAX_COLUMN_COUNT + 1024
/** Vector loads and stores may reach this far past what was allocated. */
const SLACK_BYTES = 128

let compiled: WebAssembly.Module | undefined

/** Threads are handed the main thread's module, so that it is optimised once. */
export function scannerModule(shared?: WebAssembly.Module): WebAssembly.Module {
  compiled ??= shared ?? wasmModule('csv')
  return compiled
}

export class Workspace {
  private readonly memory = new WebAssembly.Memory({initial: 40})
  readonly scanner: ScannerExports
  handlers!: CellHandlers
  reconsider!: (start: number, linesBefore: number) => number
  /** Views of the whole memory. Allocating replaces them. */
  bytes = Buffer.from(this.memory.buffer)
  words = new Uint32Array(this.memory.buffer)
  view = new DataView(this.memory.buffer)
  floats = new Float32Array(this.memory.buffer)
  doubles = new Float64Array(this.memory.buffer)
  private top = FREE_ADDRESS

  constructor() {
    const env = {
      memory: this.memory,
      valueOfCell: (slot: number, start: number, end: number): number => this.handlers.valueOfCell(slot, start, end),
      reconsider: (start: number, linesBefore: number): number => this.reconsider(start, linesBefore),
      carryCell: (start: number, end: number, out: number, index: number): number =>
        this.handlers.carryCell(start, end, out, index),
    }
    this.scanner = new WebAssembly.Instance(scannerModule(), {env}).exports as unknown as ScannerExports
  }

  /** The bytes are not cleared. */
  allocate(byteCount: number): number {
    const address = Math.ceil(this.top / 64) * 64
    this.extendTo(address + byteCount)
    return address
  }

  /** Moves the end of the last allocation. */
  extendTo(end: number): void {
    this.top = end + SLACK_BYTES
    const lackingBytes = this.top - this.bytes.length
    if (lackingBytes <= 0) return
    // Growing is slow and untouched pages are free, so grow seldom.
    this.memory.grow(Math.ceil(lackingBytes / PAGE_BYTES) + 256)
    this.bytes = Buffer.from(this.memory.buffer)
    this.words = new Uint32Array(this.memory.buffer)
    this.view = new DataView(this.memory.buffer)
    this.floats = new Float32Array(this.memory.buffer)
    this.doubles = new Float64Array(this.memory.buffer)
  }

  reset(): this {
    this.top = FREE_ADDRESS
    return this
  }
}

let workspace: Workspace | undefined

/** Frees whatever was allocated before. */
export function freshWorkspace(): Workspace {
  workspace ??= new Workspace()
  return workspace.reset()
}
