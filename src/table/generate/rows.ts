// This thread's instance of assembly/generate.ts.
import type {CarriedCells} from '../../core/table.ts'
import {PAGE_BYTES, wasmModule} from '../../core/wasm.ts'

/** Rows to repeat with noise. */
export interface Templates {
  rowCount: number
  /** f64[rowCount][noisy column]. */
  values: Float64Array
  /** The cells of the other columns. */
  texts?: CarriedCells
}

export interface RowsTask {
  templates: Templates
  /** By column: the noise's standard deviation, or `COPIED`. */
  spreads: Float64Array
  seed: number
  firstRow: number
  rowCount: number
  drawsTemplates: boolean
}

export const COPIED = -1

interface Exports {
  setColumns(powers: number, spreads: number, count: number): void
  setTemplates(values: number, width: number, texts: number, textEnds: number, count: number): void
  writeRows(out: number, key: number, firstRow: number, rowCount: number, drawsTemplates: boolean): number
}

const MOST_NUMBER_BYTES = 14
const POWERS = Float64Array.from({length: 617}, (_, index) => Number(`1e${index - 308}`))

let instance: {memory: WebAssembly.Memory; writer: Exports} | undefined

function instantiate(): NonNullable<typeof instance> {
  const memory = new WebAssembly.Memory({initial: 2})
  const module = wasmModule('generate')
  return {memory, writer: new WebAssembly.Instance(module, {env: {memory}}).exports as unknown as Exports}
}

/** The rows as CSV, in an ArrayBuffer of their own. */
export function writeRows({
  templates,
  spreads,
  seed,
  firstRow,
  rowCount,
  drawsTemplates,
}: RowsTask): Uint8Array<ArrayBuffer> {
  const {memory, writer} = (instance ??= instantiate())
  const {bytes = new Uint8Array(), ends = new Uint32Array(templates.rowCount)} = templates.texts ?? {}
  const parts = [POWERS, spreads, templates.values, Uint32Array.of(0, 0), ends, bytes]
  const addresses = [PAGE_BYTES]
  for (const [index, part] of parts.entries()) addresses.push(addresses[index] + part.byteLength)
  const [powers, spreadsAddress, values, , textEnds, texts, out] = addresses

  const longestText = (): number => ends.reduce((most, end, row) => Math.max(most, end - (ends[row - 1] ?? 0)), 0)
  const textBytes = drawsTemplates ? rowCount * longestText() : Math.ceil(rowCount / templates.rowCount) * bytes.length
  const lackingBytes = out + textBytes + (rowCount * spreads.length + 1) * MOST_NUMBER_BYTES - memory.buffer.byteLength
  if (lackingBytes > 0) memory.grow(Math.ceil(lackingBytes / PAGE_BYTES))
  const all = new Uint8Array(memory.buffer)
  for (const [index, part] of parts.entries())
    all.set(new Uint8Array(part.buffer, part.byteOffset, part.byteLength), addresses[index])

  writer.setColumns(powers + 8 * 308, spreadsAddress, spreads.length)
  writer.setTemplates(values, templates.values.length / templates.rowCount, texts, textEnds, templates.rowCount)
  return all.slice(out, writer.writeRows(out, seed, firstRow, rowCount, drawsTemplates))
}
