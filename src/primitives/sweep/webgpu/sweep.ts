import gridSource from '../../../../shaders/shared/grid.wgsl'
import rowsSource from '../../../../shaders/shared/rows.wgsl'
import totalsSource from '../../../../shaders/shared/totals.wgsl'
import byRowSource from '../../../../shaders/sweep/by-row.wgsl'
import cellsSource from '../../../../shaders/sweep/cells.wgsl'
import sweepSource from '../../../../shaders/sweep/sweep.wgsl'
import {type GpuChunk, paddedRowCount} from '../../../backends/webgpu/chunk.ts'
import type {BoundKernel} from '../../../backends/webgpu/bindings.ts'
import {specialize} from '../../../backends/webgpu/wgsl.ts'
import type {BlockSpan} from '../../../core/backend.ts'
import {TOTAL_BYTES} from '../../fixed-point.ts'
import {joinWgsl} from '../../user-code/wgsl.ts'
import {
  classesByCode,
  indexPeak,
  isByRow,
  peakCountOf,
  type Sweep,
  type SweepField,
  type SweepPartial,
  type SweptRows,
  valuePeak,
} from '../sweep.ts'

/** Copies may fill this much workgroup memory, which leaves room for many workgroups side by side. */
const ROOMY_WORDS = 4096
/** Just under the 32 KiB that every supported device has. */
const MAX_WORDS = 7680
const WORKGROUP_COUNT = 8192
const MIN_GROUP_ROWS = 1024
const LOADS_AHEAD = 8
/** A software driver gains nothing by more, and takes seconds to compile them. */
const SOFTWARE_LOADS_AHEAD = 2

/** How many parts a workgroup takes, and how many copies of their totals it keeps. */
function groupShape(partCount: number, wordCount: number): {groupParts: number; copies: number} {
  let groupParts = Math.min(32, 2 ** Math.ceil(Math.log2(partCount)))
  while (groupParts > 1 && groupParts * wordCount > ROOMY_WORDS) groupParts /= 2
  let copies = 32 / Math.min(4, groupParts)
  while (copies > 1 && copies * groupParts * wordCount > ROOMY_WORDS) copies /= 2
  return {groupParts, copies}
}

function fieldFunction({name, kind, length, offset}: SweepField, field: number): string {
  const index = `gpumine_checked(${indexPeak(field)}u, index, ${length}u)`
  if (kind === 'column') {
    return length
      ? `fn set_${name}(index: u32, value: f32) { gpumine_set_bits(${offset}u, ${length}u, ${index}, bitcast<u32>(value)); }`
      : `fn set_${name}(value: f32) { gpumine_set_bits(${offset}u, 1u, 0u, bitcast<u32>(value)); }`
  }
  const total = `${offset}u + ${index}`
  const value = `gpumine_scaled(${field}u, ${valuePeak(field)}u, value)`
  if (kind === 'count') {
    return length
      ? `fn count_${name}(index: u32) { gpumine_add_one(${total}); }`
      : `fn count_${name}() { gpumine_add_one(${offset}u); }`
  }
  return length
    ? `fn add_${name}(index: u32, value: f32) { gpumine_add_sum(${total}, gpumine_to_wide(${value})); }`
    : `fn add_${name}(value: f32) { gpumine_hold_sum(${offset}u, ${value}); }`
}

function unsetFunction({fields}: Sweep): string {
  const loopOf = ({offset, length = 1}: SweepField): string =>
    `  for (var index = 0u; index < ${length}u; index++) { set_bits(${offset}u, ${length}u, index, 0x7fc00000u); }`
  return ['fn unset_values() {', ...fields.map(loopOf), '}'].join('\n')
}

/** The names that a row function may use. They lead to the kernel's own, which `joinWgsl` has hidden behind a prefix. */
function vocabulary({fields, label, model, slots}: Sweep): string {
  const members = Object.entries(model).map(([name, {length}]) => `${name}: array<f32, ${length}>`)
  return [
    `const COLUMNS = ${slots.length}u;`,
    `const CLASSES = ${label?.classes.length ?? 0}u;`,
    `struct gpumine_Model { ${members.join(', ') || 'nothing: f32'} }`,
    '@group(0) @binding(7) var<storage, read> model: gpumine_Model;',
    'fn cell(column: u32) -> f32 { return gpumine_cell_value(column); }',
    'fn is_missing(column: u32) -> bool { return gpumine_is_missing(gpumine_cell_bits(column)) && gpumine_HAS_GAPS; }',
    label ? 'fn label() -> u32 { return gpumine_row_class(); }' : '',
    ...fields.map(fieldFunction),
  ].join('\n')
}

function shaderFor(
  sweep: Sweep,
  rowSource: string,
  {quadCount, gpu}: GpuChunk,
): {source: string; partGroupCount: number} {
  const {fields, partCount, totalCount} = sweep
  const sumCount = fields.find(({kind}) => kind === 'count')?.offset ?? totalCount
  const {groupParts, copies} = groupShape(partCount, totalCount + sumCount)
  const byColumn = partCount > 1 && partCount === sweep.slots.length
  const constants = {
    QUADS: quadCount,
    LABEL_SLOT: sweep.label?.slot ?? 0,
    FIELDS: fields.length,
    PEAKS: peakCountOf(sweep),
    PARTS: partCount,
    TOTALS: totalCount,
    SUMS: sumCount,
    HELD: fields.filter(({kind, length}) => kind === 'sum' && !length).length,
    GROUP_PARTS: groupParts,
    PART_GROUPS: Math.ceil(partCount / groupParts),
    COPIES: copies,
    STAGED: totalCount + sumCount <= MAX_WORDS,
    IN_ORDER: sweep.slots.every((slot, column) => slot === column),
    HAS_GAPS: sweep.hasGaps,
    BY_COLUMN: byColumn,
    // Parts are small functions as a rule, which can be repeated in the source.
    IN_BATCHES: partCount > 1,
    AHEAD: gpu.isSoftware ? SOFTWARE_LOADS_AHEAD : LOADS_AHEAD,
  }
  const sources = isByRow(sweep) ? [byRowSource, unsetFunction(sweep)] : [totalsSource, sweepSource]
  const kernel = specialize(constants, gridSource, rowsSource, cellsSource, ...sources)
  return {source: joinWgsl(`${rowSource}\n${vocabulary(sweep)}`, kernel, []), partGroupCount: constants.PART_GROUPS}
}

/** All that the shader and the buffers' sizes depend on. */
function shapeKey({partCount, fields, slots, hasGaps, label, model}: Sweep): string {
  const fieldShapes = fields.map(({name, kind, length}) => [name, kind, length])
  const modelShapes = Object.entries(model).map(([name, {length}]) => [name, length])
  return JSON.stringify([partCount, fieldShapes, [...slots], hasGaps, label, modelShapes])
}

/** Everything but the values that change from pass to pass. */
interface Prepared {
  kernel: Promise<BoundKernel>
  buffers: Record<'params' | 'transform' | 'totals' | 'peaks' | 'model', GPUBuffer>
  params: Float32Array
  workgroupCount: number
}

function prepare(chunk: GpuChunk, sweep: Sweep, rowSource: string): Prepared {
  const {gpu, rowCount} = chunk
  const {source, partGroupCount} = shaderFor(sweep, rowSource, chunk)
  const groupRowCount = paddedRowCount(Math.max(MIN_GROUP_ROWS, (rowCount * partGroupCount) / WORKGROUP_COUNT))
  const params = new Float32Array(4 + 4 * sweep.fields.length)
  new Uint32Array(params.buffer).set([rowCount, groupRowCount])
  const modelLength = Object.values(sweep.model).reduce((sum, {length}) => sum + length, 0)
  // In the order of the bindings.
  const buffers = {
    params: chunk.buffer('parameters', params.byteLength),
    rows: chunk.rows,
    transform: chunk.buffer('columns', sweep.transform.byteLength),
    classes: chunk.buffer('classes', classesByCode(sweep, chunk.dictionaries)),
    totals: isByRow(sweep)
      ? chunk.buffer('output', 4 * sweep.totalCount * Math.max(...chunk.blocks.map((block) => block.rowCount)))
      : chunk.buffer('sums', sweep.partCount * sweep.totalCount * TOTAL_BYTES),
    peaks: chunk.buffer('peaks', 4 * peakCountOf(sweep)),
    slots: chunk.buffer('slots', sweep.slots),
    model: chunk.buffer('model', 4 * modelLength),
  }
  const kernel = gpu.pipeline('job', source).then((pipeline) => gpu.bind(pipeline, Object.values(buffers)))
  return {kernel, buffers, params, workgroupCount: partGroupCount * Math.ceil(rowCount / groupRowCount)}
}

/** Prepares a kernel, and writes the values of this call that do not depend on its kind. */
function ready(chunk: GpuChunk, sweep: Sweep, rowSource: string): Prepared {
  const {gpu} = chunk
  const prepared = chunk.cached(`custom ${rowSource}`, shapeKey(sweep), () => prepare(chunk, sweep, rowSource))
  gpu.write(prepared.buffers.transform, sweep.transform)
  let modelBytes = 0
  for (const values of Object.values(sweep.model)) {
    gpu.write(prepared.buffers.model, values, modelBytes)
    modelBytes += values.byteLength
  }
  return prepared
}

/** Runs `rowSource`'s `row` function on a chunk. A ShaderError counts lines from the start of `rowSource`. */
export async function sweepChunk(chunk: GpuChunk, sweep: Sweep, rowSource: string): Promise<SweepPartial> {
  const {kernel, buffers, params, workgroupCount} = ready(chunk, sweep, rowSource)
  const bound = await kernel
  for (const [field, {scale}] of sweep.fields.entries()) params[4 + 4 * field] = scale
  chunk.gpu.write(buffers.params, params)
  const [totals, peaks] = await chunk
    .commands()
    .clear(buffers.totals)
    .clear(buffers.peaks)
    .dispatch(bound, workgroupCount)
    .finish(
      {buffer: buffers.totals, bytes: sweep.partCount * sweep.totalCount * TOTAL_BYTES},
      {buffer: buffers.peaks, bytes: 4 * peakCountOf(sweep)},
    )
  return {totals: new Uint32Array(totals), peaks: new Uint32Array(peaks)}
}

/** The same for a block's output by row. */
export async function sweepBlock(
  chunk: GpuChunk,
  sweep: Sweep,
  rowSource: string,
  {start, rowCount}: BlockSpan,
): Promise<SweptRows> {
  const {kernel, buffers} = ready(chunk, sweep, rowSource)
  const bound = await kernel
  chunk.gpu.write(buffers.params, Uint32Array.of(rowCount, start))
  const [values, peaks] = await chunk
    .commands()
    .clear(buffers.peaks)
    .dispatch(bound, Math.ceil(rowCount / 256))
    .finish(
      {buffer: buffers.totals, bytes: 4 * rowCount * sweep.totalCount},
      {buffer: buffers.peaks, bytes: 4 * peakCountOf(sweep)},
    )
  return {values: new Float32Array(values), peaks: new Uint32Array(peaks)}
}
