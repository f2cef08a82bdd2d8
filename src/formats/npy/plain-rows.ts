// Rows of f32 or f16 that become features with no detour through f64. They are checked on the reading threads, and can
// then stay in their file until a chunk takes them.
import {closeSync, openSync, read} from 'node:fs'
import {promisify} from 'node:util'
import type {RowsInFile} from '../../core/table.ts'
import {PAGE_BYTES, wasmModule} from '../../core/wasm.ts'
import {readFailure, readInto} from '../disk.ts'
import {whileOpen} from '../while-open.ts'

interface Sweeps {
  widenHalves(halves: number, cells: number, count: number): void
  measureRows(cells: number, rowCount: number, width: number, lengths: number): void
  divideRows(cells: number, rowCount: number, width: number, lengths: number): void
  subtractOffsets(cells: number, rowCount: number, width: number, offsets: number): void
  extendDividedRanges(
    cells: number,
    rowCount: number,
    width: number,
    lengths: number,
    lows: number,
    highs: number,
    inner: number,
  ): number
  extendRanges(cells: number, rowCount: number, width: number, lows: number, highs: number): number
}

export interface PlainRows {
  rowCount: number
  width: number
  isHalf: boolean
  /** Fills `target` with the items that start so many bytes into these rows. */
  fetch(target: Uint8Array, offset: number): void
}

/** What is done to the rows, and where the results go. */
export interface RowSweep {
  /** Normalises the rows, and keeps their lengths here. */
  lengths?: Float64Array
  offsets?: Float32Array
  cells?: Float32Array
  /** Of earlier rows, to be extended. Few cells then set a record, which is the slow case. */
  ranges?: Ranges
}

/** By slot, after normalising and before any offset. */
export interface Ranges {
  lows: Float32Array
  highs: Float32Array
}

/** A batch stays in the second-level cache through all its sweeps. */
const BATCH_BYTES = 256 << 10
const SLACK_BYTES = 64

let instance: {memory: WebAssembly.Memory; sweeps: Sweeps} | undefined

/** Addresses of areas of these sizes. They last until the next call. */
function areas(...sizes: number[]): {buffer: ArrayBuffer; sweeps: Sweeps; addresses: number[]} {
  if (!instance) {
    const memory = new WebAssembly.Memory({initial: 1})
    const {exports} = new WebAssembly.Instance(wasmModule('arrays'), {env: {memory}})
    instance = {memory, sweeps: exports as unknown as Sweeps}
  }
  const {memory, sweeps} = instance
  let top = PAGE_BYTES
  const addresses = sizes.map((size) => {
    const address = top
    top += Math.ceil(size / 64) * 64 + SLACK_BYTES
    return address
  })
  if (top > memory.buffer.byteLength) memory.grow(Math.ceil((top - memory.buffer.byteLength) / PAGE_BYTES))
  return {buffer: memory.buffer, sweeps, addresses}
}

export function widenHalves(items: Uint8Array): Float32Array {
  const {buffer, sweeps, addresses} = areas(items.length, 2 * items.length)
  new Uint8Array(buffer).set(items, addresses[0])
  sweeps.widenHalves(addresses[0], addresses[1], items.length / 2)
  return new Float32Array(buffer, addresses[1], items.length / 2).slice()
}

/** Undefined if a cell is not finite. */
export function sweepRows(rows: PlainRows, sweep: RowSweep): Ranges | undefined {
  const {rowCount, width, isHalf} = rows
  const [rowBytes, itemBytes] = [4 * width, isHalf ? 2 : 4]
  const batchRowCount = 4 * Math.ceil(BATCH_BYTES / rowBytes / 4)
  const batchBytes = batchRowCount * rowBytes
  const {buffer, sweeps, addresses} = areas(
    batchBytes,
    batchBytes / 2,
    8 * batchRowCount,
    rowBytes,
    rowBytes,
    rowBytes,
    2 * rowBytes,
  )
  const [cells, halves, lengths, offsets, lows, highs, inner] = addresses
  const floatsAt = (address: number, count = width): Float32Array => new Float32Array(buffer, address, count)
  floatsAt(lows).fill(Infinity)
  floatsAt(highs).fill(-Infinity)
  if (sweep.ranges) {
    floatsAt(lows).set(sweep.ranges.lows)
    floatsAt(highs).set(sweep.ranges.highs)
  }
  if (sweep.offsets) floatsAt(offsets).set(sweep.offsets)
  for (let first = 0; first < rowCount; first += batchRowCount) {
    const count = Math.min(batchRowCount, rowCount - first)
    rows.fetch(new Uint8Array(buffer, isHalf ? halves : cells, count * width * itemBytes), first * width * itemBytes)
    if (isHalf) sweeps.widenHalves(halves, cells, count * width)
    if (sweep.lengths) {
      sweeps.measureRows(cells, count, width, lengths)
      sweep.lengths.set(new Float64Array(buffer, lengths, count), first)
      if (!sweep.cells) {
        if (!sweeps.extendDividedRanges(cells, count, width, lengths, lows, highs, inner)) return undefined
        continue
      }
      sweeps.divideRows(cells, count, width, lengths)
    }
    if (!sweeps.extendRanges(cells, count, width, lows, highs)) return undefined
    if (sweep.cells && sweep.offsets) sweeps.subtractOffsets(cells, count, width, offsets)
    sweep.cells?.set(floatsAt(cells, count * width), first * width)
  }
  return {lows: floatsAt(lows).slice(), highs: floatsAt(highs).slice()}
}

const readAsync = promisify(read)

/** The items as they are, from `offset` bytes into the rows. Node's own threads do the copying. */
export async function fetchItems({file, position}: RowsInFile, target: Uint8Array, offset: number): Promise<void> {
  let descriptor: number | undefined
  try {
    descriptor = openSync(file.handle, 'r')
    const {bytesRead} = await readAsync(descriptor, target, 0, target.length, position + offset)
    // This ends a short read, and checks that the file is unchanged.
    readInto({...file, handle: descriptor}, position + offset + bytesRead, target.subarray(bytesRead))
  } catch (cause) {
    throw readFailure(file.path, cause)
  } finally {
    if (descriptor !== undefined) closeSync(descriptor)
  }
}

/** Fills `cells` with the rows as features. shaders/shared/tile-rows.wgsl gives the same bits. */
export function fetchCells(
  {file, position, isHalf, lengths, offsets}: RowsInFile,
  width: number,
  cells: Float32Array,
): void {
  whileOpen(file, (opened) => {
    const fetch = (target: Uint8Array, offset: number): void => readInto(opened, position + offset, target)
    if (isHalf || lengths || offsets)
      sweepRows({rowCount: cells.length / width, width, isHalf, fetch}, {lengths, offsets, cells})
    else fetch(new Uint8Array(cells.buffer, cells.byteOffset, cells.byteLength), 0)
  })
}
