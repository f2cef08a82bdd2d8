// Mutates the child. Reference: mutate in assembly/genetic/operators.ts.
//
// Shape     One draw finds the next gene to mutate, in a table of integers, so the cost follows the mutations and not
//           the genome's length. Where the draw's first byte leaves only two gaps, one look does in place of a search.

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
//#if HAS_GAP_STEPS
// As gapSteps in src/algorithms/genetic/draws.ts.
var<workgroup> gap_steps: array<u32, 256>;

fn stage_gap_steps(lane: u32) {
  for (var at = lane; at < 256u; at += LANE_COUNT) {
    gap_steps[at] = tables.gap_steps[at];
  }
  workgroupBarrier();
}

fn draw_gap() -> u32 {
  let bits = draw_bits();
  return (gap_steps[bits >> 24u] - bits) >> 24u;
}
//#else
fn draw_gap() -> u32 {
  let drawn = draw();
  if (drawn < tables.gaps[GENE_COUNT - 1]) {
    return GENE_COUNT;
  }
  var gap = 0u;
  for (var power = 0u; power < GAP_SEARCH_DEPTH; power++) {
    let further = gap + (1u << (GAP_SEARCH_DEPTH - 1u - power));
    gap = select(gap, further, drawn < tables.gaps[min(further, GENE_COUNT) - 1u]);
  }
  return gap;
}
//#end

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
