// This thread's instance of assembly/format.ts.
import type {CarriedCells} from '../../core/table.ts'
import {PAGE_BYTES, wasmModule} from '../../core/wasm.ts'
import {bufferOf, rounded} from './cells.ts'
import {type Survey, surveyCell} from './survey.ts'
import type {ResultShape, ResultValues, RowPiece} from './types.ts'

interface Exports {
  setPowers(address: number): void
  setResults(address: number, count: number): void
  joinRecords(out: number, count: number, dropped: number, bytes: number, ends: number, keepsLastComma: boolean): number
  surveyRecords(bytes: number, ends: number, recordCount: number, counts: number, columnCount: number): void
}

const KINDS = {integer: 0, choice: 1, number: 2}
/** With its comma. */
const MOST_NUMBER_BYTES = 26
/** Wide loads and stores may reach this far past what they need. */
const SLACK_BYTES = 64
const [LEAST_POWER, GREATEST_POWER] = [-292, 324]
const FREE_ADDRESS = 2 * PAGE_BYTES

/** As assembly/format/number.ts reads them. */
function fillPowersOfTen(words: BigUint64Array): void {
  for (let power = LEAST_POWER; power <= GREATEST_POWER; power++) {
    const shift = 127 - Math.floor(power * Math.log2(10))
    const [top, bottom] = [1, -1].map(
      (sign) => (10n ** BigInt(Math.max(0, sign * power))) << BigInt(Math.max(0, sign * shift)),
    )
    const bits = (top + bottom - 1n) / bottom
    words.set([bits, bits >> 64n], 2 * (power - LEAST_POWER))
  }
}

class Joiner {
  private readonly memory = new WebAssembly.Memory({initial: 2})
  private readonly exports: Exports
  private surveyCell?: (column: number, start: number, end: number) => void
  private hasPowers = false
  private top = FREE_ADDRESS

  constructor() {
    const surveyCell = (column: number, start: number, end: number): void => this.surveyCell?.(column, start, end)
    const env = {memory: this.memory, rounded, surveyCell}
    this.exports = new WebAssembly.Instance(wasmModule('format'), {env}).exports as unknown as Exports
    this.exports.setPowers(PAGE_BYTES - 16 * LEAST_POWER)
  }

  join({recordCount, dropped, carried, values}: RowPiece, shapes: ResultShape[], keepsLastComma: boolean): Buffer {
    this.top = FREE_ADDRESS
    const results = shapes.flatMap(({kind, width, digits, texts}, index) => [
      KINDS[kind],
      kind === 'number' ? this.copyNumbers(values[index]) : this.copy(values[index]),
      width,
      digits,
      ...this.copyTexts(texts),
    ])
    this.exports.setResults(this.copy(Uint32Array.from(results)), shapes.length)
    const droppedAddress = this.copy(dropped, 4)
    new DataView(this.memory.buffer).setUint32(droppedAddress + dropped.byteLength, recordCount, true)
    const [bytes, ends] = this.copyTexts(carried)
    let mostBytes = (carried?.bytes.length ?? 0) + 4 * recordCount
    for (const [index, {width, texts}] of shapes.entries()) {
      mostBytes += texts ? recordCount + chosenBytes(texts, values[index]) : recordCount * width * MOST_NUMBER_BYTES
    }
    const out = this.allocate(mostBytes)
    const end = this.exports.joinRecords(out, recordCount, droppedAddress, bytes, ends, keepsLastComma)
    return Buffer.from(this.memory.buffer, out, end - out)
  }

  survey(carried: CarriedCells, columnCount: number, missingTexts: readonly string[]): Survey {
    this.top = FREE_ADDRESS
    const [bytes, ends] = this.copyTexts(carried)
    const address = this.allocate(12 * columnCount)
    const counts = new Uint32Array(this.memory.buffer, address, 3 * columnCount).fill(0)
    const all = Buffer.from(this.memory.buffer)
    const found = {counts, strays: new Map<number, string>()}
    this.surveyCell = (column, start, end) => {
      const text = all.toString('utf8', start, end)
      if (!missingTexts.includes(text)) surveyCell(found, column, text)
    }
    this.exports.surveyRecords(bytes, ends, carried.ends.length, address, columnCount)
    const own = bufferOf(carried.bytes)
    return {
      counts: counts.slice(),
      strays: found.strays,
      longestRecordBytes: carried.ends.reduce((most, end, at) => Math.max(most, end - (at && carried.ends[at - 1])), 0),
      hasLineEnds: own.includes(10) || own.includes(13),
    }
  }

  private allocate(byteCount: number): number {
    const address = this.top
    this.top += 16 * Math.ceil(byteCount / 16) + SLACK_BYTES
    const lackingBytes = this.top - this.memory.buffer.byteLength
    // Growing is slow and untouched pages are free, so grow seldom.
    if (lackingBytes > 0) this.memory.grow(Math.ceil(lackingBytes / PAGE_BYTES) + 256)
    return address
  }

  private copy({buffer, byteOffset, byteLength}: ArrayBufferView, spareBytes = 0): number {
    const address = this.allocate(byteLength + spareBytes)
    new Uint8Array(this.memory.buffer).set(new Uint8Array(buffer, byteOffset, byteLength), address)
    return address
  }

  private copyNumbers(values: ResultValues): number {
    if (!this.hasPowers) fillPowersOfTen(new BigUint64Array(this.memory.buffer, PAGE_BYTES))
    this.hasPowers = true
    const address = this.allocate(8 * values.length)
    new Float64Array(this.memory.buffer, address).set(values)
    return address
  }

  private copyTexts(texts?: CarriedCells): [bytes: number, ends: number] {
    if (!texts) return [0, 0]
    const addresses: [number, number] = [this.copy(texts.bytes), this.copy(texts.ends)]
    // In the slack of the bytes.
    new DataView(this.memory.buffer).setUint32(addresses[1] - 4, 0)
    return addresses
  }
}

function chosenBytes({ends}: CarriedCells, choices: ResultValues): number {
  let sum = 0
  for (let row = 0; row < choices.length; row++) {
    const choice = choices[row]
    sum += choice === 0 ? ends[0] : ends[choice] - ends[choice - 1]
  }
  return sum
}

let joiner: Joiner | undefined

/** The records as lines of CSV. The next call overwrites them. */
export function joinRecords(piece: RowPiece, shapes: ResultShape[], keepsLastComma = false): Buffer {
  joiner ??= new Joiner()
  return joiner.join(piece, shapes, keepsLastComma)
}

/** Looks at each record's first `columnCount` cells. */
export function surveyOf(carried: CarriedCells, columnCount: number, missingTexts: readonly string[]): Survey {
  joiner ??= new Joiner()
  return joiner.survey(carried, columnCount, missingTexts)
}

/** A copy that can move to another thread. */
export function ownCopy(bytes: Uint8Array): Uint8Array {
  const copy = Buffer.allocUnsafeSlow(bytes.length)
  copy.set(bytes)
  return copy
}
