// multiply.wgsl where a subgroup can keep its rows in registers.
//
// Needs     SUBGROUPS     of a workgroup
//           FRAGMENTS     matrices of a row;  ANCHOR_LOADS  vec4u that an invocation copies of each group
//           PIECES        of eight octets, in which rows are gathered;  PIECE_FRAGMENTS  64 / SIDE
// Shape     An invocation owns a row, and a workgroup takes a band of groups. A step multiplies one group, fetches the next and
//           scans the one before, so that the three overlap.

const LANES = SUBGROUP * SUBGROUPS;
const STRIDE = OCTETS | 1;
const ANCHORS_START = LANES * PRODUCT_STRIDE;

var<workgroup> stage: array<vec4u, ANCHORS_START + 32 * STRIDE>;

fn stage_anchor_octet(index: u32, octet: vec4u) {
  if index < 32 * OCTETS { stage[ANCHORS_START + index / OCTETS * STRIDE + index % OCTETS] = octet; }
}

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) id: vec3u,
  @builtin(subgroup_id) subgroup: u32,
  @builtin(subgroup_invocation_id) member: u32,
) {
  let lane = subgroup * SUBGROUP + member;
  let place = id.x * LANES + lane;
  let row = row_at(place);
  let errors = errors_of(facts[row]);
  var limit = own_limit(facts[row], batch.scale);
  //#unroll k FRAGMENTS
  //#unroll r ROW_FRAGMENTS
  var rows_$r_$k: Right;
  //#end
  //#end
  //#unroll p PIECES
  //#unroll i 8
  if 8 * $p + $i < OCTETS { stage[lane * PRODUCT_STRIDE + $i] = row_halves[row * OCTETS + 8 * $p + $i]; }
  //#end
  workgroupBarrier();
  //#unroll k FRAGMENTS
  //#unroll r ROW_FRAGMENTS
  if $k / PIECE_FRAGMENTS == $p {
    rows_$r_$k = subgroupMatrixLoad<Right, col_major>(
      &stage, (subgroup * SUBGROUP + $r * SIDE) * PRODUCT_STRIDE + $k % PIECE_FRAGMENTS * SIDE_OCTETS, PRODUCT_STRIDE);
  }
  //#end
  //#end
  workgroupBarrier();
  //#end

  let first = id.y * batch.band;
  let end = min(first + batch.band, (batch.anchor_count + 31u) / 32u);
  let last_octet = end * 32u * OCTETS - 1u;
  //#unroll i ANCHOR_LOADS
  stage_anchor_octet($i * LANES + lane, anchor_halves[min(first * 32u * OCTETS + $i * LANES + lane, last_octet)]);
  //#end
  for (var group = first; group < end; group++) {
    workgroupBarrier();
    var pin = batch.zero;
    //#unroll i ANCHOR_LOADS
    let fetched_$i = anchor_halves[min((group + 1u) * 32u * OCTETS + $i * LANES + lane, last_octet)];
    pin &= fetched_$i.x;
    //#end
    //#unroll c GROUP_FRAGMENTS
    //#unroll r ROW_FRAGMENTS
    var sums_$r_$c = Products();
    //#end
    //#end
    //#unroll k FRAGMENTS
    //#unroll c GROUP_FRAGMENTS
    let left_$c_$k = subgroupMatrixLoad<Left, row_major>(&stage, ANCHORS_START + $c * SIDE * STRIDE + $k * SIDE_OCTETS, STRIDE);
    //#unroll r ROW_FRAGMENTS
    sums_$r_$c = subgroupMatrixMultiplyAccumulate(left_$c_$k, rows_$r_$k, sums_$r_$c);
    //#end
    //#end
    //#end
    // `pin` is 0. Using it here keeps the compiler from putting the fetch off until after the barrier.
    if group > first + pin { limit = scan(lane, place, group - 1u, errors, limit); }

    workgroupBarrier();
    //#unroll c GROUP_FRAGMENTS
    //#unroll r ROW_FRAGMENTS
    subgroupMatrixStore<col_major>(
      &stage, (subgroup * SUBGROUP + $r * SIDE) * PRODUCT_STRIDE + $c * SIDE / 4, sums_$r_$c, PRODUCT_STRIDE);
    //#end
    //#end
    //#unroll i ANCHOR_LOADS
    stage_anchor_octet($i * LANES + lane, fetched_$i);
    //#end
  }
  workgroupBarrier();
  _ = scan(lane, place, end - 1u, errors, limit);
}
