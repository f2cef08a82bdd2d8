// Counts the cells of each class and column, and sums their fixed-point values v (29 bits and a sign) and v², exactly.
// Reference: sumMoments in src/algorithms/bayes/reference.ts.
//
// Bindings  0 to 3     as in moment-lanes.wgsl. The limbs are the count, Σv, and Σv² below and from bit 42
//           4 rounded  atomic  u32[column]: 1 where fixed point changed a value
// Shape     A cell costs five adds in workgroup memory, with no conflict and no carry. A batch of 2^11 rows leaves each
//           word 21 bits to sum. The lower words hold more than that and wrap around, which is undone afterwards, since
//           the word above tells what their upper bits added. Between batches, sums move on to the lane that owns them.

@group(0) @binding(4) var<storage, read_write> rounded: array<atomic<u32>>;

const BATCH_ROWS = 2048u;
const LIMB_BITS = 21u;
// Makes v positive.
const BIAS = 1u << 29u;
// The upper word of v + BIAS sums to less than this, and the count lies above it.
const COUNT_BIT = 20u;

struct ClassSums {
  value_low: array<atomic<u32>, 32>,
  value_high: array<atomic<u32>, 32>,
  square_low: array<atomic<u32>, 32>,
  square_middle: array<atomic<u32>, 32>,
  square_high: array<atomic<u32>, 32>,
}

var<workgroup> batch: array<ClassSums, WINDOW_CLASSES>;

// Good for 16 batches.
struct Moments {
  count: u32,
  square_high: u32,
  sum: Wide,
  square_low: Wide,
}

fn add_cell(label: u32, bank: u32, value: i32, is_present: bool) {
  let size = u32(abs(value));
  let high = size >> 15u;
  let low = size & 0x7fffu;
  // size² >> 15 is (high² << 15) + middle.
  let middle = 2u * high * low + ((low * low) >> 15u);
  let upper_value = u32(value >> LIMB_BITS) + (BIAS >> LIMB_BITS) + (1u << COUNT_BIT);
  atomicAdd(&batch[label].value_low[bank], u32(value));
  atomicAdd(&batch[label].value_high[bank], select(0u, upper_value, is_present));
  atomicAdd(&batch[label].square_low[bank], size * size);
  atomicAdd(&batch[label].square_middle[bank], ((high * high) << 9u) + (middle >> 6u));
  atomicAdd(&batch[label].square_high[bank], (high * high + (middle >> 15u)) >> 12u);
}

fn shifted_by_limb(value: u32) -> Wide {
  return Wide(value << LIMB_BITS, value >> (32u - LIMB_BITS));
}

// Moves one class and bank of the batch on into `so_far`.
fn drain(so_far: Moments, place: u32) -> Moments {
  let sums = &batch[place / 32u];
  let bank = place % 32u;
  let counted = atomicExchange(&(*sums).value_high[bank], 0u);
  let count = counted >> COUNT_BIT;
  let value_high = i32(counted % (1u << COUNT_BIT)) - i32(count * (BIAS >> LIMB_BITS));
  let upper_sum = Wide(u32(value_high) << LIMB_BITS, u32(value_high >> (32u - LIMB_BITS)));
  let lower_sum = atomicExchange(&(*sums).value_low[bank], 0u) - upper_sum.x;

  let square_high = atomicExchange(&(*sums).square_high[bank], 0u);
  let square_middle = atomicExchange(&(*sums).square_middle[bank], 0u);
  let square_low = atomicExchange(&(*sums).square_low[bank], 0u) - (square_middle << LIMB_BITS);
  let lower_square = add_wide(shifted_by_limb(square_middle - (square_high << LIMB_BITS)), Wide(square_low, 0u));
  return Moments(
    so_far.count + count,
    so_far.square_high + square_high,
    add_wide(so_far.sum, add_wide(upper_sum, Wide(lower_sum, 0u))),
    add_wide(so_far.square_low, lower_square),
  );
}

fn publish(moments: Moments, task: Task, place: u32) {
  let column = quad_of(task, place).columns[place % 4u];
  if moments.count == 0u || column == NO_COLUMN { return; }
  let first = ((task.first_class + place / 32u) * params.column_count + column) * 4u;
  add_to_total(first, Wide(moments.count, 0u));
  add_to_total(first + 1u, moments.sum);
  add_to_total(first + 2u, moments.square_low);
  add_to_total(first + 3u, Wide(moments.square_high, 0u));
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

  for (var first = task.first_row; first < task.end_row; first += BATCH_ROWS) {
    for (var turn = 0u; turn < BATCH_ROWS / (STEP_ROWS * LOADS); turn++) {
      // All loads come first, so that they are in flight together.
      //#unroll load LOADS
      let row_$load = first + (turn * LOADS + $load) * STEP_ROWS + row_in_step(lane);
      let label_bits_$load = cell_bits(min(row_$load, task.end_row - 1u), params.label_slot);
      let quad_bits_$load = rows[quad_index(min(row_$load, task.end_row - 1u), quad.index)];
      //#end
      //#unroll load LOADS
      let label_$load = code_of(label_bits_$load) - task.first_class;
      if row_$load < task.end_row && label_$load < task.class_count {
        let bits = in_lane_order(quad_bits_$load, lane);
        //#unroll step 4
        {
          let is_present = !is_missing(bits[$step]);
          let cell = bitcast<f32>(select(0u, bits[$step], is_present));
          let whole = round(cell * scales[$step]);
          changes[$step] += abs(fma(whole, units[$step], -cell));
          add_cell(label_$load, bank_of(lane, $step), i32(whole), is_present);
        }
        //#end
      }
      //#end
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
