// Counts the cells of each class and column, and sums their fixed-point values v (29 bits and a sign) and v², exactly.
// Reference: sumMoments in src/algorithms/bayes/reference.ts.
//
// Bindings  0 to 3     as in moment-lanes.wgsl. The totals are [count, Σv, Σv²][class][column]
//           4 rounded  atomic  u32[column]: 1 where fixed point changed a value
// Shape     A cell costs five adds in workgroup memory, with no conflict and no carry. The upper words sum estimates.
//           The lower ones sum the exact value and wrap around. Over a batch of 2^11 rows the error of each estimate fits
//           in the word below it, so the exact sums can be recovered. They then move on to the lane that owns them.

@group(0) @binding(4) var<storage, read_write> rounded: array<atomic<u32>>;

const BATCH_ROWS = 2048u;
const OWNED = (WINDOW_CLASSES * 32 + THREADS - 1) / THREADS;
// The upper word of v holds (v >> VALUE_SHIFT) + VALUE_BIAS, which is positive, and counts the cells from COUNT_BIT on.
const VALUE_SHIFT = 21u;
const VALUE_BIAS = 256u;
const COUNT_BIT = 20u;
const MIDDLE_SHIFT = 20u;
const HIGH_SHIFT = 39u;
// A small number that is added to this lands in its low bits, as an integer.
const CARRIER = 0x1.8p23f;

struct ClassSums {
  value_low: array<atomic<u32>, 32>,
  value_high: array<atomic<u32>, 32>,
  square_low: array<atomic<u32>, 32>,
  square_middle: array<atomic<u32>, 32>,
  square_high: array<atomic<u32>, 32>,
}

var<workgroup> batch: array<ClassSums, WINDOW_CLASSES>;

struct Moments {
  count: u32,
  sum: Wide,
  square_low: Wide,
  // In units of 2^32.
  square_high: Wide,
}

fn add_cell(label: u32, bank: u32, whole: f32) {
  let value = i32(whole);
  let high = value >> 10u;
  atomicAdd(&batch[label].value_low[bank], u32(value));
  atomicAdd(&batch[label].value_high[bank], u32(value >> VALUE_SHIFT) + (VALUE_BIAS + (1u << COUNT_BIT)));
  atomicAdd(&batch[label].square_low[bank], u32(value * value));
  // v² / 2^20, too small by less than 2.
  atomicAdd(&batch[label].square_middle[bank], u32(high * high + ((high * (value & 1023)) >> 9u)));
  // v² / 2^39 to within 1.1, however the device rounds.
  atomicAdd(&batch[label].square_high[bank], bitcast<u32>(fma(whole * 0x1p-39f, whole, CARRIER)));
}

fn shifted(value: i32, shift: u32) -> Wide {
  return Wide(u32(value) << shift, u32(value >> (32u - shift)));
}

// Moves one class and bank of the batch on into `so_far`.
fn drain(so_far: Moments, place: u32) -> Moments {
  let sums = &batch[place / 32u];
  let bank = place % 32u;
  let counted = atomicExchange(&(*sums).value_high[bank], 0u);
  let count = counted >> COUNT_BIT;
  let value_high = shifted(i32(counted % (1u << COUNT_BIT) - count * VALUE_BIAS), VALUE_SHIFT);
  let value_rest = atomicExchange(&(*sums).value_low[bank], 0u) - value_high.x;

  let high = i32(atomicExchange(&(*sums).square_high[bank], 0u) - count * bitcast<u32>(CARRIER));
  let middle = atomicExchange(&(*sums).square_middle[bank], 0u);
  let middle_rest = i32(middle) - (high << (HIGH_SHIFT - MIDDLE_SHIFT));
  let low_rest = atomicExchange(&(*sums).square_low[bank], 0u) - (middle << MIDDLE_SHIFT);
  return Moments(
    so_far.count + count,
    add_wide(so_far.sum, add_wide(value_high, Wide(value_rest, 0u))),
    add_wide(so_far.square_low, add_wide(shifted(middle_rest, MIDDLE_SHIFT), Wide(low_rest, 0u))),
    add_wide(so_far.square_high, shifted(high, HIGH_SHIFT - 32u)),
  );
}

fn publish(moments: Moments, task: Task, place: u32) {
  let column = quad_of(task, place).columns[place % 4u];
  if moments.count == 0u || column == NO_COLUMN { return; }
  let cell = (task.first_class + place / 32u) * params.column_count + column;
  let cell_count = params.class_count * params.column_count;
  add_to_total(cell, Wide(moments.count, 0u));
  add_to_total(cell_count + cell, moments.sum);
  let square = 2u * cell_count + cell;
  add_to_total(square, moments.square_low);
  let high = moments.square_high;
  atomicAdd(&totals[3u * square + 2u], high.y + carry_of(atomicAdd(&totals[3u * square + 1u], high.x), high.x));
}

struct Loaded {
  cells: vec4u,
  label: u32,
}

fn load_row(wanted: u32, quad: u32) -> Loaded {
  let row = min(wanted, params.row_count - 1u);
  return Loaded(rows[quad_index(row, quad)], label_bits(row));
}

fn power_of_two(exponents: vec4i) -> vec4f {
  return bitcast<vec4f>(vec4u(exponents + 127) << vec4u(23u));
}

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let task = task_of(workgroup_number(group, groups));
  let quad = quad_of(task, lane);
  let exponents = vec4i(in_lane_order(vec4u(quad.exponents), lane));
  let scales = power_of_two(exponents);
  let units = power_of_two(-exponents);
  var changes = vec4f();
  var owned = array<Moments, OWNED>();

  // Rows are loaded one turn ahead. Further ahead costs more in registers than it gains.
  var row = task.first_row + row_in_step(lane);
  var next = load_row(row, quad.index);
  for (var first = task.first_row; first < task.end_row; first += BATCH_ROWS) {
    for (var turn = 0u; turn < BATCH_ROWS / STEP_ROWS; turn++) {
      let label = code_of(next.label) - task.first_class;
      let bits = in_lane_order(next.cells, lane);
      next = load_row(row + STEP_ROWS, quad.index);
      if row < task.end_row && label < task.class_count {
        //#unroll step 4
        if IS_COMPLETE || !is_missing(bits[$step]) {
          let cell = bitcast<f32>(bits[$step]);
          let whole = round(cell * scales[$step]);
          changes[$step] += abs(fma(whole, units[$step], -cell));
          add_cell(label, bank_of(lane, $step), whole);
        }
        //#end
      }
      row += STEP_ROWS;
    }
    workgroupBarrier();
    for (var place = lane; place < task.class_count * 32u; place += THREADS) {
      owned[place / THREADS] = drain(owned[place / THREADS], place);
    }
    workgroupBarrier();
  }

  for (var place = lane; place < task.class_count * 32u; place += THREADS) {
    publish(owned[place / THREADS], task, place);
  }
  let columns = in_lane_order(quad.columns, lane);
  for (var step = 0u; step < 4u; step++) {
    if columns[step] == NO_COLUMN || changes[step] == 0.0 { continue; }
    if atomicLoad(&rounded[columns[step]]) == 0u { atomicStore(&rounded[columns[step]], 1u); }
  }
}
