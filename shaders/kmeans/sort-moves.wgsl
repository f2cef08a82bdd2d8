// As sum-moves.wgsl, where the totals do not fit in workgroup memory and an atomic for each cell would take most of an iteration.
// A counting sort lists each moved row under the cluster that it joins and the one that it leaves. Then an invocation sums one
// quad over a run of that list in registers, and touches a total only where the cluster changes.
//
// Needs     COUNTS, SCANS, PLACES, ADDS  which of the four dispatches this is
// Bindings  2 to 5    as in sum-moves.wgsl
//           6 places  read_write  u32[cluster]: its moves, then where its next one goes. Last, all the moves
//           7 moves   read_write  the row, with LEAVES if it leaves, and the cluster

@group(0) @binding(2) var<uniform> cluster_count: u32;
@group(0) @binding(3) var<storage, read> assignments: array<u32>;
@group(0) @binding(4) var<storage, read_write> summed: array<u32>;
@group(0) @binding(5) var<storage, read_write> totals: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read_write> places: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read_write> moves: array<vec2u>;

const LEAVES = 0x80000000u;
const RUN_LENGTH = 32u;
const STRIDE = FEATURES + 1 + u32(WEIGHTED);

var<workgroup> stretch_counts: array<u32, 256>;

fn list_move(row: u32, cluster: u32) {
  let place = atomicAdd(&places[cluster], 1u);
  if PLACES { moves[place] = vec2u(row, cluster); }
}

fn list_row(row: u32) {
  if row >= space.row_count { return; }
  let now = assignments[row];
  let before = summed[row];
  if before == now + 1u { return; }
  list_move(row, now);
  if before > 0u { list_move(row | LEAVES, before - 1u); }
  if PLACES { summed[row] = now + 1u; }
}

fn scan(lane: u32) {
  let length = (cluster_count + 255u) / 256u;
  let end = min((lane + 1u) * length, cluster_count);
  var count = 0u;
  for (var cluster = lane * length; cluster < end; cluster++) { count += atomicLoad(&places[cluster]); }
  stretch_counts[lane] = count;
  workgroupBarrier();
  var place = 0u;
  for (var earlier = 0u; earlier < lane; earlier++) { place += stretch_counts[earlier]; }
  if lane == 255u { atomicStore(&places[cluster_count], place + count); }
  for (var cluster = lane * length; cluster < end; cluster++) { place += atomicExchange(&places[cluster], place); }
}

// Four features, the count and the weight.
var<private> sums: array<Wide, 6>;

fn flush_run(cluster: u32, quad: u32) {
  //#unroll p 4
  if 4u * quad + $p < FEATURES { add_to_total(cluster * STRIDE + 4u * quad + $p, sums[$p]); }
  //#end
  if quad == 0u { add_to_total(cluster * STRIDE + FEATURES, sums[4]); }
  if quad == 0u && WEIGHTED { add_to_total(cluster * STRIDE + FEATURES + 1, sums[5]); }
  sums = array<Wide, 6>();
}

fn add_run(start: u32, quad: u32) {
  let end = min(start + RUN_LENGTH, atomicLoad(&places[cluster_count]));
  if start >= end { return; }
  let scales = space.quads[quad].sum_scales;
  var cluster = moves[start].y;
  for (var first = start; first < end; first += 4u) {
    //#unroll i 4
    let move_$i = moves[min(first + $i, end - 1u)];
    let cells_$i = bitcast<vec4f>(stored_quad(move_$i.x & ~LEAVES, quad));
    //#end
    //#unroll i 4
    if first + $i < end {
      if move_$i.y != cluster { flush_run(cluster, quad); }
      cluster = move_$i.y;
      let sign = select(1.0, -1.0, move_$i.x >= LEAVES);
      let weight = sign * weight_of(move_$i.x & ~LEAVES);
      //#unroll p 4
      sums[$p] = add_wide(sums[$p], to_wide(cells_$i[$p] * scales[$p] * weight));
      //#end
      sums[4] = add_wide(sums[4], to_wide(sign));
      if WEIGHTED { sums[5] = add_wide(sums[5], to_wide(weight * UNIT_SCALE)); }
    }
    //#end
  }
  flush_run(cluster, quad);
}

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let index = workgroup_number(group, groups) * 256u + lane;
  if COUNTS || PLACES { list_row(index); }
  if SCANS { scan(lane); }
  if ADDS { add_run(index / POINT_QUADS * RUN_LENGTH, index % POINT_QUADS); }
}
