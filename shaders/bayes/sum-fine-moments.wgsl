// Σw, Σwv and Σwv² of each class and column, exactly, for values of 60 bits and weights of 45.
// Reference: sumFineMoments in src/algorithms/bayes/reference.ts.
//
// Bindings  0 to 3  as in moment-lanes.wgsl. The totals are [class][column][LIMBS], and limbs are 16 bits apart:
//                   Σw, then Σwv from SUM_LIMB, then Σwv² from SQUARE_LIMB
// Shape     A float has only 24 digits, so a product touches few of its limbs, and limbs that are 0 cost no add.
//           A stripe has at most 2^15 rows, so that a signed word holds a limb's sum.

var<workgroup> stripe: array<array<array<atomic<i32>, 32>, LIMBS>, WINDOW_CLASSES>;

// Both factors are below 2^24, and so are the low and the high half of the product.
fn multiply(left: u32, right: u32) -> vec2u {
  let middle = (left >> 12u) * (right & 0xfffu) + (left & 0xfffu) * (right >> 12u);
  let low = (left & 0xfffu) * (right & 0xfffu) + ((middle & 0xfffu) << 12u);
  return vec2u(low & 0xffffffu, (left >> 12u) * (right >> 12u) + (middle >> 12u) + (low >> 24u));
}

// Adds sign × 2^shift times a number of three 24-bit pieces, lowest first.
fn add_number(label: u32, bank: u32, first_limb: u32, pieces: vec3u, shift: u32, sign: i32) {
  let words = vec3u(pieces.x | (pieces.y << 24u), (pieces.y >> 8u) | (pieces.z << 16u), pieces.z >> 16u);
  let carried = (vec3u(0u, words.xy) >> vec3u(16u)) >> vec3u(16u - shift % 16u);
  let shifted = (words << vec3u(shift % 16u)) | carried;
  //#unroll limb 6
  {
    let limb = (shifted[$limb / 2] >> ($limb % 2 * 16)) & 0xffffu;
    if limb != 0u { atomicAdd(&stripe[label][first_limb + shift / 16u + $limb][bank], sign * i32(limb)); }
  }
  //#end
}

fn add_cell(label: u32, bank: u32, bits: u32, exponent: i32, weight: Fixed) {
  let value = fixed_size(bits, exponent);
  let product = multiply(weight.digits, value.digits);
  let low = multiply(product.x, value.digits);
  let high = multiply(product.y, value.digits);
  let middle = low.y + high.x;
  let square = vec3u(low.x, middle & 0xffffffu, high.y + (middle >> 24u));
  add_number(label, bank, 0u, vec3u(weight.digits, 0u, 0u), weight.shift, 1);
  add_number(label, bank, SUM_LIMB, vec3u(product, 0u), weight.shift + value.shift, select(1, -1, bits >= 0x80000000u));
  add_number(label, bank, SQUARE_LIMB, square, weight.shift + 2u * value.shift, 1);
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
  let columns = in_lane_order(quad.columns, lane);
  for (var row = task.first_row + row_in_step(lane); row < task.end_row; row += STEP_ROWS) {
    let label = code_of(label_bits(row)) - task.first_class;
    if label >= task.class_count { continue; }
    //#if IS_WEIGHTED
    let weight = fixed_size(cell_bits(row, params.weight_slot), params.weight_exponent);
    //#else
    let weight = Fixed(1u, 0u);
    //#end
    let bits = in_lane_order(rows[quad_index(row, quad.index)], lane);
    //#unroll step 4
    if columns[$step] != NO_COLUMN && !is_missing(bits[$step]) {
      add_cell(label, bank_of(lane, $step), bits[$step], exponents[$step], weight);
    }
    //#end
  }
  workgroupBarrier();

  let column = quad.columns[lane % 4u];
  for (var line = lane / 32u; line < task.class_count * LIMBS; line += THREADS / 32u) {
    let sum = atomicLoad(&stripe[line / LIMBS][line % LIMBS][lane % 32u]);
    if sum == 0 { continue; }
    let cell = (task.first_class + line / LIMBS) * params.column_count + column;
    add_to_total(cell * LIMBS + line % LIMBS, Wide(u32(sum), u32(sum >> 31u)));
  }
}
