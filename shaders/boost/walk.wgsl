// Follows a row down a tree. Layout: packTree in src/algorithms/boost/packing.ts. Twin: assembly/boost/walk.ts.
//
// Needs     bins   u32[row][word_count], four bins a word
//           trees  vec4u[]

// The payload of the node that the row reaches. A leaf leads to itself, so every lane takes the same number of steps.
fn payload_of(first_word: u32, root: u32, depth: u32) -> u32 {
  var node = trees[root];
  for (var level = 0u; level < depth; level++) {
    let bin = extractBits(bins[first_word + node.x / 4u], node.x % 4u * 8u, 8u);
    var goes_right = u32(bin - extractBits(node.z, 8u, 1u) > (node.z & 255u));
    if node.z >= 512u {
      goes_right = extractBits(trees[root + node.z / 512u + bin / 128u][bin / 32u % 4u], bin % 32u, 1u);
    }
    node = trees[root + node.y + goes_right];
  }
  return node.w;
}
