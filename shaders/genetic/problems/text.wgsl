// Counts the symbols that match the target. Reference: textScorer in src/algorithms/genetic/problems/.
//
// Shape     It compares a word at a time: adding ones below a code's top bit carries into it unless the rest is 0.

fn fitness() -> f32 {
  const TOP_BITS = LOWEST_BITS << (GENE_BITS - 1);
  const LOWER_BITS = TOP_BITS - LOWEST_BITS;
  var miss_count = 0u;
  //#each at WORD_COUNT
  let difference = word(at) ^ u32(data.wanted[at]);
  miss_count += countOneBits((((difference & LOWER_BITS) + LOWER_BITS) | difference) & TOP_BITS);
  //#end
  return f32(GENE_COUNT - miss_count);
}
