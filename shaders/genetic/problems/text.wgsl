// Counts the symbols that match the target. Reference: textScorer in src/algorithms/genetic/problems/.

fn fitness() -> f32 {
  var match_count = 0u;
  for (var at = 0u; at < GENE_COUNT; at++) {
    match_count += u32(gene(at) == u32(data.wanted[at]));
  }
  return f32(match_count);
}
