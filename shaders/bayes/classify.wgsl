// The cheapest class of each row, or UNSURE where f32 cannot tell.
// Reference: logJoint in src/algorithms/bayes/reference.ts. scorer.ts beside it defines the table and the bound.
//
// Bindings  0 params   uniform  as below
//           1 rows     read     the chunk
//           2 terms    read     Term[term_count]
//           3 edges    read     the keys of the binned terms, and the lookups of the categorical ones
//           4 costs    read     vec4f[line][line_length]
//           5 results  write    each row's class, as a word or AS_BYTES
//           6 skipped  atomic   the missing cells, then the unseen ones
// Shape     An invocation takes four rows, 128 apart, because fetching a Gaussian term's lines costs more than one row's
//           arithmetic. It keeps their costs in 4 × VECTORS classes in registers, and reads the rows again for each
//           further such tile. A cell that is left out is multiplied by 0, so that no lane branches.

struct Params {
  first_row: u32,
  row_count: u32,
  term_count: u32,
  line_length: u32,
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
@group(0) @binding(6) var<storage, read_write> skipped_cells: array<atomic<u32>, 2>;

const LANES = 128u;

var<workgroup> winners: array<u32, 4u * LANES>;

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

// The category or bin of a cell that is present, or 0 for a multinomial term.
fn value_of(term: Term, bits: u32) -> u32 {
  if term.kind == CATEGORICAL { return edges[term.first_edge + code_of(bits)]; }
  if term.kind == BINNED { return bin_of(key_of(bits), term.first_edge, term.value_count - 1u); }
  return 0u;
}

fn part_of(quad: vec4u, part: u32) -> u32 {
  let pair = select(quad.xy, quad.zw, part >= 2u);
  return select(pair.x, pair.y, part % 2u == 1u);
}

fn winner_of(ranking: Ranking) -> u32 {
  let best = bitcast<f32>(ranking.best);
  let is_sure = best < COST_LIMIT && sqrt(bitcast<f32>(ranking.second)) > sqrt(best) * params.factor + params.slack;
  return select(UNSURE, ranking.winner, is_sure);
}

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let first = workgroup_number(group, groups) * 4u * LANES;
  let indices = first + lane + vec4u(0u, 1u, 2u, 3u) * LANES;
  let is_row = indices < vec4u(params.row_count);
  let own_rows = params.first_row + min(indices, vec4u(params.row_count - 1u));
  let length = params.line_length;
  var missing = vec4u();
  var unseen = vec4u();
  //#unroll r 4
  var ranking_$r = Ranking(0u, 0xffffffffu, 0xffffffffu);
  var quad_$r = vec4u();
  //#end
  var held_quad = 0xffffffffu;

  for (var tile = 0u; tile < length; tile += VECTORS) {
    //#unroll v VECTORS
    //#unroll r 4
    var total_$r_$v = costs[tile + $v];
    //#end
    //#end
    missing = vec4u();
    unseen = vec4u();
    for (var place = 0u; place < params.term_count; place++) {
      let term = terms[place];
      if term.slot / 4u != held_quad {
        held_quad = term.slot / 4u;
        //#unroll r 4
        quad_$r = rows[quad_index(own_rows[$r], held_quad)];
        //#end
      }
      let part = term.slot % 4u;
      let raw = vec4u(part_of(quad_0, part), part_of(quad_1, part), part_of(quad_2, part), part_of(quad_3, part));
      let is_gap = vec4(is_missing(raw.x), is_missing(raw.y), is_missing(raw.z), is_missing(raw.w));
      let bits = select(raw, vec4u(), is_gap);
      let cells = bitcast<vec4f>(bits);
      let presence = select(vec4f(1.0), vec4f(), is_gap);
      let line = term.first_line * length + tile;
      missing += vec4u(is_gap);
      if term.kind == GAUSSIAN {
        //#unroll v VECTORS
        let mean_$v = costs[line + $v];
        let sharpness_$v = costs[line + length + $v];
        let height_$v = costs[line + 2u * length + $v];
        //#unroll r 4
        let distance_$r_$v = (cells[$r] - mean_$v) * sharpness_$v;
        total_$r_$v = fma(fma(distance_$r_$v, distance_$r_$v, height_$v), vec4f(presence[$r]), total_$r_$v);
        //#end
        //#end
        continue;
      }
      let amounts = select(presence, cells, term.kind == MULTINOMIAL);
      //#unroll r 4
      let value_$r = value_of(term, bits[$r]);
      let is_seen_$r = value_$r < term.value_count;
      unseen[$r] += u32(!is_seen_$r && !is_gap[$r]);
      //#unroll v VECTORS
      total_$r_$v += select(0.0, amounts[$r], is_seen_$r) * costs[select(0u, line + value_$r * length, is_seen_$r) + $v];
      //#end
      //#end
    }
    //#unroll r 4
    //#unroll v VECTORS
    //#unroll part 4
    ranking_$r = rank(ranking_$r, total_$r_$v[$part], (tile + $v) * 4u + $part);
    //#end
    //#end
    //#end
  }

  let skipped = vec2u(dot(missing, vec4u(is_row)), dot(unseen, vec4u(is_row)));
  if skipped.x != 0u { atomicAdd(&skipped_cells[0], skipped.x); }
  if skipped.y != 0u { atomicAdd(&skipped_cells[1], skipped.y); }
  //#if AS_BYTES
  //#unroll r 4
  winners[lane + $r * LANES] = winner_of(ranking_$r);
  //#end
  workgroupBarrier();
  let four = vec4u(winners[4u * lane], winners[4u * lane + 1u], winners[4u * lane + 2u], winners[4u * lane + 3u]);
  let packed = dot(four & vec4u(0xffu), vec4u(1u, 0x100u, 0x10000u, 0x1000000u));
  if first + 4u * lane < params.row_count { results[first / 4u + lane] = packed; }
  //#else
  //#unroll r 4
  if is_row[$r] { results[indices[$r]] = winner_of(ranking_$r); }
  //#end
  //#end
}
