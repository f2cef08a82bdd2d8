// What each kind of genome means by a gene, by drawing one afresh and by nudging one.
// Reference: assembly/genetic/genes.ts.

//#if IS_REAL
alias Gene = f32;

fn gene(at: u32) -> f32 {
  return bitcast<f32>(word(at));
}

fn set_real(at: u32, value: f32) {
  set_word(at, bitcast<u32>(clamp(value, tables.least[at], tables.most[at])));
}

fn redraw(at: u32) {
  set_real(at, tables.least[at] + draw_fraction() * (tables.most[at] - tables.least[at]));
}

fn nudge(at: u32) {
  set_real(at, gene(at) + draw_normal() * MUTATION_SCALE * (tables.most[at] - tables.least[at]));
}
//#else
//#if IS_INTEGER
alias Gene = i32;

fn gene(at: u32) -> i32 {
  return i32(code(at)) + tables.least[at];
}

fn code_count(at: u32) -> u32 {
  return u32(tables.most[at] - tables.least[at]) + 1u;
}
//#else
alias Gene = u32;

fn gene(at: u32) -> u32 {
  return code(at);
}

fn code_count(at: u32) -> u32 {
  return CODE_COUNT;
}
//#end

fn redraw(at: u32) {
  set_code(at, draw_below(code_count(at)));
}

fn nudge(at: u32) {
  let move_by = draw_normal() * MUTATION_SCALE;
  let largest = code_count(at) - 1u;
  let stride = u32(ceil(min(1.0, abs(move_by)) * f32(largest)));
  let now = code(at);
  set_code(at, select(now - min(stride, now), min(now + stride, largest), move_by > 0.0));
}
//#end

fn randomize() {
  for (var at = 0u; at < GENE_COUNT; at++) {
    //#if IS_PERMUTATION
    let other = draw_below(at + 1u);
    set_code(at, code(other));
    set_code(other, at);
    //#else
    redraw(at);
    //#end
  }
}
