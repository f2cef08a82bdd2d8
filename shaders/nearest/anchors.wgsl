// The distance from one row to one anchor, for the shaders that compare a row with a chosen few.
//
// Needs     BATCH        quads whose loads are in flight at once
// Bindings  2 anchors  read  vec4f[anchor][POINT_QUADS]

@group(0) @binding(2) var<storage, read> anchors: array<vec4f>;

fn distance_to(row: u32, index: u32) -> f32 {
  let first = index * POINT_QUADS;
  var sum = 0.0;
  var quad = 0u;
  for (; quad + BATCH <= POINT_QUADS; quad += BATCH) {
    //#unroll i BATCH
    let point_$i = point_quad(row, quad + $i);
    let anchor_$i = anchors[first + quad + $i];
    //#end
    //#unroll i BATCH
    sum = add_squares(sum, point_$i, anchor_$i);
    //#end
  }
  for (; quad < POINT_QUADS; quad++) { sum = add_squares(sum, point_quad(row, quad), anchors[first + quad]); }
  return sum;
}
