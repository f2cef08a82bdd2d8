// Ends a round: totals the loss, finds the largest gradient of a numeric label, and with many classes keeps what every
// class's probability needs. Twin: measure in assembly/boost/totals.ts.
//
// Bindings  0 task     uniform
//           1 rows     read    the chunk
//           2 lookups  read    as in labels.wgsl
//           3 keys     read    u32[row_count]: 0 for a row that is kept aside
//           4 totals   atomic  loss and weight of the training rows, then of the others; then the peak's bits
//           5 scores   update  as in gradients.wgsl
// Shape     A workgroup takes one stripe, and a lane totals its rows in registers.

@group(0) @binding(1) var<storage, read> rows: array<vec4u>;
@group(0) @binding(2) var<storage, read> lookups: array<u32>;
@group(0) @binding(3) var<storage, read> keys: array<u32>;
@group(0) @binding(4) var<storage, read_write> totals: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> scores: array<f32>;

var<workgroup> group_peak: atomic<u32>;

fn log_loss(row: u32) -> f32 {
  if task.class_scores == 1u {
    let score = scores[row];
    let total = u32(TERM_ONE) + term_of(decay(abs(score)));
    return max(0.0, select(score, -score, class_of(row) == 1u)) + log(f32(total) / TERM_ONE);
  }
  let end = task.class_scores * task.row_count + row;
  var top = scores[row];
  for (var at = row; at < end; at += task.row_count) { top = max(top, scores[at]); }
  var total = 0u;
  for (var at = row; at < end; at += task.row_count) { total += term_of(decay(top - scores[at])); }
  scores[end] = top;
  scores[end + task.row_count] = reciprocal(total);
  return top - scores[class_of(row) * task.row_count + row] + log(f32(total) / TERM_ONE);
}

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let first_row = workgroup_number(group, groups) * STRIPE_ROWS;
  var sums: array<Wide, 4>;
  var peak = 0.0;
  for (var row = first_row + lane; row < min(first_row + STRIPE_ROWS, task.row_count); row += 256u) {
    let weight = weight_of(row);
    let is_aside = task.has_keys != 0u && keys[row] == 0u;
    var loss: f32;
    if task.class_scores == 0u {
      let error = scores[row] - number_of(row);
      loss = error * error;
      if !is_aside { peak = max(peak, abs(error) * weight); }
    } else {
      loss = log_loss(row);
    }
    let fixed_loss = to_wide(clamp(loss, 0.0, MOST_LOSS) * (weight * TOTAL_ONE));
    let fixed_weight = to_wide(weight * TOTAL_ONE);
    if is_aside {
      sums[2] = add_wide(sums[2], fixed_loss);
      sums[3] = add_wide(sums[3], fixed_weight);
    } else {
      sums[0] = add_wide(sums[0], fixed_loss);
      sums[1] = add_wide(sums[1], fixed_weight);
    }
  }
  //#unroll i 4
  add_to_local($i, sums[$i]);
  //#end
  atomicMax(&group_peak, bitcast<u32>(peak));
  workgroupBarrier();
  if lane < 4u { add_to_total(lane, local_total(lane)); }
  if lane == 0u { atomicMax(&totals[12], atomicLoad(&group_peak)); }
}
