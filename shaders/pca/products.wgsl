// Sums the products of every two values of a row, each rounded to a multiple of 2^-22. It starts with nearest/points.wgsl.
// Reference: sumProducts in src/primitives/pca/reference.ts.
//
// Needs     TEAMS, STRIPE_ROWS  the tiles and the rows that a workgroup takes
//           TILES               how many there are
//           AHEAD               the rows that an invocation loads at once
// Bindings  2 centres  read        vec4f[quad]. The constant value is 0 less its centre
//           3 tiles    read        [left quad, right quad, place among the totals], neighbours sharing their quads
//           4 totals   read_write  [tile][4][4]
// Shape     A team of 32 invocations takes one tile, and neighbouring rows. Teams meet the same rows in the cache.
//
// Adding 1.5 × 2^23 rounds a product to a whole number, which then lies in the low bits of the f32. Adding what is left
// to 3 does the same for its next 22 bits. So a product costs three float operations and two integer additions.

@group(0) @binding(2) var<storage, read> centres: array<vec4f>;
@group(0) @binding(3) var<storage, read> tiles: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> totals: array<atomic<u32>>;

const LOCAL_TOTALS = 16 * TEAMS;
const WHOLE_SHIFT = 0x1.8p23f;
const REST_SHIFT = 3.0f;

// whole × 2^22 + rest, both in two's complement.
fn joined(whole: u32, rest: u32) -> Wide {
  return add_wide(Wide(whole << 22u, u32(i32(whole) >> 10u)), Wide(rest, u32(i32(rest) >> 31u)));
}

@compute @workgroup_size(32 * TEAMS)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  const GROUPS = (TILES + TEAMS - 1) / TEAMS;
  let first_tile = workgroup_number(group, groups) % GROUPS * TEAMS;
  let start = workgroup_number(group, groups) / GROUPS * STRIPE_ROWS;
  let team = lane / 32u;
  if first_tile + team < TILES {
    let tile = tiles[first_tile + team];
    let quads = min(tile.xy, vec2u(POINT_QUADS - 1));
    let left_factors = select(vec4f(), space.quads[quads.x].factors, tile.x < POINT_QUADS);
    let right_factors = select(vec4f(), space.quads[quads.y].factors, tile.y < POINT_QUADS);
    let left_centres = centres[tile.x];
    let right_centres = centres[tile.y];
    // The compiler must not see that the two shifts cancel.
    let both_shifts = vec4f(WHOLE_SHIFT + REST_SHIFT + space.zero);
    //#unroll i 4
    var wholes_$i = vec4u();
    var rests_$i = vec4u();
    //#end
    var count = 0u;
    let end = min(start + STRIPE_ROWS, space.row_count);
    for (var first = start + lane % 32u; first < end; first += 32u * AHEAD) {
      //#unroll r AHEAD
      let row_$r = min(first + 32u * $r, end - 1u);
      let cells_$r = fma(bitcast<vec4f>(stored_quad(row_$r, quads.x)), left_factors, -left_centres);
      let left_$r = select(cells_$r, vec4f(), $r > 0 && first + 32u * $r >= end);
      let right_$r = fma(bitcast<vec4f>(stored_quad(row_$r, quads.y)), right_factors, -right_centres);
      //#end
      //#unroll i 4
      //#unroll r AHEAD
      let shifted_$i_$r = fma(vec4f(left_$r[$i]), right_$r, vec4f(WHOLE_SHIFT));
      wholes_$i += bitcast<vec4u>(shifted_$i_$r);
      rests_$i += bitcast<vec4u>(fma(vec4f(left_$r[$i]), right_$r, both_shifts - shifted_$i_$r));
      //#end
      //#end
      count += AHEAD;
    }
    //#unroll i 4
    wholes_$i -= count * bitcast<u32>(WHOLE_SHIFT);
    rests_$i -= count * bitcast<u32>(REST_SHIFT);
    //#unroll j 4
    add_to_local(16u * team + 4 * $i + $j, joined(wholes_$i[$j], rests_$i[$j]));
    //#end
    //#end
  }
  workgroupBarrier();
  let tile = first_tile + lane / 16u;
  if lane < LOCAL_TOTALS && tile < TILES { add_to_total(16u * tiles[tile].z + lane % 16u, local_total(lane)); }
}
