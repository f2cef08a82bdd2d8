// Adds whole rounds of trees to each row's scores, in the trees' order. Twin: addTrees in assembly/boost/walk.ts.
//
// Bindings  0 params  uniform  row_count, word_count, score_count, tree_count, is_first
//           1 bins    read     u32[row_count][word_count]
//           2 trees   read     as joinTrees in src/algorithms/boost/packing.ts lays them out
//           3 base    read     f32[score_count]: the scores before the first tree
//           4 scores  update   f32[score_count][row_count]
// Shape     One invocation a row. Its bins stay in cache from one tree to the next.

struct Params {
  row_count: u32,
  word_count: u32,
  score_count: u32,
  tree_count: u32,
  is_first: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> bins: array<u32>;
@group(0) @binding(2) var<storage, read> trees: array<vec4u>;
@group(0) @binding(3) var<storage, read> base: array<f32>;
@group(0) @binding(4) var<storage, read_write> scores: array<f32>;

@compute @workgroup_size(256)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let row = workgroup_number(group, groups) * 256u + lane;
  if row >= params.row_count { return; }
  for (var output = 0u; output < params.score_count; output++) {
    let at = output * params.row_count + row;
    var score = select(scores[at], base[output], params.is_first != 0u);
    for (var tree = output; tree < params.tree_count; tree += params.score_count) {
      score += bitcast<f32>(payload_of(row * params.word_count, trees[tree].x, trees[tree].y));
    }
    scores[at] = score;
  }
}
