// Mutates the child. Reference: mutate in assembly/genetic/operators.ts.
//
// Shape     One draw finds the next gene to mutate, by a search in a table of integers, so the cost follows the
//           mutations and not the genome's length. A short table is written into the source.

//#if MOVES_GENES
fn mutate() {
  if (draw() >= MUTATION_THRESHOLD) {
    return;
  }
  let ends = draw_pair();
  swap_codes(ends.x, ends.y);
  //#if MUTATES_INVERSION
  for (var inward = 1u; ends.x + 2u * inward < ends.y; inward++) {
    swap_codes(ends.x + inward, ends.y - inward);
  }
  //#end
}
//#else
fn draw_gap() -> u32 {
  let drawn = draw();
  var gap = 0u;
  //#if HAS_GAP_CONSTANTS
  //#unroll k GENE_COUNT
  gap += u32(drawn < GAP_$k);
  //#end
  //#else
  if (drawn < tables.gaps[GENE_COUNT - 1]) {
    return GENE_COUNT;
  }
  for (var power = 0u; power < GAP_SEARCH_DEPTH; power++) {
    let further = gap + (1u << (GAP_SEARCH_DEPTH - 1u - power));
    gap = select(gap, further, drawn < tables.gaps[min(further, GENE_COUNT) - 1u]);
  }
  //#end
  return gap;
}

fn mutate() {
  for (var at = draw_gap(); at < GENE_COUNT; at += 1u + draw_gap()) {
    //#if MUTATES_FLIP
    set_code(at, code(at) ^ 1u);
    //#end
    //#if MUTATES_REDRAW
    redraw(at);
    //#end
    //#if MUTATES_GAUSSIAN
    nudge(at);
    //#end
  }
}
//#end
