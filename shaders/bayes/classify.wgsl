// The cheapest class of each row of some neighbouring blocks, or UNSURE where f32 cannot tell.
// Reference: logJoint in src/algorithms/bayes/reference.ts. scorer.ts beside it defines the table and the bound.
//
// Bindings  0 params   uniform  as below
//           1 rows     read     the chunk
//           2 terms    read     Term[term_count]
//           3 edges    read     the keys of the binned terms, then from `first_end` on the last row of each block
//           4 costs    read     vec4f[line][line_length]
//           5 results  write    u32[row_count] classes, and with HAS_LABELS u32[row_count] labels
//           6 skipped  atomic   u32[block_count][missing, unseen] cells
// Shape     One invocation a row. It keeps the costs of 4 × VECTORS classes in registers, and reads the row again for
//           each further such tile. All lanes read the same line of a Gaussian term, which is one fetch.

struct Params {
  first_row: u32,
  row_count: u32,
  term_count: u32,
  line_length: u32,
  label_slot: u32,
  first_end: u32,
  block_count: u32,
  factor: f32,
  slack: f32,
}

struct Term {
  kind: u32,
  slot: u32,
  first_line: u32,
  value_count: u32,
  first_edge: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> rows: array<vec4u>;
@group(0) @binding(2) var<storage, read> terms: array<Term>;
@group(0) @binding(3) var<storage, read> edges: array<u32>;
@group(0) @binding(4) var<storage, read> costs: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> results: array<u32>;
@group(0) @binding(6) var<storage, read_write> skipped_by_block: array<atomic<u32>>;

// Costs are not negative, so their bits sort as they do, also after an overflow.
struct Ranking {
  winner: u32,
  best: u32,
  second: u32,
}

fn rank(so_far: Ranking, cost: f32, place: u32) -> Ranking {
  let bits = min(bitcast<u32>(cost) & 0x7fffffffu, 0x7f7fffffu);
  let winner = select(so_far.winner, place, bits < so_far.best);
  return Ranking(winner, min(so_far.best, bits), min(so_far.second, max(so_far.best, bits)));
}

@compute @workgroup_size(128)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let index = workgroup_number(group, groups) * 128u + lane;
  if index >= params.row_count { return; }
  let row = params.first_row + index;
  let length = params.line_length;
  var ranking = Ranking(0u, 0xffffffffu, 0xffffffffu);
  var skipped = vec2u();

  for (var tile = 0u; tile < length; tile += VECTORS) {
    //#unroll v VECTORS
    var total_$v = costs[tile + $v];
    //#end
    skipped = vec2u();
    for (var place = 0u; place < params.term_count; place++) {
      let term = terms[place];
      let bits = cell_bits(row, term.slot);
      if is_missing(bits) {
        skipped.x++;
        continue;
      }
      let cell = bitcast<f32>(bits);
      let line = term.first_line * length + tile;
      if term.kind == GAUSSIAN {
        //#unroll v VECTORS
        let distance_$v = (cell - costs[line + $v]) * costs[line + length + $v];
        total_$v += fma(distance_$v, distance_$v, costs[line + 2u * length + $v]);
        //#end
        continue;
      }
      var value = 0u;
      if term.kind == CATEGORICAL { value = code_of(bits); }
      if term.kind == BINNED { value = bin_of(key_of(bits), term.first_edge, term.value_count - 1u); }
      if value >= term.value_count {
        skipped.y++;
        continue;
      }
      let amount = select(1.0, cell, term.kind == MULTINOMIAL);
      //#unroll v VECTORS
      total_$v += amount * costs[line + value * length + $v];
      //#end
    }
    //#unroll v VECTORS
    //#unroll part 4
    ranking = rank(ranking, total_$v[$part], (tile + $v) * 4u + $part);
    //#end
    //#end
  }

  let best = bitcast<f32>(ranking.best);
  let is_sure = best < COST_LIMIT && sqrt(bitcast<f32>(ranking.second)) > sqrt(best) * params.factor + params.slack;
  results[index] = select(UNSURE, ranking.winner, is_sure);
  //#if HAS_LABELS
  results[params.row_count + index] = code_of(cell_bits(row, params.label_slot));
  //#end
  if all(skipped == vec2u()) { return; }
  let block = bin_of(row, params.first_end, params.block_count - 1u);
  atomicAdd(&skipped_by_block[2u * block], skipped.x);
  atomicAdd(&skipped_by_block[2u * block + 1u], skipped.y);
}
