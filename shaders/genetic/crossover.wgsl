// Crosses the child, which is a copy of one parent, with the record that starts at `mate`.
// Reference: cross in assembly/genetic/operators.ts.
//
// Shape     The splicing crossovers work on whole words through masks, so their cost is by word and not by gene.

fn take_bits(mate: u32, at: u32, mask: u32) {
  set_word(at, (word(at) & ~mask) | (parent_word(mate, at) & mask));
}

// The bits of word `at` that hold positions below `end`.
fn bits_before(end: u32, at: u32) -> u32 {
  let bit_count = min(end - min(end, at * GENES_PER_WORD), GENES_PER_WORD) * GENE_BITS;
  return select((1u << (bit_count % 32u)) - 1u, 0xffffffffu, bit_count == 32u);
}

fn splice(mate: u32, begin: u32, end: u32) {
  //#each at WORD_COUNT
  take_bits(mate, at, bits_before(end, at) & ~bits_before(begin, at));
  //#end
}

fn cross_with(mate: u32) {
  //#if CROSSES_ONE_POINT
  splice(mate, 1u + draw_below(max(1, GENE_COUNT - 1)), GENE_COUNT);
  //#end

  //#if CROSSES_TWO_POINT
  let cuts = draw_pair();
  splice(mate, cuts.x, cuts.y);
  //#end

  //#if CROSSES_UNIFORM
  //#each at WORD_COUNT
  take_bits(mate, at, (draw_bits() & LOWEST_BITS) * CODE_MASK);
  //#end
  //#end

  //#if CROSSES_ORDER
  let kept = draw_pair();
  fill_marks(0u);
  for (var at = kept.x; at <= kept.y; at++) {
    set_mark(code(at), true);
  }
  var place = kept.y;
  for (var ahead = 1u; ahead <= GENE_COUNT; ahead++) {
    let at = (kept.y + ahead) % GENE_COUNT;
    let element = code_in(parent_word(mate, at / GENES_PER_WORD), at);
    if (!is_marked(element)) {
      place = (place + 1u) % GENE_COUNT;
      set_code(place, element);
    }
  }
  //#end

  //#if CROSSES_BLEND
  for (var at = 0u; at < GENE_COUNT; at++) {
    let share = 2.0 * draw_fraction() - 0.5;
    set_real(at, gene(at) + share * (bitcast<f32>(parent_word(mate, at)) - gene(at)));
  }
  //#end
}
