// Updates the sums inside shaders/nearest/assign-narrow.wgsl. A subgroup adds a moved row while it is still in the cache,
// with a lane a feature. The bindings are those of sum-moves.wgsl.

@group(0) @binding(8) var<storage, read_write> summed: array<u32>;
@group(0) @binding(9) var<storage, read_write> totals: array<atomic<u32>>;

var<workgroup> sum_scales: array<f32, FEATURES>;

fn begin_following(lane: u32) {
  if lane < FEATURES { sum_scales[lane] = space.quads[lane / 4u].sum_scales[lane % 4u]; }
}

fn needs_following(row: u32, now: u32) -> bool { return summed[row] != now + 1u; }

fn follower_state(row: u32) -> u32 { return summed[row]; }

fn follow(row: u32, now: u32, before: u32, member: u32, member_count: u32) {
  let is_waiting = before != now + 1u && row < space.row_count;
  if is_waiting {
    summed[row] = now + 1u;
    transfer_count(row, now, before);
  }
  let clusters = now | (before << 8u);
  for (var waiting = subgroupBallot(is_waiting).x; waiting != 0u; waiting &= waiting - 1u) {
    let moved = subgroupShuffle(vec2u(row, clusters), firstTrailingBit(waiting));
    for (var feature = member; feature < FEATURES; feature += member_count) {
      transfer_feature(moved.y & 255u, moved.y >> 8u, feature, scaled_cell(moved.x, slot_of(feature), sum_scales[feature]));
    }
  }
}

fn end_following(lane: u32) {
  workgroupBarrier();
  flush(ANCHORS, 0u, lane, LANES);
}
