// A histogram of some ranges of keys, with each bucket's lowest and highest key.
// Reference: countKeys in src/primitives/quantiles/reference.ts.
//
// Bindings  0 params   uniform  row_count, column_count
//           1 rows     read     the chunk
//           2 columns  read     Column[column_count]
//           3 ranges   read     the ranges of every column, ascending
//           4 buckets  atomic   Bucket[]
// Shape     A workgroup takes one column of one stripe of rows. A lane holds back a run of equal keys, so that a column
//           of ties does not queue at one address.

struct Params {
  row_count: u32,
  column_count: u32,
}

struct Column {
  slot: u32,
  first_range: u32,
  range_count: u32,
}

struct Range {
  low: u32,
  high: u32,
  shift: u32,
  first_bucket: u32,
}

struct Bucket {
  count: atomic<u32>,
  inverted_low: atomic<u32>,
  high: atomic<u32>,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> rows: array<vec4u>;
@group(0) @binding(2) var<storage, read> columns: array<Column>;
@group(0) @binding(3) var<storage, read> ranges: array<Range>;
@group(0) @binding(4) var<storage, read_write> buckets: array<Bucket>;

fn add_run(column: Column, bits: u32, count: u32) {
  if count == 0u || is_missing(bits) { return; }
  let key = key_of(bits);
  var low = column.first_range;
  var high = low + column.range_count - 1u;
  while low < high {
    let middle = (low + high) / 2u;
    if ranges[middle].high < key { low = middle + 1u; } else { high = middle; }
  }
  let range = ranges[low];
  if key < range.low || key > range.high { return; }
  let bucket = &buckets[range.first_bucket + ((key - range.low) >> range.shift)];
  atomicAdd(&(*bucket).count, count);
  // Few keys widen their bucket, and a load costs less than a change.
  if ~key > atomicLoad(&(*bucket).inverted_low) { atomicMax(&(*bucket).inverted_low, ~key); }
  if key > atomicLoad(&(*bucket).high) { atomicMax(&(*bucket).high, key); }
}

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let number = workgroup_number(group, groups);
  let column = columns[number % params.column_count];
  let first_row = number / params.column_count * STRIPE_ROWS;
  var held = 0u;
  var count = 0u;
  for (var row = first_row + lane; row < min(first_row + STRIPE_ROWS, params.row_count); row += 256u) {
    let bits = rows[quad_index(row, column.slot / 4u)][column.slot % 4u];
    if bits != held {
      add_run(column, held, count);
      held = bits;
      count = 0u;
    }
    count++;
  }
  add_run(column, held, count);
}
