// Keeps the clusters' exact sums up to date: a row that moved leaves its old cluster and joins its new one.
// Reference: addToCluster in src/algorithms/kmeans/reference.ts.
//
// Needs     LOCAL           whether sums gather in workgroup memory
//           LOCAL_FEATURES  for how many features at a time
//           totals          [cluster][STRIDE]

const TAIL = 1 + u32(WEIGHTED);
const STRIDE = FEATURES + TAIL;
const LOCAL_STRIDE = LOCAL_FEATURES + TAIL;

// `before` is one more than the cluster that the row is counted in, or 0. `column` counts within a cluster's totals, and
// `local_column` within those in workgroup memory.
fn transfer(now: u32, before: u32, column: u32, local_column: u32, value: Wide) {
  if LOCAL {
    add_to_local(now * LOCAL_STRIDE + local_column, value);
    if before > 0u { add_to_local((before - 1u) * LOCAL_STRIDE + local_column, negate_wide(value)); }
  } else {
    add_to_total(now * STRIDE + column, value);
    if before > 0u { add_to_total((before - 1u) * STRIDE + column, negate_wide(value)); }
  }
}

fn transfer_count(row: u32, now: u32, before: u32) {
  transfer(now, before, FEATURES, LOCAL_FEATURES, Wide(1u, 0u));
  if WEIGHTED { transfer(now, before, FEATURES + 1, LOCAL_FEATURES + 1, to_wide(weight_of(row) * UNIT_SCALE)); }
}

fn transfer_feature(now: u32, before: u32, feature: u32, scaled: f32) {
  transfer(now, before, feature, feature % LOCAL_FEATURES, to_wide(scaled));
}

fn scaled_cell(row: u32, slot: u32, scale: f32) -> f32 {
  return bitcast<f32>(stored_cell(row, slot)) * scale * weight_of(row);
}

// Moves the local sums of the features from `first_feature` on into the totals, and leaves them 0.
fn flush(cluster_count: u32, first_feature: u32, lane: u32, lane_count: u32) {
  for (var index = lane; index < cluster_count * LOCAL_STRIDE; index += lane_count) {
    let value = Wide(atomicExchange(&local_totals[index], 0u), atomicExchange(&local_totals[LOCAL_TOTALS + index], 0u));
    let local_column = index % LOCAL_STRIDE;
    let column = local_column + select(FEATURES - LOCAL_FEATURES, first_feature, local_column < LOCAL_FEATURES);
    if any(value != Wide()) { add_to_total(index / LOCAL_STRIDE * STRIDE + column, value); }
  }
}
