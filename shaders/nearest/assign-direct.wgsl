// Finds the nearest anchor of every row with the shared function alone. Ties go to the lower index.
// Reference: nearestAnchor in src/primitives/nearest/reference.ts.
//
// Needs     ROWS, TILE   the rows and the anchors that an invocation compares at once
//           STAGED       whether the anchors pass through workgroup memory, SLICE quads of each at a time
//           AHEAD        quads of each row that are on their way
// Bindings  2 anchors    read     padded to a whole TILE
//           3 anchor_count  uniform
//           4 assignments  write    u32[row]
// Shape     ROWS × TILE sums stay in registers, so each load serves many operations. A workgroup takes 256 rows.
//           Wide rows push the anchors out of the cache, so there they are staged.

@group(0) @binding(3) var<uniform> anchor_count: u32;
@group(0) @binding(4) var<storage, read_write> assignments: array<u32>;

const LANES = 256 / ROWS;

//#if STAGED
var<workgroup> stage: array<vec4f, TILE * SLICE>;

fn stage_slice(first: u32, first_quad: u32, lane: u32) {
  workgroupBarrier();
  for (var at = lane; at < TILE * SLICE; at += LANES) {
    stage[at] = anchors[(first + at / SLICE) * POINT_QUADS + min(first_quad + at % SLICE, POINT_QUADS - 1)];
  }
  workgroupBarrier();
}

fn anchor_quad(first: u32, member: u32, quad: u32) -> vec4f { return stage[member * SLICE + quad % SLICE]; }
//#else
fn anchor_quad(first: u32, member: u32, quad: u32) -> vec4f { return anchors[(first + member) * POINT_QUADS + quad]; }
//#end

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let first_row = workgroup_number(group, groups) * 256u;
  if first_row >= space.row_count { return; }
  let row = first_row + lane;
  //#unroll r ROWS
  var least_$r = MAX_F32;
  var nearest_$r = 0u;
  //#end

  for (var first = 0u; first < anchor_count; first += TILE) {
    //#unroll r ROWS
    //#unroll c TILE
    var sum_$r_$c = 0.0;
    //#end
    //#end
    //#unroll a AHEAD
    //#unroll r ROWS
    var cells_$r_$a = stored_quad(row + $r * LANES, min($a, POINT_QUADS - 1));
    //#end
    //#end
    for (var first_quad = 0u; first_quad < POINT_QUADS; first_quad += AHEAD) {
      //#if STAGED
      if first_quad % SLICE == 0u { stage_slice(first, first_quad, lane); }
      //#end
      //#unroll a AHEAD
      if POINT_QUADS % AHEAD == 0 || first_quad + $a < POINT_QUADS {
        let quad = first_quad + $a;
        //#unroll r ROWS
        let point_$r = to_point(cells_$r_$a, quad);
        cells_$r_$a = stored_quad(row + $r * LANES, min(quad + AHEAD, POINT_QUADS - 1));
        //#end
        //#unroll c TILE
        let anchor_$c = anchor_quad(first, $c, quad);
        //#unroll r ROWS
        sum_$r_$c = add_squares(sum_$r_$c, point_$r, anchor_$c);
        //#end
        //#end
      }
      //#end
    }
    //#unroll c TILE
    if first + $c < anchor_count {
      //#unroll r ROWS
      if sum_$r_$c < least_$r { least_$r = sum_$r_$c; nearest_$r = first + $c; }
      //#end
    }
    //#end
  }

  //#unroll r ROWS
  assignments[row + $r * LANES] = nearest_$r;
  //#end
}
