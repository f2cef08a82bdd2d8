// Totals how far each cluster's rows lie from their mean. A row function for custom-sweep.wgsl.
// Reference: clusterSpreads in src/primitives/sweep/built-in.ts.
//
// Model     centroids  f32[k or more][COLUMNS], in the units of the cells. A row belongs to the nearest
//           means      the same for the clusters' means, which differ until k-means has converged
//           shape      k

fn row(part: u32) {
  var nearest = 0u;
  var least = 0.0;
  for (var cluster = 0u; cluster < u32(model.shape[0]); cluster++) {
    var squares = 0.0;
    for (var column = 0u; column < COLUMNS; column++) {
      let difference = cell(column) - model.centroids[cluster * COLUMNS + column];
      squares += difference * difference;
    }
    if cluster == 0u || squares < least {
      nearest = cluster;
      least = squares;
    }
  }
  var squares = 0.0;
  for (var column = 0u; column < COLUMNS; column++) {
    let difference = cell(column) - model.means[nearest * COLUMNS + column];
    squares += difference * difference;
  }
  add_distances(nearest, sqrt(squares));
  add_squares(squares);
}
