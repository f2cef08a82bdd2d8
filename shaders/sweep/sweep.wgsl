// Runs a job's `row` function on every row and part of a chunk, and adds up what it gives, exactly.
// It starts with cells.wgsl.
// Reference: sweepRows in src/primitives/sweep/cpu/sweep.ts.
//
// Layout    Rows as in shared/rows.wgsl. A part has TOTALS totals: HELD single sums, the other sums up to SUMS, counts.
// Bindings  0 params     uniform  row_count, rows a workgroup, each field's scale
//           4 totals     write    [PARTS][TOTALS]
// Shape     An invocation keeps one part and walks down the rows, so that a single sum stays in registers. Four
//           neighbouring lanes take four parts: where a part is a column, a subgroup reads whole cache lines, and AHEAD
//           loads are in flight before the first is used. Everything else is added in workgroup memory, in COPIES copies
//           so that lanes do not meet in a bank, and reaches the totals once a workgroup. A partial too large for
//           workgroup memory (not STAGED) goes straight there.

struct Params {
  row_count: u32,
  group_row_count: u32,
  scales: array<vec4f, FIELDS>,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(4) var<storage, read_write> totals: array<atomic<u32>>;

const NEAR_PARTS = min(4u, GROUP_PARTS);
const ROW_LANES = 256u / GROUP_PARTS;
const OWNERS = GROUP_PARTS * COPIES;

// [word][owner]. A sum has two words and a count has one.
var<workgroup> staged: array<atomic<u32>, select(1, (TOTALS + SUMS) * OWNERS, STAGED)>;
var<workgroup> group_peaks: array<atomic<u32>, PEAKS>;

var<private> own_owner: u32;
var<private> held: array<Wide, max(1, HELD)>;
// What the last AHEAD rows added to each single sum, as x × 2^25 + y, and in how many additions.
var<private> limbs: array<vec2i, max(1, HELD)>;
var<private> limb_adds: array<u32, max(1, HELD)>;

fn scaled(field: u32, peak: u32, value: f32) -> f32 {
  own_peaks[peak] = max(own_peaks[peak], bitcast<u32>(value) & 0x7fffffffu);
  return value * params.scales[field].x;
}

// Far enough from 2^31 that the additions under way cannot wrap before it is emptied.
fn is_filling(high: u32, limit: u32) -> bool {
  return high + limit > 2u * limit;
}

fn add_sum(total: u32, value: Wide) {
  //#if STAGED
  let word = 2u * total * OWNERS + own_owner;
  let high = value.y + carry_of(atomicAdd(&staged[word], value.x), value.x);
  if is_filling(atomicAdd(&staged[word + OWNERS], high), 1u << 24u) {
    add_to_total(own_part * TOTALS + total, Wide(0u, atomicExchange(&staged[word + OWNERS], 0u)));
  }
  //#else
  add_to_total(own_part * TOTALS + total, value);
  //#end
}

// The same integer as to_wide gives, in a third of the instructions and with no carry. Adding 1.5 × 2^23 leaves the upper
// limb in a float's low bits. The lower limb is at most 2^24 in size, so 127 of them fit an i32.
fn hold_sum(total: u32, value: f32) {
  if limb_adds[total] < 127u {
    let upper = bitcast<i32>(value * 0x1p-25f + 0x1.8p23f) - 0x4b400000;
    limbs[total] += vec2i(upper, i32(round(value - f32(upper) * 0x1p25f)));
    limb_adds[total]++;
  } else {
    add_sum(total, to_wide(value));
  }
}

fn fold_limbs(total: u32) {
  let upper = Wide(u32(limbs[total].x) << 25u, u32(limbs[total].x >> 7u));
  held[total] = add_wide(held[total], add_wide(upper, Wide(u32(limbs[total].y), u32(limbs[total].y >> 31u))));
  limbs[total] = vec2i();
  limb_adds[total] = 0u;
  if is_filling(held[total].y, 1u << 21u) {
    add_to_total(own_part * TOTALS + total, held[total]);
    held[total] = Wide();
  }
}

fn add_one(total: u32) {
  //#if STAGED
  atomicAdd(&staged[(SUMS + total) * OWNERS + own_owner], 1u);
  //#else
  add_to_total(own_part * TOTALS + total, Wide(1u, 0u));
  //#end
}

fn owner_of(group_part: u32, copy: u32) -> u32 {
  return (group_part / NEAR_PARTS * COPIES + copy) * NEAR_PARTS + group_part % NEAR_PARTS;
}

fn fold_all_limbs() {
  //#unroll h HELD
  fold_limbs($h);
  //#end
}

fn walk_rows(first: u32, end: u32) {
  own_transform = transform[min(own_part, COLUMNS - 1u)];
  var start = first;
  //#if IN_BATCHES
  // With no test between its rows, the compiler can interleave a batch and count its additions.
  for (; start + (AHEAD - 1u) * ROW_LANES < end; start += AHEAD * ROW_LANES) {
    own_start = quad_index(start, 0u) * 4u;
    //#if BY_COLUMN
    //#unroll a AHEAD
    let bits_$a = slot_bits(quad_index($a * ROW_LANES, 0u) * 4u, slot_of(own_part));
    //#end
    //#end
    //#unroll a AHEAD
    own_step = quad_index($a * ROW_LANES, 0u) * 4u;
    //#if BY_COLUMN
    own_bits = bits_$a;
    //#end
    row(own_part);
    //#end
    fold_all_limbs();
  }
  own_step = 0u;
  //#end
  for (; start < end; start += ROW_LANES) {
    own_start = quad_index(start, 0u) * 4u;
    if BY_COLUMN { own_bits = slot_bits(0u, slot_of(own_part)); }
    row(own_part);
    fold_all_limbs();
  }
  //#unroll h HELD
  add_sum($h, held[$h]);
  //#end
  //#unroll p PEAKS
  if own_peaks[$p] > 0u { atomicMax(&group_peaks[$p], own_peaks[$p]); }
  //#end
}

fn flush_staged(first_part: u32, lane: u32) {
  for (var item = lane; item < min(GROUP_PARTS, PARTS - first_part) * TOTALS; item += 256u) {
    let total = item % TOTALS;
    var sum = Wide();
    for (var copy = 0u; copy < COPIES; copy++) {
      let word = (total + min(total, SUMS)) * OWNERS + owner_of(item / TOTALS, copy);
      var value = Wide(atomicLoad(&staged[word]), 0u);
      if total < SUMS { value.y = atomicLoad(&staged[word + OWNERS]); }
      sum = add_wide(sum, value);
    }
    add_to_total(first_part * TOTALS + item, sum);
  }
}

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  keep_bindings();
  let number = workgroup_number(group, groups);
  let first_part = number % PART_GROUPS * GROUP_PARTS;
  let first_row = number / PART_GROUPS * params.group_row_count;
  let group_part = lane / (NEAR_PARTS * ROW_LANES) * NEAR_PARTS + lane % NEAR_PARTS;
  let row_lane = lane / NEAR_PARTS % ROW_LANES;
  own_part = first_part + group_part;
  own_owner = owner_of(group_part, row_lane % COPIES);
  if own_part < PARTS { walk_rows(first_row + row_lane, min(first_row + params.group_row_count, params.row_count)); }

  workgroupBarrier();
  //#if STAGED
  flush_staged(first_part, lane);
  //#end
  for (var peak = lane; peak < PEAKS; peak += 256u) { atomicMax(&peaks[peak], atomicLoad(&group_peaks[peak])); }
}
