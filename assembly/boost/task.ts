// What training knows of a fit, and of each row's label and weight. Twins: task.wgsl and labels.wgsl in shaders/boost.

export const NONE: u32 = 0xffffffff
const EXP_TABLE_BYTES: usize = 3072 * 4

/** A view of the words from `packTask` in src/algorithms/boost/packing.ts, and of the addresses that follow them. */
export class Task {
  rowCount: u32 = 0
  wordCount: u32 = 0
  classScores: u32 = 0
  labelSlot: u32 = 0
  weightSlot: u32 = 0
  hasKeys: u32 = 0
  output: u32 = 0
  nodeCount: u32 = 0
  depth: u32 = 0
  sampleKey: u32 = 0
  sampleLimit: u32 = 0
  stripesPerGroup: u32 = 0
  labelFactor: f32 = 0
  labelCentre: f32 = 0
  weightFactor: f32 = 0
  gradientScale: f32 = 0
  hessianScale: f32 = 0
  lookups: usize = 0
  keys: usize = 0
  /** By row, from `gatherLabels`: the class as an i32 or the number as an f32, and the weight. */
  labels: usize = 0
  weights: usize = 0
}

/** Arrays by row are padded to whole vectors, with rows that weigh nothing. */
// @inline
export function lineBytesOf(task: Task): u32 {
  return ((task.rowCount + 3) & ~3) * 4
}

/** Ones in the lanes of the four rows from this byte on that are kept aside. */
// @inline
export function areAside(task: Task, at: u32): v128 {
  return task.hasKeys ? i32x4.eq(v128.load(task.keys + at), i32x4.splat(0)) : i32x4.splat(0)
}

/** Copies them out of the rows, where each would cost a cache line in every round. */
export function gatherLabels(address: usize, rows: usize, width: u32): void {
  const task = changetype<Task>(address)
  for (let at: u32 = 0; at < task.rowCount * 4; at += 4, rows += width * 4) {
    const cell = load<f32>(rows + task.labelSlot * 4)
    if (task.classScores === 0) store<f32>(task.labels + at, cell * task.labelFactor - task.labelCentre)
    else store<u32>(task.labels + at, load<u32>(task.lookups + i32(cell) * 4, EXP_TABLE_BYTES))
    store<f32>(
      task.weights + at,
      task.weightSlot === NONE ? 1 : load<f32>(rows + task.weightSlot * 4) * task.weightFactor,
    )
  }
}
