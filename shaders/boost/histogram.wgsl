// Sums the gradients and hessians of some nodes' rows by bin. Twin: assembly/boost/histogram.ts.
//
// Bindings  0 task        uniform
//           1 rows        read    the chunk
//           2 lookups     read    as in labels.wgsl
//           3 scores      read    as in gradients.wgsl
//           4 bins        read    u32[row_count][word_count]
//           5 order       read    from route.wgsl
//           6 ends        read    from route.wgsl
//           7 first_bins  read    u32[4 × word_count + 1]: where each column starts in a histogram
//           8 histograms  atomic  i64[node][bin][gradient, hessian]
// Shape     A workgroup takes 16 columns of one node in a few stripes, and a lane takes a row. The 32 sums of a bin lie
//           in 32 banks. Each of 32 neighbouring lanes starts at another column or with the other sum, so whatever
//           their bins are, no two meet in a bank. A word that wraps carries straight into device memory.
//           Gradients are worked out here and not stored, which saves eight bytes a row.

@group(0) @binding(1) var<storage, read> rows: array<vec4u>;
@group(0) @binding(2) var<storage, read> lookups: array<u32>;
@group(0) @binding(3) var<storage, read> scores: array<f32>;
@group(0) @binding(4) var<storage, read> bins: array<u32>;
@group(0) @binding(5) var<storage, read> order: array<u32>;
@group(0) @binding(6) var<storage, read> ends: array<u32>;
@group(0) @binding(7) var<storage, read> first_bins: array<u32>;
@group(0) @binding(8) var<storage, read_write> histograms: array<atomic<u32>>;

// [bin][column][gradient, hessian]
var<workgroup> sums: array<atomic<i32>, 256 * 32>;

var<private> node: u32;
var<private> first_word: u32;

// The low word in `histograms` that `sums[index]` belongs to.
fn home_of(index: u32) -> u32 {
  let bin = node * first_bins[4u * task.word_count] + first_bins[4u * first_word + index % 32u / 2u] + index / 32u;
  return 4u * bin + index % 2u * 2u;
}

// Whether the word wrapped.
fn add_to_sum(index: u32, value: i32) -> bool {
  let before = atomicAdd(&sums[index], value);
  return (before + value < before) != (value < 0);
}

fn carry(index: u32, value: i32) {
  atomicAdd(&histograms[home_of(index) + 1u], u32((value >> 31u) | 1));
}

fn add_row(row: u32, lane: u32) {
  var words: vec4u;
  //#unroll i 4
  words[$i] = bins[row * task.word_count + min(first_word + (lane / 4u + $i) % 4u, task.word_count - 1u)];
  //#end
  let part = lane / 16u % 2u;
  let gradient = gradient_of(row);
  let values = select(gradient, gradient.yx, part == 1u);
  for (var turn = 0u; turn < 4u; turn++) {
    let word = (lane / 4u + turn) % 4u;
    if first_word + word < task.word_count {
      //#unroll j 4
      let byte$j = (lane + $j) % 4u;
      let index$j = extractBits(words.x, 8u * byte$j, 8u) * 32u + 8u * word + 2u * byte$j + part;
      let first_wraps$j = add_to_sum(index$j, values.x);
      let second_wraps$j = add_to_sum(index$j ^ 1u, values.y);
      //#end
      if first_wraps0 | first_wraps1 | first_wraps2 | first_wraps3 | second_wraps0 | second_wraps1 | second_wraps2 | second_wraps3 {
        //#unroll j 4
        if first_wraps$j { carry(index$j, values.x); }
        if second_wraps$j { carry(index$j ^ 1u, values.y); }
        //#end
      }
    }
    words = words.yzwx;
  }
}

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  // Workgroups that run together take the same stripes, and so find each other's rows in cache.
  let number = workgroup_number(group, groups);
  let column_groups = (task.word_count + 3u) / 4u;
  first_word = number % column_groups * 4u;
  node = number / column_groups % task.node_count;
  let first_stripe = number / column_groups / task.node_count * task.stripes_per_group;
  let end_stripe = min(first_stripe + task.stripes_per_group, (task.row_count + STRIPE_ROWS - 1u) / STRIPE_ROWS);

  // Where a node has few rows in a stripe, teams of lanes take a stripe each.
  let team_size = max(32u, LANES / task.stripes_per_group);
  for (var stripe = first_stripe + lane / team_size; stripe < end_stripe; stripe += LANES / team_size) {
    let at = stripe * task.node_count + node;
    var start = 0u;
    if node > 0u { start = ends[at - 1u]; }
    let end = ends[at];
    for (var place = start + lane % team_size; place < end; place += team_size) {
      let pair = order[stripe * (STRIPE_ROWS / 2u) + place / 2u];
      add_row(stripe * STRIPE_ROWS + extractBits(pair, place % 2u * 16u, 16u), lane);
    }
  }
  workgroupBarrier();
  for (var index = lane; index < 256u * 32u; index += LANES) {
    let sum = atomicLoad(&sums[index]);
    if sum == 0 { continue; }
    let home = home_of(index);
    let high = u32(sum >> 31u) + u32(atomicAdd(&histograms[home], u32(sum)) + u32(sum) < u32(sum));
    if high != 0u { atomicAdd(&histograms[home + 1u], high); }
  }
}
