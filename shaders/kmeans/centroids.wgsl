// The distance from one row to one centroid, for the shaders that compare a row with a chosen few.
//
// Needs     BATCH        quads whose loads are in flight at once
// Bindings  2 centroids  read  vec4f[cluster][POINT_QUADS]

@group(0) @binding(2) var<storage, read> centroids: array<vec4f>;

fn distance_to(row: u32, cluster: u32) -> f32 {
  let first = cluster * POINT_QUADS;
  var sum = 0.0;
  var quad = 0u;
  for (; quad + BATCH <= POINT_QUADS; quad += BATCH) {
    //#unroll i BATCH
    let point_$i = point_quad(row, quad + $i);
    let centroid_$i = centroids[first + quad + $i];
    //#end
    //#unroll i BATCH
    sum = add_squares(sum, point_$i, centroid_$i);
    //#end
  }
  for (; quad < POINT_QUADS; quad++) { sum = add_squares(sum, point_quad(row, quad), centroids[first + quad]); }
  return sum;
}
