// How both moment kernels share out their work, so that no two lanes of a subgroup ever add to one bank of workgroup
// memory, however the classes are skewed.
//
// A workgroup takes one stripe of rows, a group of GROUP_QUADS quads and a window of WINDOW_CLASSES classes. Four
// neighbouring lanes read the same quad of four neighbouring rows, and each starts at another of its four cells. So at
// every step 32 lanes are at 32 different banks: a bank is a column, or with fewer than 8 quads one of its replicas.
//
// Bindings  0 params  uniform  as below
//           1 rows    read     the chunk
//           2 quads   read     Quad[group_count][GROUP_QUADS]
//           3 totals  atomic   as in shared/totals.wgsl
//           5 folds           as in labels.wgsl

struct Params {
  row_count: u32,
  stripe_row_count: u32,
  group_count: u32,
  window_count: u32,
  class_count: u32,
  column_count: u32,
  label_slot: u32,
  weight_slot: u32,
  weight_exponent: i32,
}

struct Quad {
  exponents: vec4i,
  // The place of each cell among the columns, or NO_COLUMN.
  columns: vec4u,
  index: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> rows: array<vec4u>;
@group(0) @binding(2) var<storage, read> quads: array<Quad>;
@group(0) @binding(3) var<storage, read_write> totals: array<atomic<u32>>;

const NO_COLUMN = 0xffffffffu;
const STEP_ROWS = THREADS / GROUP_QUADS;

struct Task {
  first_row: u32,
  end_row: u32,
  first_quad: u32,
  first_class: u32,
  class_count: u32,
}

// Workgroups that read the same labels have neighbouring numbers.
fn task_of(number: u32) -> Task {
  let first_row = number / params.group_count / params.window_count * params.stripe_row_count;
  let first_class = number / params.group_count % params.window_count * WINDOW_CLASSES;
  return Task(
    first_row,
    min(first_row + params.stripe_row_count, params.row_count),
    number % params.group_count * GROUP_QUADS,
    first_class,
    min(WINDOW_CLASSES, params.class_count - first_class),
  );
}

fn quad_of(task: Task, lane: u32) -> Quad {
  return quads[task.first_quad + lane / 4u % GROUP_QUADS];
}

fn row_in_step(lane: u32) -> u32 {
  return lane / (4u * GROUP_QUADS) * 4u + lane % 4u;
}

// A quad's cells in the order in which this lane takes them.
fn in_lane_order(cells: vec4u, lane: u32) -> vec4u {
  let swapped = select(cells, cells.yxwz, (lane & 1u) != 0u);
  return select(swapped, swapped.zwxy, (lane & 2u) != 0u);
}

fn bank_of(lane: u32, step: u32) -> u32 {
  return (lane ^ step) & 31u;
}
