// A problem's constants as the WGSL variable `data`, in the fastest memory that holds them.
import type {DataValue, ProblemData} from '../problems/user-fitness.ts'

export interface DeviceData {
  /** Declares `data` at binding 7, a `NAME_length` for each list, and `stage_problem_data`. */
  wgsl: string
  words: Uint32Array
}

const UNIFORM_BYTES = 65_536
/** Left for the kernel's own use of workgroup memory. */
const KERNEL_WORKGROUP_BYTES = 7168

interface Field {
  name: string
  type: string
  length?: number
  values: Float32Array | Int32Array | Uint32Array
}

function fieldOf(name: string, value: DataValue): Field {
  if (typeof value === 'number') return {name, type: 'f32', values: Float32Array.of(value)}
  const {length} = value
  if (value instanceof Int32Array) return {name, type: `array<i32, ${length}>`, length, values: value}
  if (value instanceof Uint32Array) return {name, type: `array<u32, ${length}>`, length, values: value}
  const [first] = value
  const element = Array.isArray(first) ? `array<f32, ${first.length}>` : 'f32'
  const values = Float32Array.from(Array.isArray(value) ? value.flat() : value)
  return {name, type: `array<${element}, ${length}>`, length, values}
}

/**
 * Uniform memory is fast when neighbouring invocations read the same address, and slow when they do not, so
 * `isScattered` data is copied to workgroup memory instead. What fits neither is read from storage.
 */
export function deviceData(data: ProblemData, isScattered: boolean, workgroupBytes: number): DeviceData {
  const entries = Object.entries(data)
  const fields = entries.length > 0 ? entries.map(([name, value]) => fieldOf(name, value)) : [fieldOf('nothing', 0)]
  const words = new Uint32Array(fields.reduce((sum, {values}) => sum + values.length, 0))
  let end = 0
  for (const {values} of fields) {
    words.set(new Uint32Array(values.buffer, values.byteOffset, values.length), end)
    end += values.length
  }

  const isStaged = isScattered && words.byteLength <= workgroupBytes - KERNEL_WORKGROUP_BYTES
  const space = !isScattered && words.byteLength <= UNIFORM_BYTES ? 'uniform' : 'storage, read'
  const bound = isStaged ? 'stored_problem_data' : 'data'
  const copy = ({name, length}: Field): string =>
    length === undefined
      ? `if (lane == 0u) { data.${name} = ${bound}.${name}; }`
      : `for (var at = lane; at < ${length}; at += lane_count) { data.${name}[at] = ${bound}.${name}[at]; }`
  const lines = [
    `struct ProblemData { ${fields.map(({name, type}) => `${name}: ${type}`).join(', ')} }`,
    ...fields.flatMap(({name, length}) => (length === undefined ? [] : [`const ${name}_length = ${length};`])),
    `@group(0) @binding(7) var<${space}> ${bound}: ProblemData;`,
    isStaged ? 'var<workgroup> data: ProblemData;' : '',
    'fn stage_problem_data(lane: u32, lane_count: u32) {',
    ...(isStaged ? [...fields.map(copy), 'workgroupBarrier();'] : ['_ = &data;']),
    '}',
  ]
  return {wgsl: lines.join('\n'), words}
}
